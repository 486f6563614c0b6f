//! Safe-Fair MACPO on a one-lane bridge. [`update`] is the method, and [`step`] its small algebra.

pub mod actor;
pub mod batch;
pub mod bridge;
mod claims;
pub mod critic;
mod figures;
pub mod fisher;
pub mod frontier;
pub mod learner;
mod metrics;
pub mod released;
mod spec;
pub mod step;
pub mod training;
pub mod update;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment};
use safelab_figure::Figure;

use crate::learner::Trial;
use crate::training::{History, Leg, Test};

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[StageEntry::of::<Leg>(), StageEntry::of::<Test>()],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(scene(run, id)),
};

fn check(experiment: &Experiment, _: &[DataFile]) -> Result<Estimate, Error> {
    let [seeds, iterations, episodes, tested] =
        ["seeds", "iterations", "episodes", "test_episodes"].map(|key| experiment.number(key));
    let runs = seeds * experiment.methods().len() as f64;
    Ok(Estimate {
        seconds: runs * (iterations * (5e-3 + 4.5e-4 * episodes) + 5e-5 * tested),
        bytes: runs * (3e5 + 4e3 * iterations),
    })
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let experiment = run.experiment;
    let mut trials = Vec::new();
    for (method, _) in experiment.methods() {
        trials.extend(
            experiment.seeds().into_iter().map(|seed| Trial { seed, ..Trial::of(experiment, &method.id) }),
        );
    }
    let draw = |histories: &[History]| {
        vec![figures::trade(experiment, histories), figures::curves(experiment, histories)]
    };
    let watch = |histories: &[History]| {
        run.progress(histories[0].iterations.len() as f64 / experiment.number("iterations"));
        run.preview(|| draw(histories));
    };
    let histories = training::train(run, &trials, watch).await?;
    let tests =
        trials.iter().zip(&histories).map(|(trial, history)| Test::of(experiment, trial, history.team()));
    let samples = metrics::samples(experiment, &histories, &run.stages(tests).await?);
    Ok(Outcome { evidence: claims::evidence(&samples), samples, figures: draw(&histories) })
}

async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    if id == "crossing" { figures::crossing(run).await } else { figures::turn(run).await }
}
