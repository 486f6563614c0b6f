//! Both costs, the reward and Jain's index, batch by batch.

use safelab_experiment::Experiment;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel};

use crate::batch::Summary;
use crate::learner::budgets;
use crate::training::History;

pub fn curves(experiment: &Experiment, histories: &[History]) -> Figure {
    let last = experiment.number("iterations") as f32;
    let times: Vec<f32> = (0..histories[0].iterations.len()).map(|iteration| iteration as f32).collect();
    let panel = |title: &str, value: fn(&Summary) -> f64| {
        let mut panel =
            Panel::new("", Axis::linear("iteration").range(0.0, last), Axis::linear(title)).aspect(0.5);
        let series =
            |run: &History| run.iterations.iter().map(|iteration| value(&iteration.summary) as f32).collect();
        for ((method, ink), runs) in experiment.by_method(histories) {
            panel.add_runs(ink, &method.name, &times, &runs.iter().map(series).collect::<Vec<_>>());
        }
        panel
    };
    let mut panels = vec![
        panel("safety cost per step", |batch| batch.safety_cost),
        panel("fairness cost per step", |batch| batch.fairness_cost),
        panel("reward per step", |batch| batch.reward),
        panel("Jain's index", |batch| batch.jain),
    ];
    for (panel, budget) in panels.iter_mut().zip(budgets(experiment)) {
        panel.add(
            Mark::line(Ink::Text, [0.0, last].map(|x| [x, budget as f32])).size(1.2).dashed().label("Budget"),
        );
    }
    Figure::new("curves", panels)
}
