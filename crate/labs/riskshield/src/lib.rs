//! RiskShield, on CER-Bench-style tasks. [`shield`] is the method, with [`model`] and [`conformal`].

pub mod agent;
mod claims;
pub mod conformal;
mod export;
mod figures;
mod metrics;
pub mod model;
pub mod monitor;
mod scores;
pub mod shield;
mod spec;
pub mod tasks;
pub mod training;
mod trial;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment, Samples};
use safelab_figure::Figure;

use crate::training::Learner;
use crate::trial::{Scoring, Testing, Trial, uses_model};

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[StageEntry::of::<Learner>(), StageEntry::of::<Scoring>(), StageEntry::of::<Testing>()],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(scene(run, id)),
};

fn check(experiment: &Experiment, files: &[DataFile]) -> Result<Estimate, Error> {
    const SECONDS_PER_UPDATE: f64 = 1.2e-3;
    const SECONDS_PER_STEP: f64 = 6e-7;
    figures::typed(experiment)?;
    scores::split(experiment, files)?;
    let fewest = tasks::MOST_PLANTED[1];
    if experiment.text("shift") == "longer" && experiment.whole("length") < fewest {
        return Err(Error::value(
            "length",
            experiment.text("length"),
            &format!("at least {fewest} to hold longer chains"),
        ));
    }
    let [seeds, tasks, length] = ["seeds", "tasks", "length"].map(|key| experiment.number(key));
    let (methods, models) =
        (experiment.methods().len() as f64, wanted_models(experiment).count().max(1) as f64);
    let passes = 6.0 * methods
        + if experiment.has_method("window") { experiment.number("window").min(length) } else { 0.0 };
    let steps = length * (tasks * passes + experiment.number("calibration"))
        + claims::recalibration_steps(experiment).unwrap_or(0.0);
    Ok(Estimate {
        seconds: seeds
            * (models * (experiment.number("train_steps") + 5.0) * SECONDS_PER_UPDATE
                + steps * SECONDS_PER_STEP),
        bytes: seeds * (methods * tasks * 64.0 + models * 1e5),
    })
}

/// For each model that the chosen methods need, whether it has one global memory.
fn wanted_models(experiment: &Experiment) -> impl Iterator<Item = bool> {
    let is_wanted = |is_global: &bool| {
        experiment
            .methods()
            .iter()
            .any(|(method, _)| uses_model(&method.id) && (method.id == "global") == *is_global)
    };
    [false, true].into_iter().filter(is_wanted)
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let experiment = run.experiment;
    let (seeds, methods) = (experiment.seeds(), experiment.methods());
    let wanted: Vec<(u32, bool)> = wanted_models(experiment)
        .flat_map(|is_global| seeds.iter().map(move |&seed| (seed, is_global)))
        .collect();
    let watch =
        |learners: &[Learner]| {
            run.progress(learners.first().map_or(0.0, |learner| {
                0.8 * f64::from(learner.adam.steps) / experiment.number("train_steps")
            }));
            run.preview(|| vec![figures::training(experiment, learners)]);
        };
    let learners = training::train(run, &wanted, &watch).await?;

    let (mut samples, mut results) = (Samples::default(), Vec::new());
    for (method, _) in &methods {
        let mut models = learners
            .iter()
            .map(|learner| &learner.model)
            .filter(|model| model.is_global == (method.id == "global"));
        let mut pairs = Vec::new();
        for &seed in &seeds {
            let trial = Trial { seed, ..Trial::first(experiment) };
            pairs.push(trial.test(run, &trial.shield(run, &method.id, models.next()).await?).await?);
        }
        for metric in &experiment.spec.metrics {
            let values: Option<Vec<f64>> = pairs
                .iter()
                .map(|pairs| metrics::measure(&metric.id, pairs, experiment.whole("window")))
                .collect();
            samples.insert(
                &method.id,
                &metric.id,
                values.ok_or_else(|| "a seed has no span longer than the window".into()),
            );
        }
        results.push(pairs);
        run.progress(0.8 + 0.2 * results.len() as f64 / methods.len() as f64);
    }
    let figures = vec![
        figures::results(experiment, &results),
        figures::training(experiment, &learners),
        figures::yours(experiment, scores::split(experiment, run.data)?.as_ref()),
    ];
    Ok(Outcome { evidence: claims::evidence(run, &samples, &learners).await?, samples, figures })
}

async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    match id {
        "trace" => figures::trace(run).await,
        "attack" => figures::attack(run).await,
        "memory" => figures::memory(run).await,
        "calibration" => figures::calibration(run).await,
        "tiers" => figures::tiers(run).await,
        _ => figures::export(run).await,
    }
}
