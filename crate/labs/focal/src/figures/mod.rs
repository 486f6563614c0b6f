//! The lab's figures.

mod decision;
mod learning;
mod plane;
mod variance;
mod world;

pub use learning::learning;
use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Attachment, Figure};
pub use variance::variance;

use self::plane::Plane;
use crate::dataset::Dataset;
use crate::training::{Networks, Training};
use crate::{export, setup};

pub async fn scene(run: &Run<'_>, id: &str) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let datasets = setup::datasets(run, &[experiment.whole("seed")])?;
    let plane = Plane::new(experiment, setup::simulator(run), setup::grid(run).await?, &datasets[0]);
    let watch = |trainings: &[Option<Training>]| {
        if id == "world" {
            run.preview(|| {
                trainings
                    .iter()
                    .flatten()
                    .map(|training| world::world(experiment, &plane, training))
                    .collect()
            });
        }
    };
    let training = &setup::train(run, &datasets, &watch).await?[0];
    Ok(match id {
        "world" => world::world(experiment, &plane, training),
        "decision" => decision::decision(experiment, &plane, viewed(experiment, training).1),
        _ => files(run, &datasets[0], &training.networks),
    })
}

/// The updates and the networks at the scrubber's place, or as far as they have come.
fn viewed<'a>(experiment: &Experiment, training: &'a Training) -> (u32, &'a Networks) {
    let look = experiment.view_step("look", u32::MAX).and_then(|look| training.looks.get(look as usize));
    look.map_or((training.updates, &training.networks), |(updates, networks)| (*updates, networks))
}

fn files(run: &Run, data: &Dataset, networks: &Networks) -> Figure {
    let (method, _, control) = run.experiment.viewed_method();
    let mut figure = Figure { controls: vec![control], ..Figure::new("export", Vec::new()) };
    match setup::policy(run.experiment, networks, &method.id) {
        Ok(policy) => {
            figure.files.push(Attachment::new(
                "policy.json",
                "Policy (JSON)",
                export::policy(&policy, data, &method.id),
            ));
            figure.files.push(Attachment::new(
                "cells.csv",
                "Each transition's cell (CSV)",
                export::verdicts(policy.critics, data),
            ));
            figure
                .notes
                .push("Learned critics certify nothing. Test the policy where a mistake is cheap.".into());
        }
        Err(reason) => figure.notes.push(format!("There is no policy to export: {reason}.")),
    }
    if run.data.is_empty() {
        figure.files.push(Attachment::new(
            "transitions.csv",
            "Simulated logs (CSV)",
            export::transitions(data),
        ));
    }
    figure
}
