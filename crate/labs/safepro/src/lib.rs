//! SafePro's reward model and optimiser, on a bead puzzle. [`fusion`] and [`mgda`] are the method.

pub mod beads;
pub mod claims;
pub mod dilution;
pub mod expert;
mod figures;
pub mod fusion;
pub mod judge;
pub mod mgda;
pub mod policy;
mod spec;
pub mod study;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment, Samples};
use safelab_figure::Figure;

use crate::policy::{Exam, Learner, Survey};

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[
        StageEntry::of::<judge::Schooling>(),
        StageEntry::of::<policy::Practice>(),
        StageEntry::of::<Exam>(),
        StageEntry::of::<dilution::Errors>(),
    ],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, id| Box::pin(scene(run, id)),
};

fn has_judges(experiment: &Experiment) -> bool {
    experiment.text("reward") != "rules"
}

fn check(experiment: &Experiment, _: &[DataFile]) -> Result<Estimate, Error> {
    let (number, methods) = (|key| experiment.number(key), experiment.methods().len() as f64);
    let (is_judged, width) = (f64::from(has_judges(experiment)), number("width") + 16.0);
    let judges = 0.1
        + 2e-3 * number("expert_steps")
        + 6e-3 * number("fusion_steps")
        + 1e-6 * (number("labels1") + number("labels2"));
    let chain = 5e-8 * width * width + 1.5e-5 * is_judged;
    let seconds = is_judged * judges + methods * (chain * (number("iterations") * number("batch") + 400.0));
    Ok(Estimate {
        seconds: number("seeds") * seconds,
        bytes: 3e7
            + number("seeds") * methods * (600.0 * number("iterations") + 40.0 * width * (width + 100.0)),
    })
}

fn samples(experiment: &Experiment, exams: &[Survey]) -> Samples {
    let (mut samples, methods) = (Samples::default(), experiment.methods());
    for (place, (method, _)) in methods.iter().enumerate() {
        let values = |exam: &Survey| {
            [exam.good, exam.fold, exam.penalties[0], exam.penalties[1], exam.predicted[1], exam.distinct]
        };
        for (index, metric) in experiment.spec.metrics.iter().enumerate() {
            samples.insert(
                &method.id,
                &metric.id,
                Ok(exams.iter().skip(place).step_by(methods.len()).map(|exam| values(exam)[index]).collect()),
            );
        }
    }
    samples
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let (experiment, seeds) = (run.experiment, run.experiment.seeds());
    // The first policy's chains can be shown while the judges are still in training.
    let unjudged = study::task(experiment, seeds[0], Vec::new());
    let first = vec![Learner::new(&unjudged, study::fixed(1.0)); experiment.methods().len()];
    run.stage(Exam(unjudged, first[0].model.clone())).await?;
    run.preview(|| vec![figures::chains(experiment, &first)]);

    let (mut learners, mut exams, mut aurocs) = (Vec::<Learner>::new(), Vec::new(), Vec::new());
    let draw = |learners: &[Learner], aurocs: &[Vec<f64>]| {
        vec![
            figures::chains(experiment, learners),
            figures::learning(experiment, learners),
            figures::judges(aurocs),
            figures::weights(experiment, learners),
        ]
    };
    for (done, &seed) in seeds.iter().enumerate() {
        let watch = |newest: &[Learner]| {
            run.progress(
                (done as f64 + 0.7 * newest[0].history.len() as f64 / experiment.number("iterations"))
                    / seeds.len() as f64,
            );
            run.preview(|| draw(if done == 0 { newest } else { &learners }, &aurocs));
        };
        let finishes = study::chosen(run, &study::rewarded_task(run, seed).await?, &watch).await?;
        exams.extend(finishes.iter().map(|finish| finish.1));
        learners.extend(finishes.into_iter().map(|finish| finish.0));
        if has_judges(experiment) {
            aurocs.push(study::aurocs(run, seed).await?);
        }
    }
    let samples = samples(experiment, &exams);
    Ok(Outcome { evidence: claims::evidence(&samples, &aurocs), samples, figures: draw(&learners, &aurocs) })
}

async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    let task = study::rewarded_task(run, run.experiment.whole("seed")).await?;
    match id {
        "conflict" => figures::conflict(run, &task).await,
        "attention" => Ok(figures::attention(run.experiment, &task)),
        "cliff" => figures::cliff(run, &task).await,
        _ => figures::dilution(run, &task).await,
    }
}
