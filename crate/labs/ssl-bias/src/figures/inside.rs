//! The encoder's rows and its embedding, at any point of training.

use safelab_engine::{Run, Stage};
use safelab_experiment::Error;
use safelab_figure::{Axis, Control, Figure, Ink, Mark, Panel, Point};
use safelab_numerics::{Matrix, Stream};
use serde::{Deserialize, Serialize};

use super::{largest, picture};
use crate::trial::{Encoder, Trial};
use crate::world::Augmentation;

const STOPS: u32 = 48;
const POINTS: usize = 120;

/// At each stop: the step, W if the encoder is linear, and the embedding of some noisy views.
#[derive(Serialize, Deserialize)]
pub struct Snapshots(Trial);

impl Stage for Snapshots {
    const NAME: &'static str = "ssl-bias/snapshots";
    type Output = Vec<(u32, Option<Matrix>, Vec<Point>)>;

    fn run(&self) -> Self::Output {
        let (Self(trial), world, mut snapshots) = (self, self.0.instance.world(self.0.seed), Vec::new());
        let [views, _] = world.views(
            POINTS,
            Augmentation { redraws: false, ..trial.augmentation },
            Stream::new(trial.seed, "ssl-bias picture"),
        );
        trial.train(&world, &mut |step, encoder, _| {
            // Squares, since the first feature is learned early.
            if u64::from(step) * u64::from(STOPS * STOPS)
                >= (snapshots.len() * snapshots.len()) as u64 * u64::from(trial.steps)
            {
                let embedded = encoder.embed(&views);
                let point =
                    |row: usize| [0, 1].map(|axis| embedded.row(row).get(axis).copied().unwrap_or(0.0));
                let points: Vec<Point> = (0..POINTS).map(point).collect();
                if !points.iter().flatten().all(|value| value.abs() < 1e6) {
                    return false;
                }
                snapshots.push((
                    step,
                    if let Encoder::Linear(weights) = encoder { Some(weights.clone()) } else { None },
                    points,
                ));
            }
            true
        });
        snapshots
    }
}

pub async fn inside(run: &Run<'_>, trial: Trial) -> Result<Figure, Error> {
    let (world, snapshots) = (trial.instance.world(trial.seed), run.stage(Snapshots(trial)).await?);
    let last = snapshots.len() as u32 - 1;
    let value = run.experiment.view_step("moment", last).unwrap_or(last);
    let (step, weights, points) = &snapshots[value as usize];
    let full = snapshots[last as usize].1.as_ref().map_or(1.0, |weights| 0.5 * largest(weights.padded()));
    let row = |(weights, row): (&Matrix, usize)| {
        picture(&format!("Row {} of W", row + 1), weights.row(row), world.columns, full)
    };
    let mut panels: Vec<Panel> = weights
        .iter()
        .flat_map(|weights| (0..weights.rows().min(2)).map(move |index| (weights, index)))
        .map(row)
        .collect();
    let [x, y] = ["first dimension", "second dimension"].map(|title| Axis::linear(title).range(-2.6, 2.6));
    let (mut plane, labels) = (Panel::new("The embedding", x, y).aspect(1.0), &world.training.labels);
    let names = if world.held_out.is_some() {
        ["A zero", "A one"]
    } else {
        ["Second feature negative", "Second feature positive"]
    };
    for (label, ink) in [(false, Ink::Series(2)), (true, Ink::Series(3))] {
        let own = points
            .iter()
            .enumerate()
            .filter(|(row, _)| labels[row % labels.len()] == label)
            .map(|(_, point)| *point);
        plane.add(Mark::dots(ink, own).opacity(0.7).label(names[usize::from(label)]));
    }
    panels.push(plane);
    let scrubber = Control::scrubber("moment", "Step", value, last, step.to_string());
    Ok(Figure { controls: vec![run.experiment.viewed_method().2, scrubber], ..Figure::new("inside", panels) })
}
