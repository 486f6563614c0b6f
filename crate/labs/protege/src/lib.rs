//! SWE-Protégé: a small repair agent learns when to ask an expert. [`grpo`] is the method.

mod claims;
pub mod episode;
mod figures;
pub mod grpo;
mod methods;
pub mod policy;
pub mod program;
pub mod rollout;
mod solver;
mod spec;
mod tally;
mod training;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment, Samples};
use safelab_figure::Figure;

use crate::methods::{Exam, Results, recipe};
use crate::rollout::Decoding;
use crate::training::Learner;

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[StageEntry::of::<Learner>(), StageEntry::of::<Exam>()],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(scene(run, id)),
};

fn check(experiment: &Experiment, _: &[DataFile]) -> Result<Estimate, Error> {
    const SECONDS_PER_DECISION: f64 = 1.5e-6;
    let [seeds, budget, tasks, iterations, updates, sft_steps] =
        ["seeds", "budget", "tasks", "iterations", "updates", "sft_steps"].map(|key| experiment.number(key));
    let runs = seeds * experiment.methods().len() as f64;
    let decisions = 120.0 * sft_steps + budget * (tasks + 16.0 * iterations * (1.0 + updates));
    Ok(Estimate {
        seconds: runs * decisions * SECONDS_PER_DECISION,
        bytes: runs * (6e4 + 30.0 * iterations) + 1e3 * budget * tasks,
    })
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let experiment = run.experiment;
    let (seeds, methods) = (experiment.seeds(), experiment.methods());
    let recipes: Vec<_> = methods
        .iter()
        .flat_map(|(method, _)| seeds.iter().map(|&seed| recipe(experiment, &method.id, seed)))
        .collect();
    let watch = |learners: &[Learner]| {
        let share = |learner: &Learner| f64::from(learner.done) / f64::from(learner.total().max(1));
        let reinforced = learners.iter().find(|learner| learner.recipe.grpo.is_some());
        run.progress(reinforced.map_or(0.2 * share(&learners[0]), |learner| 0.2 + 0.7 * share(learner)));
        run.preview(|| vec![figures::training(experiment, learners)]);
    };
    let learners = training::train(run, &recipes, &watch).await?;

    let (mut samples, mut results) = (Samples::default(), Results(Vec::new()));
    for ((method, _), learners) in experiment.by_method(&learners) {
        let mut tallies = [Vec::new(), Vec::new()];
        for decoding in [Decoding::Sampled, Decoding::Greedy] {
            let mut exams = Vec::new();
            for learner in learners {
                exams.push(Exam::of(run, &method.id, learner, decoding).await?);
            }
            tallies[decoding as usize] = run.stages(exams).await?;
        }
        results.0.push((&method.id, tallies));
        for metric in &experiment.spec.metrics {
            samples.insert(
                &method.id,
                &metric.id,
                results.seeds(&method.id, methods::decoding(experiment), &metric.id),
            );
        }
    }
    let figures = vec![figures::results(experiment, &results), figures::training(experiment, &learners)];
    Ok(Outcome { samples, evidence: claims::evidence(&results), figures })
}

async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    match id {
        "episodes" => figures::episodes(run).await,
        "play" => Ok(figures::play(run.experiment)),
        "group" => figures::group(run).await,
        _ => figures::export(run).await,
    }
}
