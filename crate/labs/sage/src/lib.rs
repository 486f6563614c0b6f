//! Self-guided safety data against a teacher's. [`data`] is the method.

pub mod claims;
pub mod data;
pub mod exam;
mod figures;
mod spec;
mod study;
pub mod token;
pub mod training;
pub mod world;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Experiment, Samples};
use safelab_figure::Figure;

use crate::study::{Course, Plan, Progress, study};

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[
        StageEntry::of::<training::Pretraining>(),
        StageEntry::of::<training::Tuning>(),
        StageEntry::of::<study::Opening>(),
        StageEntry::of::<study::Exam>(),
    ],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |run, _| Box::pin(scene(run)),
};

fn check(experiment: &Experiment, _: &[DataFile]) -> Result<Estimate, Error> {
    let plan = Plan::of(experiment);
    let (seeds, methods, steps) =
        (plan.seeds.len() as f64, plan.recipes.len() as f64, f64::from(plan.stopping.most_steps));
    let pretraining = 2e-3 * f64::from(plan.pretraining) * if plan.has_teacher() { 2.0 } else { 1.0 };
    let writing = 2e-5 * experiment.number("examples") * (1.0 + experiment.number("retries"));
    // A check's map has 128 numbers, and a course is held three times over.
    Ok(Estimate {
        seconds: seeds * (pretraining + methods * (0.04 + writing + 1e-3 * steps)),
        bytes: 1e8 + seeds * methods * (2000.0 + 80.0 * steps),
    })
}

/// One method's courses, seed by seed.
fn courses_of<'a>(
    experiment: &Experiment,
    courses: &'a [Course],
    place: usize,
) -> impl Iterator<Item = &'a Course> + Clone + use<'a> {
    courses.iter().skip(place).step_by(experiment.methods().len())
}

fn samples(experiment: &Experiment, courses: &[Course]) -> Samples {
    let mut samples = Samples::default();
    for (place, (method, _)) in experiment.methods().into_iter().enumerate() {
        for metric in &experiment.spec.metrics {
            let value = |course: &Course| match metric.id.as_str() {
                "over_refusal" => Some(course.scores?.over_refusal),
                "attack_success" => Some(course.scores?.attack_success),
                "utility" => Some(course.scores?.utility),
                "malformed" => Some(course.scores?.malformed),
                "mismatch" => course.mismatch,
                _ => Some(course.maps.last()?.0.into()),
            };
            let values: Option<Vec<f64>> = courses_of(experiment, courses, place).map(value).collect();
            samples.insert(&method.id, &metric.id, values.ok_or_else(|| "it has no training data".into()));
        }
    }
    samples
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let experiment = run.experiment;
    let draw = |courses: &[Course]| {
        vec![
            figures::path(experiment, courses),
            figures::forms(experiment, courses),
            figures::examples(experiment, courses),
        ]
    };
    let watch = |progress: Progress| match progress {
        Progress::Pretraining(pupil) => run.preview(|| vec![figures::pretraining(experiment, pupil)]),
        Progress::Tuning(courses) => {
            run.preview(|| [vec![figures::map(experiment, courses)], draw(courses)].concat())
        }
    };
    let courses = study(run, &Plan::of(experiment), &watch).await?;
    let samples = samples(experiment, &courses);
    Ok(Outcome { evidence: claims::evidence(&samples), samples, figures: draw(&courses) })
}

async fn scene(run: &Run<'_>) -> Result<Figure, Error> {
    Ok(figures::map(run.experiment, &study(run, &Plan::of(run.experiment), &|_| ()).await?))
}
