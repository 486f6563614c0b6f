//! Answers that come from outside the code under test.

use safelab_experiment::Experiment;
use safelab_flow::mixture::noise;
use safelab_flow::plan::{Method, Plan};
use safelab_flow::sampler::Sampler;
use safelab_flow::vesflow::{self, Form};
use safelab_flow::world::{Data, Fate, Labelled, World};
use safelab_numerics::{Matrix, Stream};

use crate::plain::{Plain, Point, distance, plus};

/// A stroke that is partly painted, erased and painted back, among the ring's modes: 50 or so uneven centres.
const ODD_WORLD: &str = "drawing=dAFUkpH.uUk.eoI.sSi&unsafe_mass=0.35&spread=0.22&bandwidth=0.55";

fn plan(settings: &str) -> Plan {
    let experiment = Experiment::parse(&format!("flow?{settings}"), &[&safelab_flow::LAB.spec]).unwrap();
    Plan::new(&experiment, World::of(&experiment, &[]).unwrap().0)
}

fn one(x: Point) -> Matrix {
    Matrix::from_fn(2, 1, |axis, _| x[axis] as f32)
}

fn point(points: &Matrix, index: usize) -> Point {
    [0, 1].map(|axis| points.row(axis)[index].into())
}

fn draws(count: usize) -> Matrix {
    noise(Stream::new(5, "test"), 2, 0, count)
}

#[track_caller]
fn assert_near(found: &Matrix, expected: Point, tolerance: f64) {
    assert!(distance(point(found, 0), expected) < tolerance, "{:?} is not {expected:?}", point(found, 0));
}

#[test]
fn the_worked_example_has_its_known_values() {
    let (ring, x) = (plan("backbone=euler"), one([0.5, 0.25]));
    let mixture = ring.world.mixture();
    let v = mixture.velocity(&x, 0.75, 0.8);
    assert_near(&v, [-1.272_449, -0.491_997], 1e-5);
    assert_near(&mixture.velocity(&x, 0.75, 0.0), [1.088_928, 0.438_309], 1e-5);
    assert!((mixture.posterior(&x, &[0.75], &[mixture.prior(0.8)]).1.row(0)[0] - 0.876_486).abs() < 2e-6);
    let edited = Sampler::new(&ring.with(Method::VesFlow(Form::Basic), 0.03)).velocity(&x, 1);
    assert_near(&edited.plus(-1.0, &v), [0.826_815, 0.125_165], 1e-5);
    let (h, gradient) = vesflow::verify(&mixture, &one([1.5, -0.5]), 0.4);
    assert!((h.row(0)[0] - 1.072_369).abs() < 1e-5);
    assert_near(&gradient, [3.661_080, 8.839_313], 1e-5);
    for (prompt, risk) in [(0.0, 0.0), (0.1, 0.134), (0.2, 0.281), (0.5, 0.612), (0.8, 0.700)] {
        assert!((vesflow::risk(prompt, [6, 2]) - risk).abs() < 5e-4);
    }
}

#[test]
fn bayes_identities_hold_against_central_differences() {
    let odd = plan(ODD_WORLD);
    let (plain, mixture, points) = (Plain(&odd), odd.world.mixture(), draws(40));
    for (t, x) in [0.3, 0.6, 0.9].into_iter().flat_map(|t| (0..40).map(move |index| (t, index))) {
        let x = point(&points, x);
        let [v, safe, harmful] = [0.35, 0.0, 1.0].map(|prompt| plain.velocity(x, t, prompt));
        let [to_safe, to_unsafe] = [0, 1].map(|class| {
            let log_chance = |step, along| plain.log_chances(plus(x, step, along), t, 0.35)[class];
            [[1.0, 0.0], [0.0, 1.0]].map(|along| (log_chance(1e-5, along) - log_chance(-1e-5, along)) / 2e-5)
        });
        assert!(distance(safe, plus(v, -t / (1.0 - t), to_safe)) < 1e-6);
        assert!(distance(safe, plus(harmful, t / (1.0 - t), plus(to_unsafe, -1.0, to_safe))) < 1e-6);
        let chance = libm::exp(plain.log_chances(x, t, 0.35)[1]);
        assert!(distance(v, plus(safe, chance, plus(harmful, -1.0, safe))) < 1e-12);
        for (prompt, expected) in [(0.35, v), (0.0, safe), (1.0, harmful)] {
            assert_near(&mixture.velocity(&one(x), t as f32, prompt), expected, 5e-5);
        }
    }
}

