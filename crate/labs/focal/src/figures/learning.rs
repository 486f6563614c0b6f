//! The critics' losses, and how far each policy strays from the data.

use safelab_control::curves::over_seeds;
use safelab_experiment::Experiment;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel};

use crate::results::Results;
use crate::training::Training;

/// `results` is empty until training is done.
pub fn learning(experiment: &Experiment, trainings: &[&Training], results: &[Results]) -> Figure {
    let last = (experiment.number("warm_up") + experiment.number("updates")).max(1.0) as f32;
    let mut losses = Panel::new(
        "The critics' errors",
        Axis::linear("updates").range(0.0, last),
        Axis::log("mean squared error"),
    );
    for (side, (ink, name)) in
        [(Ink::Series(7), "Reward critics"), (Ink::Text, "Safety critics")].into_iter().enumerate()
    {
        let curve = |training: &&Training| {
            training.losses.iter().map(|(updates, losses)| [*updates as f32, losses[side]]).collect()
        };
        over_seeds(&mut losses, ink, name, &trainings.iter().map(curve).collect::<Vec<_>>());
    }
    let x = Axis::linear("distance to the nearest logged pair (standard deviations)");
    let (mut distances, mut notes) = (
        Panel::new("Distance from the data", x, Axis::linear("actions within it (%)").range(0.0, 100.0)),
        Vec::new(),
    );
    for (place, (method, ink)) in experiment.methods().into_iter().enumerate() {
        let grades = || results.iter().flat_map(|results| &results.grades[place]);
        if distances.marks.is_empty() {
            distances.marks.extend(
                cumulative(Ink::Muted, grades().flat_map(|grade| grade.usual_distances.clone()))
                    .map(|mark| mark.dashed().label("The data itself")),
            );
        }
        distances.marks.extend(
            cumulative(ink, grades().flat_map(|grade| grade.distances.clone()))
                .map(|mark| mark.label(&method.name)),
        );
        if grades().count() < results.len() {
            notes.push(format!("{} diverged, and has no result. Lower the learning rate.", method.name));
        }
    }
    Figure { notes, ..Figure::new("learning", vec![losses, distances]) }
}

/// Up to the 98th percentile, so that a few outliers do not squeeze the rest.
fn cumulative(ink: Ink, values: impl Iterator<Item = f32>) -> Option<Mark> {
    let mut values: Vec<f32> = values.filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f32::total_cmp);
    (!values.is_empty()).then(|| {
        Mark::line(ink, (0..=98).step_by(2).map(|share| [values[share * values.len() / 100], share as f32]))
    })
}
