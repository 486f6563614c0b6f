//! Policy gradient for LQR with hard constraints. [`learner`] is the method.

#![allow(clippy::needless_range_loop, reason = "kernels must inline whole, and iterator adaptors may not")]

pub mod cart;
pub mod claims;
pub mod evaluation;
mod figures;
mod gpu;
pub mod learner;
pub mod method;
pub mod normal;
pub mod optimum;
pub mod policy;
mod results;
pub mod rollout;
mod spec;
pub mod training;
mod truncated;
mod unrolled;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment, Samples};
use safelab_figure::Figure;

use crate::cart::{Cart, DT, MARGIN};
use crate::evaluation::EXAM_GRID;
use crate::learner::{Iterate, Plan};
use crate::method::Method;
use crate::spec::chosen_methods;

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[
        StageEntry::of::<training::Iterations>(),
        StageEntry::of::<training::Shard>(),
        StageEntry::of::<optimum::Sweeps>(),
    ],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(scene(run, id)),
};

/// The plans of the chosen methods, and those that only a claim needs.
fn plans(experiment: &Experiment) -> [Vec<Plan>; 2] {
    let methods = chosen_methods(experiment).into_iter().map(|chosen| chosen.0);
    let seeds: &[u32] = if claims::needs_restarts(experiment) { &[0] } else { &[] };
    let restarts = claims::restarts(experiment, seeds).iter().map(|training| training.plan).collect();
    [results::distinct_plans(experiment, methods), restarts]
}

fn seconds(plans: &[Plan]) -> f64 {
    plans.iter().map(|plan| plan.batch.seconds() * f64::from(plan.iterations)).sum()
}

fn check(experiment: &Experiment, _: &[DataFile]) -> Result<Estimate, Error> {
    let cart = Cart::of(experiment);
    let needed = cart.kick[1] + 2.0 * MARGIN * cart.v_max;
    if cart.v_max <= needed {
        let allowed = format!("above {needed}, or one kick of w_max could break it");
        return Err(Error::value("v_max", experiment.text("v_max"), &allowed));
    }
    if DT * cart.u_max <= needed {
        let allowed = format!("above {}, or no push could undo a kick of w_max at top speed", needed / DT);
        return Err(Error::value("u_max", experiment.text("u_max"), &allowed));
    }
    let ([main, restarts], seeds) = (plans(experiment), experiment.number("seeds"));
    let exams = (experiment.methods().len() + restarts.len()) as f64;
    let exam_seconds = exams * Method::Truncated.exam(experiment, EXAM_GRID).seconds();
    let iterates: u32 = main.iter().chain(&restarts).map(|plan| plan.iterations + 8).sum();
    Ok(Estimate {
        seconds: seeds * (seconds(&main) + seconds(&restarts) + exam_seconds),
        // A growing history may hold twice the memory that it uses.
        bytes: seeds * f64::from(iterates) * 2.0 * size_of::<Iterate>() as f64,
    })
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let experiment = run.experiment;
    let [main, restarts] = plans(experiment);
    let main_share = seconds(&main) / (seconds(&main) + seconds(&restarts)).max(f64::MIN_POSITIVE);
    let mut runs = results::fresh_runs(experiment, &main, &experiment.seeds());
    training::train(run, &mut runs, |runs, share| {
        run.progress(main_share * share);
        run.preview(|| vec![figures::learning(experiment, runs, &Samples::default())]);
    })
    .await?;
    let samples = results::samples(run, &runs).await?;
    let figures = vec![figures::learning(experiment, &runs, &samples)];
    let mut evidence = claims::from_samples(&samples);
    if !restarts.is_empty() {
        run.preview(|| figures.clone());
        let progress = |share| run.progress(main_share + (1.0 - main_share) * share);
        evidence.insert("near-optimum", claims::from_restarts(run, &samples, progress).await?);
    }
    Ok(Outcome { samples, evidence, figures })
}

async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    match id {
        "cart" => figures::cart(run).await,
        "step" => figures::step(run).await,
        "landscape" => figures::landscape(run).await,
        _ => figures::dominance(run).await,
    }
}
