//! Every method on every seed, and the model's training.

use safelab_experiment::Experiment;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel, Shape};

use super::{RISKSHIELD, WINDOW};
use crate::metrics::measure;
use crate::training::{Learner, STEPS_PER_LEG};
use crate::trial::Pair;

/// `pairs` holds each chosen method's results, seed by seed.
pub fn results(experiment: &Experiment, pairs: &[Vec<Vec<Pair>>]) -> Figure {
    let (window, length) = (experiment.whole("window"), experiment.whole("length"));
    let share = |title| Axis::linear(title).range(-6.0, 106.0);
    let mut by_span = Panel::new(
        "Gap against span",
        Axis::log("Span (steps)").range(2.5, 1.1 * length as f32),
        share("Gap (%)"),
    );
    by_span.add(
        Mark::line(WINDOW, [-6.0, 106.0].map(|y| [window as f32 + 0.5, y]))
            .size(1.0)
            .dashed()
            .label("The window's reach"),
    );
    let mut trade =
        Panel::new("Gap against completion", share("Completion of risky tasks (%)"), share("Gap (%)"));
    // Bins double in width, and one of their edges is the window's.
    let mut edges: Vec<u32> =
        (0..14).flat_map(|power| [window >> power, window << power]).chain([0]).collect();
    edges.sort();
    edges.dedup();
    let percent = |id, pairs: &[Pair]| Some(100.0 * measure(id, pairs, window)? as f32);
    for (order, ((method, ink), seeds)) in experiment.methods().into_iter().zip(pairs).enumerate() {
        let all = seeds.concat();
        let bin = |edges: &[u32]| {
            let inside: Vec<Pair> =
                all.iter().copied().filter(|pair| edges[0] < pair.span && pair.span <= edges[1]).collect();
            Some([
                inside.iter().map(|pair| pair.span as f32).sum::<f32>() / inside.len() as f32,
                percent("gap", &inside)?,
            ])
        };
        let points: Vec<_> = edges.windows(2).filter_map(bin).collect();
        // Rings of different sizes stay visible where methods tie.
        let radius = 3.0 + 1.5 * (order % 6) as f32;
        by_span.add(Mark::line(ink, points.clone()).label(&method.name));
        by_span.add(Mark::new(Shape::Rings, ink, points).size(radius));
        let point = |pairs: &[Pair]| Some([percent("completion", pairs)?, percent("gap", pairs)?]);
        trade.add(Mark::dots(ink, seeds.iter().filter_map(|pairs| point(pairs))).size(2.5).opacity(0.6));
        trade.add(Mark::new(Shape::Rings, ink, point(&all)).size(radius + 3.0));
    }
    Figure::new("results", vec![by_span, trade])
}

pub fn training(experiment: &Experiment, learners: &[Learner]) -> Figure {
    let total = experiment.whole("train_steps");
    let mut panel = Panel::new(
        "",
        Axis::linear("Training step").range(0.0, total.max(1) as f32),
        Axis::log("Cross-entropy"),
    )
    .wide()
    .aspect(0.3);
    for Learner { model, losses, .. } in learners {
        let (ink, label) = if model.is_global {
            (Ink::Muted, "One global memory")
        } else {
            (RISKSHIELD, "A memory for each resource")
        };
        let points = losses.iter().zip(1..).map(|(&loss, leg)| [total.min(leg * STEPS_PER_LEG) as f32, loss]);
        panel.add(Mark::line(ink, points).size(1.3).opacity(0.7).label(label));
    }
    Figure::new("training", vec![panel])
}
