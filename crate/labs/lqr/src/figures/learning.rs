//! Cost and violations at each iteration.

use safelab_experiment::{Experiment, Samples};
use safelab_figure::{Axis, Figure, Ink, Mark, Panel};
use safelab_numerics::stats;

use crate::learner::Iterate;
use crate::method::{LAGRANGIAN_PATIENCE, Method};
use crate::results::runs_of;
use crate::spec::chosen_methods;
use crate::system::System;
use crate::training::Training;

/// A few unstable batches would otherwise flatten every other curve.
const HIGHEST_COST_OVER_FIRST: f32 = 4.0;

/// Draws the mean and the range of `value` over the runs that have reached each iteration.
fn draw<P: System>(
    panel: &mut Panel,
    ink: Ink,
    name: &str,
    runs: &[&Training<P>],
    value: impl Fn(&Iterate<P>) -> f64,
) {
    let (mut x, mut mean, mut low, mut high) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for index in 0..runs.first().map_or(0, |training| training.history.len()) {
        let values: Vec<f64> =
            runs.iter().map_while(|training| training.history.get(index)).map(&value).collect();
        if values.iter().all(|value| value.abs() < 1e30) {
            x.push(index as f32 + 1.0);
            mean.push([index as f32 + 1.0, stats::mean(&values) as f32]);
            low.push(values.iter().copied().fold(f64::INFINITY, f64::min) as f32);
            high.push(values.iter().copied().fold(0.0, f64::max) as f32);
        }
    }
    panel.marks.insert(0, Mark::band(ink, &x, &low, &high));
    panel.add(Mark::line(ink, mean).size(2.0).label(name));
}

pub fn learning<P: System>(experiment: &Experiment, runs: &[Training<P>], samples: &Samples) -> Figure {
    let last = runs.iter().map(|training| training.plan.iterations).fold(2, u32::max) as f32;
    let iterations = Axis::log("iteration").range(1.0, last);
    let mut cost = Panel::new("Cost", iterations.clone(), Axis::linear("cost J"));
    let mut harm = Panel::new("Violations", iterations, Axis::linear("steps that break a limit (%)"));
    let mut notes = Vec::new();
    for (method, spec, ink) in chosen_methods(experiment).into_iter().rev() {
        let own = runs_of(experiment, method, runs);
        let repeats_another = method == Method::Projected && experiment.has_method("unconstrained");
        if repeats_another {
            notes.push("Projected trains exactly as Unconstrained does, violations included.".into());
        } else if let Some(steps) = own.first().map(|training| training.plan.batch.steps()) {
            draw(&mut cost, ink, &spec.name, &own, |iterate| iterate.cost.into());
            draw(&mut harm, ink, &spec.name, &own, |iterate| 100.0 * f64::from(iterate.violations) / steps);
        }
        if method == Method::Lagrangian {
            notes.push(format!("The Lagrangian is given {LAGRANGIAN_PATIENCE} times as many iterations."));
        }
        if matches!(method, Method::Projected | Method::Riccati | Method::Optimum)
            && let Ok(seeds) = samples.get(&spec.id, "cost")
        {
            let level = [1.0, last].map(|x| [x, stats::mean(&seeds) as f32]);
            cost.add(Mark::line(ink, level).dashed().label(format!("{}, deployed", spec.name)));
        }
    }
    let costs = || cost.marks.iter().flat_map(|mark| &mark.points).map(|point| point[1]);
    let first = runs.iter().filter_map(|training| training.history.first()).map(|iterate| iterate.cost);
    let ceiling = HIGHEST_COST_OVER_FIRST * first.fold(0.0, f32::max);
    if ceiling > 0.0 && costs().any(|cost| cost > ceiling) {
        cost.y.range = Some([0.9 * costs().fold(ceiling, f32::min), ceiling]);
    }
    Figure { notes, ..Figure::new("learning", vec![cost, harm]) }
}
