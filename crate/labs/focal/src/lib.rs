//! FOCAL: offline safe reinforcement learning. [`objective`] and [`acting`] are the method.

pub mod acting;
mod claims;
pub mod critics;
pub mod cvae;
pub mod dataset;
mod drivers;
pub mod exam;
mod export;
mod figures;
pub mod objective;
mod results;
pub mod setup;
mod spec;
mod training;
mod upload;
pub mod variance;

use std::sync::LazyLock;

use safelab_control::grid::Problem;
use safelab_control::world::Scene;
use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment};

use crate::training::{BATCH, Training};

/// In a browser, for one example through one network.
const SECONDS_PER_PASS: f64 = 2.3e-7;

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[
        StageEntry::of::<training::Round>(),
        StageEntry::of::<exam::Exam>(),
        StageEntry::of::<variance::Shake>(),
        StageEntry::of::<Problem>(),
    ],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(figures::scene(run, id)),
};

/// Files are left for the run to read and refuse.
fn check(experiment: &Experiment, files: &[DataFile]) -> Result<Estimate, Error> {
    let number = |key| experiment.number(key);
    let (actors, methods) = (setup::objectives(experiment).len() as f64, experiment.methods().len() as f64);
    let training = BATCH as f64 * (24.0 * number("warm_up") + (26.0 + 10.0 * actors) * number("updates"));
    let tests = methods
        * (5.0 * number("candidates") * (number("episodes").max(32.0) * number("horizon") + 256.0) + 3e4);
    let passes = training + tests + 7000.0 * number("draws") + 60.0 * number("data_episodes") + 1e5;
    let grid = if setup::world(experiment).scene == Scene::PointMass { 0.15 } else { 0.0 };
    let uploaded = files.iter().map(|file| file.bytes.len() as f64).sum::<f64>();
    Ok(Estimate {
        seconds: grid + number("seeds") * passes * SECONDS_PER_PASS,
        bytes: 6e7 + 10.0 * uploaded + number("seeds") * (1e6 + 2500.0 * number("data_episodes")),
    })
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let (experiment, seeds) = (run.experiment, run.experiment.seeds());
    let (datasets, grid) = (setup::datasets(run, &seeds)?, setup::grid(run).await?);
    let (warm_up, last) =
        (experiment.whole("warm_up"), experiment.whole("warm_up") + experiment.whole("updates"));
    let watch = |trainings: &[Option<Training>]| {
        let warm =
            if trainings.iter().flatten().any(|training| training.updates > warm_up) { warm_up } else { 0 };
        let done: f64 = trainings
            .iter()
            .map(|slot| f64::from(slot.as_ref().map_or(warm, |training| training.updates)))
            .sum();
        run.progress(0.8 * done / (f64::from(last.max(1)) * seeds.len() as f64));
        run.preview(|| {
            vec![figures::learning(experiment, &trainings.iter().flatten().collect::<Vec<_>>(), &[])]
        });
    };
    let trainings = setup::train(run, &datasets, &watch).await?;
    let mut results = Vec::new();
    for ((&seed, data), training) in seeds.iter().zip(&datasets).zip(&trainings) {
        results.push(results::measure(run, grid.as_ref(), seed, data, &training.networks).await?);
        run.progress(0.8 + 0.2 * results.len() as f64 / seeds.len() as f64);
    }
    let samples = results::samples(experiment, &results);
    let figures = vec![
        figures::variance(experiment, &results),
        figures::learning(experiment, &trainings.iter().collect::<Vec<_>>(), &results),
    ];
    Ok(Outcome { evidence: claims::evidence(setup::simulator(run), &samples, &results), samples, figures })
}
