//! Each method's error or accuracy as it trains.

use safelab_experiment::Samples;
use safelab_figure::{Axis, Figure, Mark, Panel, number, percent};
use safelab_numerics::stats;

use super::curve;
use crate::setup::Setup;
use crate::training::{Learner, STEPS_PER_POINT};

/// `learners` go seed by seed, and entrant by entrant within each.
pub fn learning(setup: &Setup, learners: &[&Learner], samples: &Samples) -> Figure {
    let (entrants, steps) = (setup.entrants(), f64::from(setup.steps()));
    if let Some(upload) = &setup.upload {
        let line = |(entrant, learner): (&crate::setup::Entrant, &&Learner)| {
            let parameters = number(entrant.wiring.parameters() as f64);
            format!(
                "{} keeps {} of it with {parameters} parameters.",
                entrant.method.name,
                percent(1.0 - learner.score())
            )
        };
        let opening = format!(
            "The update is {}, and is {} × {}. Each family's best fit is found exactly.",
            upload.origin,
            upload.update.rows(),
            upload.update.columns()
        );
        return Figure {
            notes: [opening].into_iter().chain(entrants.iter().zip(learners).map(line)).collect(),
            ..Figure::new("learning", Vec::new())
        };
    }
    let (scale, quantity) =
        if setup.is_race { (100.0, "test accuracy (%)") } else { (1.0, "relative squared error") };
    let x = Axis::log("steps + 1").range(1.0, steps as f32 + 1.0);
    let mut panel =
        Panel::new("", x, Axis::linear(quantity).range(-0.02 * scale as f32, 1.04 * scale as f32))
            .aspect(0.42)
            .wide();
    let mut notes = Vec::new();
    for (place, entrant) in entrants.iter().enumerate() {
        let own: Vec<&Learner> = learners.iter().skip(place).step_by(entrants.len()).copied().collect();
        let step = |point: usize| (point as f64 * f64::from(STEPS_PER_POINT)).min(steps) + 1.0;
        let values =
            |point: usize| own.iter().map(|learner| scale * learner.curve[point]).collect::<Vec<_>>();
        let points: Vec<usize> =
            (0..own[0].curve.len()).filter(|&point| values(point).iter().all(|value| *value < 1e6)).collect();
        let end = |pick: fn(f64, f64) -> f64| {
            points
                .iter()
                .map(|&point| values(point).into_iter().reduce(pick).unwrap_or(0.0) as f32)
                .collect::<Vec<_>>()
        };
        let x: Vec<f32> = points.iter().map(|&point| step(point) as f32).collect();
        panel.marks.insert(0, Mark::band(entrant.ink, &x, &end(f64::min), &end(f64::max)));
        let label = format!("{} ({})", entrant.method.name, number(entrant.wiring.parameters() as f64));
        panel.add(
            curve(entrant.ink, points.iter().map(|&point| [step(point), stats::mean(&values(point))]))
                .label(label),
        );
        if let Ok(floors) = samples.get(&entrant.method.id, "floor") {
            panel.add(
                curve(entrant.ink, [1.0, steps + 1.0].map(|x| [x, stats::mean(&floors)])).size(1.0).dashed(),
            );
        }
        if setup.rates().len() > 1 && entrant.wiring.rank > 0 {
            notes.push(format!("{} {}", entrant.method.name, number(own[0].rate.into())));
        }
    }
    let rates = (!notes.is_empty()).then(|| format!("Rates chosen on the first seed: {}.", notes.join(", ")));
    Figure {
        notes: ["The legend gives each method's parameters.".into()].into_iter().chain(rates).collect(),
        ..Figure::new("learning", vec![panel])
    }
}
