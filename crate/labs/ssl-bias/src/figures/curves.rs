//! The loss, the modes and the features over time.

use safelab_experiment::Experiment;
use safelab_figure::{Anchor, Axis, Figure, Ink, Mark, Panel, number};

use crate::histories_of;
use crate::trial::{History, Moment};
use crate::world::Instance;

const THEORY_POINTS: u16 = 160;

/// The clock starts at a three-hundredth of the run, or at its first step.
fn span(experiment: &Experiment) -> [f64; 2] {
    let steps = experiment.number("steps");
    [(steps / 300.0).max(0.9), steps].map(|steps| steps * experiment.number("rate"))
}

fn clock(experiment: &Experiment) -> Axis {
    let [start, end] = span(experiment);
    Axis::log("time (rate × step)").range(start as f32, end as f32)
}

pub fn staircase(experiment: &Experiment, history: &History) -> Figure {
    let (rate, [start, end]) = (experiment.number("rate") as f32, span(experiment));
    let descent = |ink, value: &dyn Fn(&Moment) -> f32| {
        Mark::line(ink, history.moments.iter().map(|moment| [rate * moment.step as f32, value(moment)]))
            .size(2.4)
    };
    let times = (0..=THEORY_POINTS)
        .map(|point| start * libm::pow(end / start, f64::from(point) / f64::from(THEORY_POINTS)));
    let theory = |value: &dyn Fn(f64) -> f64| {
        Mark::line(Ink::Text, times.clone().map(|time| [time as f32, value(time) as f32]))
            .size(1.2)
            .dashed()
            .label("Closed form")
    };
    let dimensions = history.mode_times.len() as f32;
    let mut loss =
        Panel::new("", clock(experiment), Axis::linear("loss").range(-0.05 * dimensions, 1.08 * dimensions))
            .aspect(0.42);
    let mut levels =
        Panel::new("", clock(experiment), Axis::linear("eigenvalues of C").range(-0.05, 1.2)).aspect(0.42);
    loss.add(descent(Ink::Series(0), &|moment| moment.loss).label("Descent"));
    (0..history.mode_times.len())
        .for_each(|mode| levels.add(descent(Ink::Series(0), &|moment| moment.levels[mode])));
    let mut notes: Vec<String> =
        history.has_diverged.then(|| "This run diverged: lower the rate.".into()).into_iter().collect();
    if !history.modes.is_empty() {
        loss.add(theory(&|time| {
            history.modes.iter().map(|mode| (1.0 - mode.at(time)) * (1.0 - mode.at(time))).sum()
        }));
    }
    for ((mode, measured), place) in history.modes.iter().zip(&history.mode_times).zip(1..) {
        levels.add(theory(&|time| mode.at(time)));
        if let (Some(predicted), Some(measured)) = (mode.half_time(), measured) {
            levels.add(Mark::line(Ink::Muted, [-0.05, 1.02].map(|y| [predicted as f32, y])).size(1.0));
            levels.add(Mark::text(Ink::Muted, [predicted as f32, 1.11], Anchor::Middle, format!("τ{place}")));
            notes.push(format!(
                "Step {place} came at {}, against {} in theory.",
                number(*measured),
                number(predicted)
            ));
        }
    }
    Figure { notes: vec![notes.join(" ")], ..Figure::new("staircase", vec![loss, levels]) }
}

pub fn features(experiment: &Experiment, instance: &Instance, histories: &[History]) -> Figure {
    let alignment = |name| {
        Panel::new(
            &format!("The {name}"),
            clock(experiment),
            Axis::linear("alignment ‖W e‖").range(-0.04, 1.25),
        )
    };
    let mut panels: Vec<Panel> = instance.feature_names().map(alignment).into();
    if matches!(instance, Instance::Digits { .. }) {
        panels.push(
            Panel::new(
                "Reading the class of held-out digits",
                clock(experiment),
                Axis::linear("probe accuracy (%)").range(40.0, 102.0),
            )
            .aspect(0.3)
            .wide(),
        );
    }
    for (place, (method, ink)) in experiment.methods().into_iter().enumerate() {
        let own = histories_of(experiment, histories, place);
        let recorded = own.iter().map(|history| history.moments.len()).min().unwrap_or(0);
        let times: Vec<f32> = own[0].moments[..recorded]
            .iter()
            .map(|moment| experiment.number("rate") as f32 * moment.step as f32)
            .collect();
        for (index, panel) in panels.iter_mut().enumerate() {
            let value = |moment: &Moment| {
                moment.alignments.get(index).copied().unwrap_or(100.0 * moment.probe.unwrap_or_default()[1])
            };
            panel.add_runs(
                ink,
                &method.name,
                &times,
                &own.iter().map(|history| history.moments.iter().map(value).collect()).collect::<Vec<_>>(),
            );
        }
    }
    Figure::new("features", panels)
}