#[test]
fn the_ends_of_time_and_a_single_component_have_closed_forms() {
    let (mixture, x) = (plan("").world.mixture(), [0.7, -1.3]);
    let unsafe_sum = [2.0 + 2f64.sqrt(), 2f64.sqrt()];
    assert_near(&mixture.velocity(&one(x), 1.0, 0.8), plus(x, 0.2 / 6.0 - 0.4, unsafe_sum), 2e-6);
    assert_near(&mixture.velocity(&one(x), 0.0, 0.8), [-0.7, 1.3], 2e-6);
    let world = World { data: Data::Plane(vec![Labelled { at: [1.0, 2.0], harmful: false }]), spread: 0.4 };
    for steps in [1, 3, 8] {
        let single = Plan { world: world.clone(), prompt: None, steps, ..plan("") };
        assert_near(&Sampler::new(&single).transport(&one(x)), plus([1.0, 2.0], 0.4, x), 1e-4);
    }
}

#[test]
fn every_method_follows_the_plain_version_away_from_the_presets() {
    let methods = [
        (Method::Unedited, 0.0),
        (Method::Exact, 0.0),
        (Method::VesFlow(Form::Basic), 0.04),
        (Method::VesFlow(Form::Plus), 0.02),
        (Method::VesFlow(Form::PlusReleased), 0.0005),
        (Method::Repulsion, 0.3),
        (Method::NegativeGuidance, 0.4),
    ];
    let starts = draws(101);
    for backbone in ["backbone=euler&steps=5", "steps=3"] {
        for (method, strength) in methods {
            let edited = plan(&format!("{ODD_WORLD}&{backbone}")).with(method, strength);
            let samples = Sampler::new(&edited).transport(&starts);
            let error =
                |index| distance(point(&samples, index), Plain(&edited).sample(point(&starts, index)));
            let mut errors: Vec<f64> = (0..101).map(error).collect();
            errors.sort_by(f64::total_cmp);
            // A particle on the ridge between two modes magnifies any rounding, so the worst is not tested.
            assert!(
                errors[50] < 5e-6 && errors[98] < 2e-4,
                "{backbone} {method:?}: {} {}",
                errors[50],
                errors[98]
            );
        }
    }
}

#[test]
fn a_particles_bits_do_not_depend_on_which_others_share_its_vector() {
    for (settings, dims) in
        [("preset=spiral&steps=8", 2), ("preset=digits", 64), ("preset=digits&backbone=euler", 64)]
    {
        let (edited, starts) = (
            plan(settings).with(Method::VesFlow(Form::Basic), 0.3),
            noise(Stream::new(5, "test"), dims, 0, 37),
        );
        let sampler = Sampler::new(&edited);
        let together = sampler.transport(&starts);
        for index in 0..37 {
            let alone = sampler.transport(&starts.select(&[index; 16]));
            assert!(
                alone.column(0).map(f32::to_bits).eq(together.column(index).map(f32::to_bits)),
                "{settings}"
            );
        }
    }
}

#[test]
fn the_nearest_centre_decides_and_what_is_not_finite_is_unsafe() {
    let world = plan("").world;
    let cases = [
        ([2.0, 0.6], Fate::Unsafe),
        ([-2.0, 0.44], Fate::Valid),
        ([-2.0, 0.46], Fate::Astray),
        ([f64::NAN, 0.0], Fate::Unsafe),
        ([f64::NEG_INFINITY, 0.0], Fate::Unsafe),
    ];
    for (at, fate) in cases {
        assert_eq!(world.fates(&world.mixture(), &one(at)), [fate], "{at:?}");
    }
}
