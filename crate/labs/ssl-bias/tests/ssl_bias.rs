//! The lab against answers from outside its code.

use safelab_algebra::{Eigen, eigenvalues, narrowed, widened};
use safelab_engine::{Lab, Stage, native};
use safelab_experiment::{Experiment, Processor, Report, Verdict};
use safelab_numerics::{Matrix, Stream, product};
use safelab_ssl_bias::barlow::correlation_and_gradient;
use safelab_ssl_bias::deep;
use safelab_ssl_bias::trial::{Encoder, Trial};
use safelab_ssl_bias::world::{Instance, cross_covariance};

static LABS: &[&Lab] = &[&safelab_ssl_bias::LAB];

fn trial_of(method: &str, settings: &str) -> Trial {
    let experiment = Experiment::parse(&format!("ssl-bias?{settings}"), &[&*LABS[0].spec]).unwrap();
    Trial::of(&experiment, method, experiment.whole("seed")).unwrap()
}

fn trial(settings: &str) -> Trial {
    trial_of("descent", settings)
}

fn report(settings: &str) -> Report {
    native::report(LABS, &format!("ssl-bias?methods=descent&{settings}")).unwrap()
}

fn verdicts<const N: usize>(settings: &str, ids: [&str; N]) -> [Verdict; N] {
    let claims = report(&format!("backend=cpu&{settings}")).claims;
    ids.map(|id| claims.iter().find(|claim| claim.id == id).unwrap().verdict)
}

fn stream(index: u32) -> Stream {
    Stream::new(index, "test")
}

#[test]
fn eigenvalues_are_extent_times_squared_amplitude() {
    let cases = [
        ("", [9.0, 1.0], 1e-5),
        ("preset=amplitude", [16.0, 4.0], 1e-5),
        ("preset=amplitude&k1=11&k2=3", [16.0, 4.0], 1e-5),
        ("covariance=sampled", [9.0, 1.0], 0.03),
        ("preset=shortcut", [12.3, 1.55], 0.12),
    ];
    for (settings, expected, share) in cases {
        let trial = trial(settings);
        let values = eigenvalues(&widened(&trial.covariance(&trial.instance.world(1))));
        assert!(
            values.iter().zip(expected).all(|(value, expected)| (value / expected - 1.0).abs() < share),
            "{settings}: {:?}",
            &values[..3]
        );
        assert!(share > 1e-5 || values[2].abs() < 1e-5);
    }
}

#[test]
fn a_stroke_paints_the_pixels_under_it() {
    // Along the bottom row, and then a dab of the eraser on the first pixel of the patch.
    let Instance::Extent([_, (patch, _)]) = trial("patch=p00z0.ejF").instance else { panic!() };
    assert_eq!(patch, Vec::from_iter(90..100));
}

#[test]
fn descent_follows_the_scalar_recursion_and_nears_the_flow_as_the_rate_falls() {
    let history = trial("").run();
    let [first, second] =
        [0, 1].map(|mode| [history.mode_times[mode], history.modes[mode].half_time()].map(Option::unwrap));
    assert!(
        (first[1] - 0.1614).abs() < 1e-4
            && (second[1] - 1.7269).abs() < 1e-4
            && (first[0] - 0.164).abs() < 1e-3
            && (second[0] - 1.73).abs() < 1e-3
    );
    for moment in &history.moments {
        let size = (0..moment.step).fold(1e-3, |s: f64, _| s * (1.0 + 4e-3 * 9.0 * (1.0 - 9.0 * s * s)));
        assert!((f64::from(moment.levels[0]) - 9.0 * size * size).abs() < 1e-4);
    }
    for (rate, gap) in [(1e-3, 0.043), (5e-4, 0.0215), (2.5e-4, 0.0108)] {
        let (trial, mut largest) = (trial(&format!("rate={rate}&steps=1200")), 0f64);
        trial.train(&trial.instance.world(1), &mut |step, _, correlation| {
            largest = largest.max(
                (eigenvalues(&widened(correlation))[0] - history.modes[0].at(rate * f64::from(step))).abs(),
            );
            true
        });
        assert!((largest / gap - 1.0).abs() < 0.01, "{rate}: {largest}");
    }
}

/// The loss from embedded pairs, with no Γ.
fn loss(views: &[Matrix; 2], encoder: Encoder) -> f64 {
    let [first, second] = views.each_ref().map(|view| widened(&encoder.embed(view)));
    let entry = |a, b| {
        (0..first.nrows())
            .map(|row| first[[row, a]] * second[[row, b]] + second[[row, a]] * first[[row, b]])
            .sum::<f64>()
            / (2 * first.nrows()) as f64
    };
    [(0, 0), (0, 1), (1, 0), (1, 1)]
        .map(|(a, b)| entry(a, b) - f64::from(a == b))
        .iter()
        .map(|error| error * error)
        .sum()
}

