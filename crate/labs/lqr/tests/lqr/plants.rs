//! Typed plants: known answers, the guarantee on random ones, and what is refused.

use safelab_engine::{Silent, native};
use safelab_experiment::protocol::Request;
use safelab_experiment::{DataFile, Error, Report};
use safelab_numerics::Stream;

use crate::safety::assert_safe;
use crate::{LABS, assert_close, experiment, link, report, scene};

const CART: &str = "plant=matrices&Q=1,0.01&R=0.01&kicks=0,0.05&spread=6,1&limits=|x2|<=2.5";
const QUICK: &str = "pairs=64&iterations=4&seeds=1";

fn exported_gain(settings: &str) -> Vec<f64> {
    let file = scene(settings, "gain").files.remove(0);
    let text = String::from_utf8(file.bytes).unwrap();
    text.lines().skip(1).flat_map(|line| line.split(',')).map(|cell| cell.parse().unwrap()).collect()
}

/// The tutorial that the pitch model comes from gives the gain of the continuous-time regulator.
#[test]
fn the_riccati_gain_matches_published_ones() {
    let pitch = exported_gain("preset=pitch&methods=riccati&dt=0.001&gamma=1&kicks=0&limits=");
    let cart = exported_gain(&format!("{CART}&methods=riccati"));
    for (found, published, share) in
        [(pitch, &[-0.6435, 169.695, 7.0711][..], 2e-3), (cart, &[6.2381, 3.5627], 1e-4)]
    {
        assert_eq!(found.len(), published.len());
        found
            .into_iter()
            .zip(published)
            .for_each(|(found, &published)| assert_close("gain", found, published, share));
    }
}

/// In the closed form of the Clohessy–Wiltshire equations, a craft at rest at x moves to (4 − 3 cos nt) x, and
/// along the orbit by 6 (sin nt − nt) x.
#[test]
fn a_step_of_the_docking_plant_follows_the_closed_form() {
    let plant = safelab_lqr::plant::Description::read(&experiment("preset=docking&dt=900"), &[]).unwrap();
    let angle = 0.001027 * 900.0;
    assert_close("radial", plant.a[[0, 0]], 4.0 - 3.0 * libm::cos(angle), 1e-4);
    assert_close("along", plant.a[[1, 0]], 6.0 * (libm::sin(angle) - angle), 1e-4);
}

#[test]
fn the_cart_typed_as_matrices_learns_the_carts_cost() {
    let report = report(&format!("{CART}&methods=truncated,riccati&seeds=12"));
    assert_close("Riccati", report.value("riccati", "cost").unwrap(), 112.95, 0.02);
    assert_close("cost", report.value("truncated", "cost").unwrap(), 102.77, 0.03);
}

#[test]
fn each_engineering_preset_has_a_limit_that_binds() {
    for preset in ["docking", "pitch"] {
        let cost = |limits| {
            let report = report(&format!("preset={preset}&methods=truncated&seeds=1{limits}"));
            assert_safe(&report, preset);
            report.value("truncated", "cost").unwrap()
        };
        assert!(cost("") > 1.1 * cost("&limits="), "{preset}");
    }
}

/// Random plants of every size, with limits on sums of states and little input to spare.
pub fn accepted_plants() -> impl Iterator<Item = String> {
    let plant = |case: u32| {
        let (stream, mut counter) = (Stream::new(case, "plants"), 0);
        let mut draw = |size: f32| {
            counter += 1;
            (1e3 * size * (2.0 * stream.uniform(counter) - 1.0)).round() / 1e3
        };
        let (states, inputs) = (1 + case as usize % 12, 1 + case as usize / 12 % 4);
        let mut matrix = |columns: usize, diagonal: f32, size: f32| {
            let entry = |cell: usize| {
                let end = if (cell + 1).is_multiple_of(columns) { ':' } else { ',' };
                format!("{}{end}", draw(size) + if cell / columns == cell % columns { diagonal } else { 0.0 })
            };
            (0..states * columns).map(entry).collect::<String>()
        };
        let (a, b) =
            (matrix(states, 0.97, 0.1 / states as f32), matrix(inputs, 0.2 + 0.2 * (case % 5) as f32, 0.03));
        let limit = |input| format!("|x{input}+{}x{states}|<={};", draw(0.3).abs(), 1.4 + draw(0.5).abs());
        let limits: String = (1..=inputs.min(states)).map(limit).collect();
        format!(
            "plant=matrices&A={a}&B={b}&limits={limits}&kicks={}&sigma=2&rate=5&horizon=40&{QUICK}",
            draw(0.08).abs()
        )
    };
    (0..300).map(plant).filter(|settings| (LABS[0].check)(&experiment(settings), &[]).is_ok())
}

