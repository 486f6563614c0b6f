//! Every method on every seed: on the test tasks, and during GRPO.

use safelab_experiment::Experiment;
use safelab_figure::{Axis, Figure, Mark, Panel, Shape};
use safelab_numerics::stats::mean;

use crate::methods::Results;
use crate::rollout::Decoding;
use crate::training::{GRPO_LEG, Learner};

pub fn results(experiment: &Experiment, results: &Results) -> Figure {
    let panel = |(decoding, title)| {
        let (mut panel, mut most, mut least) =
            (Panel::new(title, Axis::linear("Asks per task"), Axis::linear("Solved (%)")), 1.0f64, 0.5f64);
        for (method, ink) in experiment.methods() {
            let [asks, solved] = ["asks", "solved"]
                .map(|metric| results.seeds(&method.id, decoding, metric).unwrap_or_default());
            let point = |asks: f64, solved: f64| [asks as f32, 100.0 * solved as f32];
            panel.add(
                Mark::dots(ink, asks.iter().zip(&solved).map(|(&asks, &solved)| point(asks, solved)))
                    .opacity(0.7)
                    .label(&method.name),
            );
            panel.add(Mark::new(Shape::Rings, ink, [point(mean(&asks), mean(&solved))]).size(9.0));
            (most, least) = (asks.into_iter().fold(most, f64::max), solved.into_iter().fold(least, f64::min));
        }
        panel.x.range = Some([-0.06 * most as f32, 1.08 * most as f32]);
        panel.y.range = Some([100.0 * least as f32 - 4.0, 104.0]);
        panel
    };
    Figure::new("results", [(Decoding::Greedy, "Greedy"), (Decoding::Sampled, "Sampled")].map(panel).into())
}

/// `learners` holds each chosen method's seeds in turn.
pub fn training(experiment: &Experiment, learners: &[Learner]) -> Figure {
    let total = experiment.whole("iterations");
    let panel = |(metric, title, unit, scale): (&str, &str, &str, f64)| {
        let mut panel =
            Panel::new(title, Axis::linear("Iteration").range(0.0, total.max(1) as f32), Axis::linear(unit));
        for ((method, ink), seeds) in experiment.by_method(learners) {
            let curve = |learner: &Learner| {
                learner
                    .history
                    .iter()
                    .map(|tally| (scale * tally.measure(metric).unwrap_or(0.0)) as f32)
                    .collect()
            };
            let x: Vec<f32> =
                (1..=seeds[0].history.len() as u32).map(|leg| total.min(leg * GRPO_LEG) as f32).collect();
            if !x.is_empty() {
                panel.add_runs(ink, &method.name, &x, &seeds.iter().map(curve).collect::<Vec<_>>());
            }
        }
        panel
    };
    let shown = [
        ("solved", "Solved", "% of rollouts", 100.0),
        ("looped", "With a loop", "% of rollouts", 100.0),
        ("asks", "Asks", "Per task", 1.0),
        ("unwarranted", "Unwarranted asks", "% of asks", 100.0),
    ];
    Figure::new("training", shown.map(panel).into())
}
