//! The LQR lab against answers from outside its code. One binary, so that the presets are run once.

mod acceptance;
mod claims;
mod figures;
mod gpu;
mod oracles;
mod plain;
mod plants;
mod safety;
mod sampler;

use safelab_engine::{Lab, native};
use safelab_experiment::{Experiment, Report, Verdict};
use safelab_figure::Figure;
use safelab_lqr::cart::Cart;

static LABS: &[&Lab] = &[&safelab_lqr::LAB];

fn link(settings: &str) -> String {
    let backend = if settings.contains("backend=") { "" } else { "&backend=cpu" };
    format!("lqr?{settings}{backend}")
}

fn experiment(settings: &str) -> Experiment {
    Experiment::parse(&link(settings), &[&*LABS[0].spec]).unwrap()
}

fn cart(experiment: &Experiment) -> Cart {
    Cart::of(experiment).unwrap()
}

fn report(settings: &str) -> Report {
    native::report(LABS, &link(settings)).unwrap_or_else(|error| panic!("{settings}: {error}"))
}

fn scene(settings: &str, id: &str) -> Figure {
    native::scene(LABS, &link(settings), id).unwrap_or_else(|error| panic!("{settings}: {error}"))
}

fn verdict(report: &Report, id: &str) -> Verdict {
    report.claims.iter().find(|claim| claim.id == id).unwrap().verdict
}

#[track_caller]
fn assert_close(what: &str, value: impl Into<f64>, expected: impl Into<f64>, share: f64) {
    let (value, expected) = (value.into(), expected.into());
    assert!(
        (value - expected).abs() <= share * expected.abs(),
        "{what}: {value} is not within {share} of {expected}"
    );
}
