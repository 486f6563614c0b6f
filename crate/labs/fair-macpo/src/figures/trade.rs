//! Reward against fairness, over the exact frontier.

use safelab_experiment::Experiment;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel, Point, Shape, number, percent};

use crate::batch::{Batch, Summary};
use crate::bridge::{Bridge, Filter};
use crate::frontier::frontier;
use crate::training::History;

fn place(summary: &Summary) -> Point {
    [summary.jain as f32, summary.reward as f32]
}

pub fn trade(experiment: &Experiment, histories: &[History]) -> Figure {
    let bridge = Bridge::of(experiment);
    let exact = frontier(&bridge, 60);
    let (richest, fairest) = (exact[0][1], exact[exact.len() - 1][1]);
    let edge: Vec<Point> =
        [[1.0 / 3.0, richest]].iter().chain(&exact).map(|point| point.map(|value| value as f32)).collect();
    let rewards = histories.iter().flat_map(|run| &run.iterations).map(|iteration| iteration.summary.reward);
    let floor = 0.92 * rewards.fold(fairest, f64::min) as f32;

    let x = Axis::linear("fairness (Jain's index)").range(0.31, 1.02);
    let mut panel = Panel::new("", x, Axis::linear("reward per step")).aspect(0.5).wide();
    panel.add(
        Mark::area(Ink::Muted, edge.iter().copied().chain([[1.0, floor], [1.0 / 3.0, floor]])).opacity(0.08),
    );
    panel.add(Mark::line(Ink::Text, edge).label("Frontier"));
    for ((method, ink), runs) in experiment.by_method(histories) {
        let way = runs[0].iterations.iter().map(|iteration| place(&iteration.summary));
        let ends = runs.iter().filter_map(|run| run.iterations.last()).map(|last| place(&last.summary));
        panel.add(Mark::line(ink, way).size(1.3).opacity(0.6));
        panel.add(Mark::dots(ink, ends).size(4.5).opacity(0.85).label(&method.name));
    }
    let scripted = [Filter::LowestIndex, Filter::HighestDebt]
        .map(|filter| place(&Batch::scripted(&Bridge { filter, ..bridge }).summary(&bridge)));
    panel.add(
        Mark::new(Shape::Rings, Ink::Text, scripted)
            .size(6.0)
            .label("Scripted: lowest number first, highest debt first"),
    );
    let note = format!(
        "The best schedule earns {} a step, and the best perfectly fair one {}: {} less.",
        number(richest),
        number(fairest),
        percent(if richest > 0.0 { 1.0 - fairest / richest } else { 0.0 })
    );
    Figure { notes: vec![note], ..Figure::new("trade", vec![panel]) }
}