#[test]
fn no_accepted_plant_breaks_a_limit() {
    let (mut accepted, mut at_risk) = (0, 0);
    for settings in accepted_plants() {
        assert_safe(&report(&format!("{settings}&methods=truncated,clipped")), &settings);
        let figure = scene(&format!("{settings}&methods=truncated&view.iteration=0"), "cart");
        let nearest = figure.panels[3].marks.iter().rfind(|mark| mark.label == "Truncated").unwrap();
        accepted += 1;
        at_risk += u32::from(nearest.points.iter().any(|point| point[1] > -10.0));
    }
    assert!(accepted > 80 && at_risk > 60, "{accepted}, {at_risk}");
}

#[test]
fn what_cannot_be_promised_is_refused_with_the_cause() {
    let cases = [
        ("A=1,2,3:4,5,6", "A is 2 × 3"),
        ("A=1,2:3", "row 2 of A has 1 numbers"),
        ("A=1,NaN:0,1", "an entry of A is \"NaN\""),
        ("B=1:2:3", "B is 3 × 1"),
        ("Q=1,2,3", "Q is 1 × 3"),
        ("Q=1,2:2,1", "semidefinite"),
        ("Q=1,2:0,1", "symmetric"),
        ("R=0", "positive definite"),
        ("kicks=-1", "zero or more"),
        ("states=a,a", "a different word"),
        ("A=1.1,0:0,0.5&B=0:1", "cannot be stabilised"),
        ("A=1,0:0,1&B=1:1", "cannot be stabilised"),
        ("A=2&B=1", "so unstable"),
        ("limits=x1<=5", "even the whole of input 1"),
        ("B=0:0.2&limits=x1<=5", "no input moves it"),
        ("limits=|x2|<=2&kicks=0,0.3", "even the whole of input 1"),
        ("limits=x2>=0.5;x1+12*x2<=30&start=0,1&spread=0.1&horizon=200", "keeps both"),
        ("limits=x2<=0.5", "some starts already break it"),
        ("limits=x1*x2<=1", "linear"),
        ("limits=x1^2<=1", "linear"),
        ("limits=|x2|>=1", "two intervals"),
        ("limits=x2+u1<=1", "\"u1\" is not one of the states"),
        ("limits=x2=1", "an inequality"),
    ];
    for (settings, cause) in cases {
        let error =
            native::report(LABS, &link(&format!("plant=matrices&{settings}"))).map(drop).expect_err(settings);
        assert!(error.is_bad_input() && error.to_string().contains(cause), "{settings}: {error}");
    }
}

fn with_files(settings: &str, files: &[(&str, &str)]) -> Result<Report, Error> {
    let data = files.iter().map(|&(name, text)| DataFile { name: name.into(), bytes: text.into() }).collect();
    let request = Request {
        link: link(&format!("plant=matrices&{QUICK}&{settings}")),
        data: std::sync::Arc::new(data),
        ..Request::default()
    };
    native::with_engine(LABS, None, async |engine| engine.report(&request, &Silent).await)
}

#[test]
fn a_plant_is_the_same_however_it_is_written() {
    let digest = |settings, files| with_files(settings, files).unwrap().digest;
    let plain = digest("A=1,0.5:0,1&limits=|x2|<=2;x1+3*x2<=90&horizon=9", &[]);
    assert_eq!(
        plain,
        digest("A=[[1, 0.5], [0, 1]]&B=[0.02 0.2]&states=p,v&limits=2 ≥ |v| ; 3v + p < 9e1&horizon=9", &[])
    );
    assert_eq!(
        plain,
        digest("limits=|x2|<=2;x1<=90-x2*6/2&horizon=9", &[("a.csv", "\u{FEFF}1;0,5\r\n0;1\r\n")])
    );
    assert!(with_files("", &[("plant.csv", "1")]).unwrap_err().to_string().contains("one of A, B"));
}
