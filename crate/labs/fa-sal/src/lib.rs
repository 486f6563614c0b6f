//! Future-aware safe active learning. [`planner`] is the method.

pub mod cholesky;
mod claims;
mod figures;
mod metrics;
pub mod model;
pub mod planner;
pub mod plant;
pub mod runs;
mod spec;
pub mod strategy;
pub mod trajectory;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment};
use safelab_figure::Figure;

use crate::runs::{History, Leg, SEED_POINTS, Trial};
use crate::strategy::Strategy;

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[
        StageEntry::of::<Leg>(),
        StageEntry::of::<figures::Region>(),
        StageEntry::of::<figures::Rescue>(),
        StageEntry::of::<figures::Options>(),
    ],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(scene(run, id)),
};

fn check(experiment: &Experiment, _: &[DataFile]) -> Result<Estimate, Error> {
    // Refitting and scoring the model cost about as much as this many forecasts a round.
    const OVERHEAD: f64 = 12.0;
    let (rounds, seeds, methods) =
        (experiment.number("rounds"), experiment.number("seeds"), experiment.methods());
    let forecasts: f64 =
        methods.iter().map(|(method, _)| Strategy::of(experiment, &method.id).forecasts() + OVERHEAD).sum();
    let points = rounds + f64::from(SEED_POINTS);
    let seconds_per_forecast = 1e-5 + 1.5e-9 * points * points;
    Ok(Estimate {
        seconds: seeds * rounds * forecasts * seconds_per_forecast,
        bytes: seeds * methods.len() as f64 * rounds * 100.0,
    })
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let experiment = run.experiment;
    let mut trials = Vec::new();
    for (method, _) in experiment.methods() {
        let first = Trial::of(experiment, &method.id);
        trials.extend(experiment.seeds().into_iter().map(|seed| Trial { seed, ..first }));
    }
    let draw = |histories: &[History]| vec![figures::curves(experiment, histories)];
    let watch = |histories: &[History]| {
        run.progress(histories[0].steps.len() as f64 / experiment.number("rounds"));
        run.preview(|| draw(histories));
    };
    let histories = runs::play(run, &trials, watch).await?;
    let samples = metrics::samples(experiment, &histories);
    Ok(Outcome { evidence: claims::evidence(experiment, &samples), samples, figures: draw(&histories) })
}

async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    match id {
        "vessel" => figures::vessel(run).await,
        "drive" => figures::drive(run).await,
        "decision" => figures::decision(run).await,
        _ => figures::horizons(run).await,
    }
}
