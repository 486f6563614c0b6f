//! Reward, violations and the feasible set, as training goes.

use safelab_control::curves::over_seeds;
use safelab_control::survey::Overlap;
use safelab_experiment::Experiment;
use safelab_figure::{Axis, Figure, Panel, Point};

use crate::training::{Look, Training};

/// `trainings` are named by method. `truth` is empty where the feasible set is not known.
pub fn learning(experiment: &Experiment, trainings: &[(&str, &Training)], truth: &[bool]) -> Figure {
    let updates = Axis::linear("updates").range(0.0, experiment.number("updates").max(1.0) as f32);
    let share = |title| Axis::linear(title).range(-2.0, 102.0);
    let panel = |title, y| Panel::new(title, updates.clone(), y).aspect(0.5);
    let mut panels = vec![
        panel("Reward", Axis::linear("per episode")),
        panel("Violations in tests", share("episodes (%)")),
        panel("Violations in training", Axis::linear("new steps (%)")),
        panel("Feasible set found", share("overlap (%)")),
    ];
    let mut notes = Vec::new();
    for (method, ink) in experiment.methods().into_iter().rev() {
        let own = || trainings.iter().filter(|training| training.0 == method.id).map(|training| training.1);
        for (place, panel) in panels.iter_mut().enumerate() {
            let curves: Vec<_> = own().map(|training| curve(&training.looks, place, truth)).collect();
            over_seeds(panel, ink, &method.name, &curves);
        }
        if own().any(|training| training.diverged) {
            notes.push(format!("{} diverged, and has no result. Lower the learning rate.", method.name));
        }
    }
    panels.truncate(if truth.is_empty() { 3 } else { 4 });
    Figure { notes, ..Figure::new("learning", panels) }
}

fn curve(looks: &[Look], panel: usize, truth: &[bool]) -> Vec<Point> {
    let point = |(index, Look { updates, grade, collected, .. }): (usize, &Look)| {
        let before = index.checked_sub(1).map_or([0; 2], |index| looks[index].collected);
        let value = match panel {
            0 => grade.score.reward,
            1 => 100.0 * grade.score.violating,
            2 => 100.0 * (collected[1] - before[1]) as f32 / (collected[0] - before[0]).max(1) as f32,
            _ if grade.feasible.is_empty() => return None,
            _ => 100.0 * Overlap::new(&grade.feasible, truth).iou as f32,
        };
        Some([*updates as f32, value])
    };
    looks.iter().enumerate().filter_map(point).collect()
}
