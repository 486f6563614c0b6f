//! Eigenvalue bias in self-supervised learning. [`barlow`] is the method.

pub mod barlow;
mod claims;
mod contest;
pub mod deep;
mod figures;
mod map;
mod probe;
mod spec;
pub mod trial;
pub mod world;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment, Samples};
use safelab_figure::Figure;

use crate::trial::{History, Trial};
use crate::world::Instance;

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[
        StageEntry::of::<Trial>(),
        StageEntry::of::<contest::Contests>(),
        StageEntry::of::<figures::Snapshots>(),
    ],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(scene(run, id)),
};

fn check(experiment: &Experiment, _: &[DataFile]) -> Result<Estimate, Error> {
    let (pixels, number) = (Instance::of(experiment)?.pixels() as f64, |key| experiment.number(key));
    let pairs = if experiment.uses("pairs") { number("pairs") } else { 0.0 };
    let linear = pixels * pixels * (4e-9 * pixels + 2e-10 * pairs)
        + number("steps") * (1e-5 + 4e-10 * pixels * pixels * number("dimensions"));
    let deep = f64::from(experiment.has_method("deep")) * number("steps") * (4e-5 + 5e-7 * pixels);
    let methods = experiment.methods().len() as f64;
    Ok(Estimate {
        seconds: number("seeds") * (0.03 + deep + (methods + 2.0) * linear),
        bytes: 64.0 * pairs * pixels + 3e4 * methods * number("seeds"),
    })
}

/// One method's histories, seed by seed.
fn histories_of<'a>(experiment: &Experiment, histories: &'a [History], place: usize) -> Vec<&'a History> {
    histories.iter().skip(place).step_by(experiment.methods().len()).collect()
}

fn samples(experiment: &Experiment, histories: &[History]) -> Samples {
    let mut samples = Samples::default();
    for (place, (method, _)) in experiment.methods().into_iter().enumerate() {
        for metric in &experiment.spec.metrics {
            let value = |history: &History| {
                let last =
                    history.moments.last().filter(|_| !history.has_diverged).ok_or("a run diverged")?;
                match metric.id.as_str() {
                    "loss" => Ok(last.loss.into()),
                    "first_time" => history.feature_times[0].ok_or("it was not learned"),
                    "second_time" => history.feature_times[1].ok_or("it was not learned"),
                    "timing_error" => history.timing_error().ok_or("no step has a closed form"),
                    "subspace" => history.subspace.ok_or("the encoder is not linear"),
                    _ => last.probe.map(|probe| probe[1].into()).ok_or("only digits have a class"),
                }
            };
            let values: Result<Vec<f64>, &str> =
                histories_of(experiment, histories, place).into_iter().map(value).collect();
            samples.insert(&method.id, &metric.id, values.map_err(String::from));
        }
    }
    samples
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let (experiment, instance, seeds) =
        (run.experiment, Instance::of(run.experiment)?, run.experiment.seeds());
    let (mut histories, mut maps) = (Vec::new(), Vec::new());
    let draw = |histories: &[History], maps: &[map::Map]| {
        vec![
            figures::staircase(experiment, &histories[0]),
            figures::features(experiment, &instance, histories),
            figures::map(&instance, &maps[0]),
        ]
    };
    for (done, &seed) in (1..).zip(&seeds) {
        let trials: Vec<Trial> = experiment
            .methods()
            .iter()
            .map(|(method, _)| Trial::of(experiment, &method.id, seed))
            .collect::<Result<_, _>>()?;
        if histories.is_empty() {
            // The staircase needs only the first trial, which is then in the cache.
            let first = run.stage(trials[0].clone()).await?;
            run.preview(|| vec![figures::staircase(experiment, &first)]);
        }
        histories.extend(run.stages(trials).await?);
        maps.push(map::map(run, seed).await?);
        run.progress(f64::from(done) / (seeds.len() + 1) as f64);
        run.preview(|| draw(&histories, &maps));
    }
    let samples = samples(experiment, &histories);
    let descents =
        if experiment.has_method("descent") { histories_of(experiment, &histories, 0) } else { Vec::new() };
    let evidence = claims::evidence(run, &samples, &descents, &maps).await?;
    Ok(Outcome { samples, evidence, figures: draw(&histories, &maps) })
}

async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    let trial = |method: &str| Trial::of(run.experiment, method, run.experiment.whole("seed"));
    match id {
        "image" => figures::image(run, trial("descent")?).await,
        "inside" => figures::inside(run, trial(&run.experiment.viewed_method().0.id)?).await,
        _ => Ok(figures::spectrum(&trial("descent")?)),
    }
}
