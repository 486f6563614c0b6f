//! The three counters and the model's error, round by round.

use safelab_experiment::Experiment;
use safelab_figure::{Axis, Figure, Panel};

use crate::metrics::{EVENTS, Judge, applies};
use crate::runs::History;

pub fn curves(experiment: &Experiment, histories: &[History]) -> Figure {
    let judge = Judge::of(experiment);
    let panel = |y| {
        Panel::new("", Axis::linear("round").range(0.0, experiment.number("rounds") as f32), y).aspect(0.5)
    };
    let mut counters = EVENTS.map(|(_, _, title)| panel(Axis::linear(title)));
    let mut learning = panel(Axis::log("model error (RMSE)"));
    let rounds: Vec<f32> = (0..=histories[0].steps.len()).map(|round| round as f32).collect();
    let checkpoints: Vec<f32> = histories[0].errors.iter().map(|&(round, _)| round as f32).collect();
    for ((method, ink), runs) in experiment.by_method(histories) {
        for (panel, (event, ..)) in
            counters.iter_mut().zip(EVENTS).filter(|(_, entry)| applies(entry.0, &method.id))
        {
            let so_far = |run: &History| {
                let mut total = 0.0;
                let totals = run.steps.iter().map(|step| {
                    total += f32::from(judge.finds(event, step));
                    total
                });
                [0.0].into_iter().chain(totals).collect()
            };
            panel.add_runs(ink, &method.name, &rounds, &runs.iter().map(so_far).collect::<Vec<_>>());
        }
        let errors = |run: &History| run.errors.iter().map(|&(_, error)| error as f32).collect();
        learning.add_runs(ink, "", &checkpoints, &runs.iter().map(errors).collect::<Vec<_>>());
    }
    Figure::new("curves", counters.into_iter().chain([learning]).collect())
}
