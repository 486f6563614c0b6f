//! Safe linear bandits with an unknown safety gap. [`learner`] is the method.

mod claims;
mod figures;
mod gpu;
pub mod learner;
mod metrics;
pub mod rays;
pub mod ridge;
pub mod runs;
mod spec;
pub mod world;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment};
use safelab_figure::Figure;

use crate::runs::{Batch, Plan};
use crate::world::{Problem, World};

/// One run is one stage, and a stage cannot be cancelled.
const MOST_DECISIONS: f64 = 70_000.0;

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[StageEntry::of::<Batch>(), StageEntry::of::<figures::Replay>()],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(scene(run, id)),
};

fn check(experiment: &Experiment, _: &[DataFile]) -> Result<Estimate, Error> {
    let (problem, horizon) = (Problem::of(experiment), experiment.whole("horizon"));
    let length = libm::hypot(problem.theta[0], problem.theta[1]);
    if length > problem.theta_bound + 1e-9 {
        let allowed = format!(
            "at least the length of (theta1, theta2), which is {length:.4}: safety rests on that bound"
        );
        return Err(Error::value("theta_bound", experiment.text("theta_bound"), &allowed));
    }
    if runs::decisions(&problem, horizon) > MOST_DECISIONS {
        return Err(Error::value(
            "hold",
            experiment.text("hold"),
            "at least 0.001 when the horizon is above 65536",
        ));
    }
    let plans = Plan::all(experiment, &World::new(problem));
    let seeds = experiment.number("seeds");
    let checkpoints: usize = plans.iter().map(|plan| plan.times.len()).sum();
    let seconds = seeds * plans.iter().map(Plan::seconds_per_seed).sum::<f64>();
    Ok(Estimate { seconds, bytes: seeds * 24.0 * checkpoints as f64 })
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let experiment = run.experiment;
    let world = World::new(Problem::of(experiment));
    let draw = |curves: &[runs::Curves]| figures::regret(experiment, &world, curves);
    let curves = runs::play(run, &Plan::all(experiment, &world), &experiment.seeds(), draw).await?;
    let samples = metrics::samples(experiment, &curves);
    Ok(Outcome { evidence: claims::evidence(&world, &samples), samples, figures: draw(&curves) })
}

async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    match id {
        "actions" => figures::actions(run).await,
        "decision" => figures::decision(run).await,
        _ => figures::sweep(run).await,
    }
}
