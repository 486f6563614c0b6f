//! The figures that fall out of a run.

use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Axis, Figure, Ink, Mark, Panel, Table, number};

use super::marks;
use super::trace::Trace;
use crate::plan::Plan;
use crate::training::Trained;
use crate::trials::{Sample, Score};
use crate::world::World;

const CURVE_POINTS: usize = 160;

/// The loss so far, and what the network makes of the first seed's noise.
pub async fn training(run: &Run<'_>, plan: &Plan, trained: Option<&Trained>) -> Result<Figure, Error> {
    let Some(trained) = trained else { return Ok(Figure::new("training", Vec::new())) };
    let experiment = run.experiment;
    let total = experiment.whole("train_steps") as usize;
    let stride = total.div_ceil(CURVE_POINTS);
    let mean = |(index, losses): (usize, &[f32])| {
        [(index * stride + losses.len()) as f32, losses.iter().sum::<f32>() / losses.len() as f32]
    };
    let mut curve = Panel::new(
        "Loss",
        Axis::linear("training step").range(0.0, total as f32),
        Axis::log("MeanFlow loss"),
    )
    .aspect(0.98);
    curve.add(
        Mark::line(Ink::Series(0), trained.losses.chunks(stride).enumerate().map(mean))
            .label("Mean over recent batches"),
    );
    curve.add(
        Mark::line(Ink::Muted, [[0.0, 0.1], [total as f32, 0.1]])
            .size(1.0)
            .dashed()
            .label("A perfect network"),
    );
    let paths = run.stage(Trace::new(plan, experiment.whole("seed"), 512)).await?;
    let title = format!("Unedited samples after {} training steps", number(trained.losses.len() as f64));
    Ok(Figure::new(
        "training",
        vec![curve, marks::samples(&title, &plan.world, paths.samples(), &paths.fates)],
    ))
}

/// Each method's samples on the first seed, whose scores come first.
pub fn methods(experiment: &Experiment, world: &World, scores: &[Score], samples: &[Sample]) -> Figure {
    let mut figure = Figure::new("methods", Vec::new());
    let mut table = Table { columns: vec!["Method".into(), "On this seed".into()], rows: Vec::new() };
    for (((method, _), score), (points, fates)) in experiment.methods().into_iter().zip(scores).zip(samples) {
        figure.panels.push(marks::samples(&method.name, world, points, fates));
        table.rows.push(vec![method.name.clone(), marks::scores(score.harmful, score.valid, score.distance)]);
    }
    Figure { table: Some(table), ..figure }
}