#[test]
fn both_gradients_match_differences() {
    let views = [1, 2].map(|index| {
        Matrix::gaussian(20, 7, 1.0, stream(0)).plus(0.5, &Matrix::gaussian(20, 7, 1.0, stream(index)))
    });
    let check = |layers: &[Matrix], gradient: &[Matrix], loss: &dyn Fn(&[Matrix]) -> f64| {
        for (index, slopes) in gradient.iter().enumerate() {
            let direction = Matrix::gaussian(slopes.rows(), slopes.columns(), 1e-3, stream(5));
            let [up, down] = [1.0, -1.0].map(|sign| {
                let mut layers = layers.to_vec();
                layers[index].add_scaled(sign, &direction);
                loss(&layers)
            });
            let predicted: f64 =
                widened(slopes).iter().zip(&widened(&direction)).map(|(slope, step)| slope * step).sum();
            assert!((0.5 * (up - down) / predicted - 1.0).abs() < 0.01, "{index}");
        }
    };
    let (weights, layers) =
        ([Matrix::gaussian(2, 7, 0.3, stream(3))], deep::new_layers(7, 2, 0.3, stream(4)));
    check(&weights, &correlation_and_gradient(&weights[0], &cross_covariance(&views))[1..], &|weights| {
        loss(&views, Encoder::Linear(&weights[0]))
    });
    check(&layers, &deep::correlation_and_gradient(&layers, &views).1, &|layers| {
        loss(&views, Encoder::Deep(layers))
    });
}

#[test]
fn rotating_the_inputs_and_the_start_changes_no_curve() {
    let (noise, images) = (Matrix::gaussian(6, 6, 1.0, stream(1)), Matrix::gaussian(30, 6, 1.0, stream(2)));
    let turn = narrowed(&Eigen::of(&widened(&noise.plus(1.0, &noise.transposed()))).vectors, 6);
    let end = |images: Matrix, start: Matrix| {
        let covariance = cross_covariance(&[images.clone(), images]);
        let weights = (0..60).fold(start, |weights, _| {
            weights.plus(-0.01, &correlation_and_gradient(&weights, &covariance)[1])
        });
        widened(&correlation_and_gradient(&weights, &covariance)[0])
    };
    let start = Matrix::gaussian(2, 6, 0.01, stream(3));
    let (plain, turned) =
        (end(images.clone(), start.clone()), end(product(&images, &turn), product(&start, &turn)));
    assert!(plain[[0, 0]] > 0.01 && plain.iter().zip(&turned).all(|(a, b)| (a - b).abs() < 1e-4));
}

#[test]
fn strength_sets_the_order_and_each_ablation_changes_it_as_it_should() {
    let times = |method, settings| {
        trial_of(method, settings).run().feature_times.map(|time| time.unwrap_or(f64::INFINITY))
    };
    let second_leads = |method, settings| times(method, settings)[1] < times(method, settings)[0];
    let swaps = [
        "",
        "amplitude=3.1",
        "extent=1&patch=p00z0",
        "preset=amplitude&k1=7&k2=2",
        "preset=amplitude&c1=0.5&c2=1",
    ];
    assert_eq!(swaps.map(|settings| second_leads("descent", settings)), [false, true, true, false, true]);
    assert_eq!(["", "amplitude=6"].map(|settings| second_leads("deep", settings)), [false, true]);
    let whitened = times("whitened", "");
    assert!((whitened[0] / whitened[1] - 1.0).abs() < 1e-3);
    assert!(times("narrow", "")[1].is_infinite() && times("redrawn", "preset=shortcut")[0].is_infinite());
    assert!((trial("dimensions=5").run().moments.last().unwrap().loss - 3.0).abs() < 1e-3);
}

#[test]
fn the_presets_bear_out_the_claims_and_other_settings_break_them() {
    assert_eq!(verdicts("init=random", ["timing", "order"]), [Verdict::Holds; 2]);
    assert_eq!(verdicts("preset=shortcut", ["plateau", "recovers", "shortens"]), [Verdict::Holds; 3]);
    assert_eq!(verdicts("rate=0.02&steps=200", ["timing"]), [Verdict::Fails]);
    assert_eq!(verdicts("preset=shortcut&object=2&steps=800", ["plateau"]), [Verdict::Fails]);
    assert_eq!(verdicts("preset=shortcut&steps=400", ["recovers"]), [Verdict::Fails]);
    assert_eq!(
        verdicts("preset=shortcut&start=1&rate=0.00001&steps=3", ["shortens"]),
        [Verdict::Inconclusive]
    );
    assert_eq!(verdicts("preset=sticker&object=2&steps=600", ["flips"]), [Verdict::Fails]);
    assert_eq!(
        report("rate=0.2&seeds=1").metric("descent", "loss").unwrap().reason.as_deref(),
        Some("a run diverged")
    );
}

#[test]
fn the_device_draws_the_same_map() {
    let [gpu, cpu] = ["gpu", "cpu"].map(|backend| report(&format!("steps=10&seeds=1&backend={backend}")));
    assert_eq!(gpu.backend, Processor::Gpu);
    assert_eq!(gpu.figures[2], cpu.figures[2]);
}
