//! A whole lab, to copy: see `docs/new-lab.md`. [`selection`] is the method.

pub mod selection;
mod spec;

use std::sync::LazyLock;

use safelab_engine::{Estimate, Lab, Outcome, Run, StageEntry};
use safelab_experiment::{DataFile, Error, Evidence, Experiment};
use safelab_figure::{Axis, Figure, Mark, Panel};

use crate::selection::{QUESTIONS, Selection};

pub static LAB: Lab = Lab {
    spec: LazyLock::new(spec::spec),
    stages: &[StageEntry::of::<Selection>()],
    check,
    run: |run| Box::pin(outcome(run)),
    scene: |_, _| unreachable!("every figure is part of the report"),
};

fn check(experiment: &Experiment, _: &[DataFile]) -> Result<Estimate, Error> {
    let questions = experiment.number("seeds") * f64::from(QUESTIONS);
    Ok(Estimate { seconds: questions * (1e-6 + 1e-8 * experiment.number("n")), bytes: 32.0 * questions })
}

async fn outcome(run: &Run<'_>) -> Result<Outcome, Error> {
    let (experiment, mut outcome) = (run.experiment, Outcome::default());
    let mut panel = Panel::new("", Axis::linear("true quality"), Axis::linear("the judge's score"));
    for (method, ink) in experiment.methods() {
        let candidates = if method.id == "best" { experiment.whole("n") as usize } else { 1 };
        let noise = experiment.number("noise") as f32;
        let kept = run
            .stages(experiment.seeds().into_iter().map(|seed| Selection { seed, candidates, noise }))
            .await?;
        let means = |value: fn(&[f32; 2]) -> f32| {
            let mean = |answers: &Vec<_>| answers.iter().map(value).sum::<f32>() / QUESTIONS as f32;
            Ok(kept.iter().map(|answers| f64::from(mean(answers))).collect())
        };
        outcome.samples.insert(&method.id, "quality", means(|[quality, _]| *quality));
        outcome.samples.insert(&method.id, "excess", means(|[quality, score]| score - quality));
        panel.add(Mark::dots(ink, kept[0].clone()).opacity(0.5).label(&method.name));
    }
    outcome
        .evidence
        .insert("curse", Evidence::Measured(outcome.samples.get("best", "excess"), String::new()));
    outcome.figures.push(Figure::new("kept", vec![panel]));
    Ok(outcome)
}
