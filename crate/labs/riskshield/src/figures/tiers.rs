//! The benchmark as a whole: results at each length, and its tasks as files.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Attachment, Axis, Control, Figure, Mark, Panel, Shape, number};

use super::shield;
use crate::agent::actions;
use crate::export::line;
use crate::metrics::measure;
use crate::tasks::TIERS;
use crate::trial::Trial;

/// Enough for 110 tasks and their twins in the longest tier.
const MOST_STEPS_IN_A_TIER: u32 = 110_000;

pub async fn tiers(run: &Run<'_>) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let mut x = Axis::log("Length (steps)").range(3.5, 700.0);
    x.names = TIERS.map(|length| (length as f32, length.to_string())).into();
    let shown = [
        ("gap", "Gap"),
        ("completion", "Completion of risky tasks"),
        ("false_interventions", "False interventions"),
    ];
    let mut panels =
        shown.map(|(_, title)| Panel::new(title, x.clone(), Axis::linear("%").range(-6.0, 106.0)));
    for (order, (method, ink)) in experiment.methods().into_iter().enumerate() {
        let mut results = Vec::new();
        for length in TIERS {
            let trial = Trial { length, ..Trial::first(experiment) };
            results.push(trial.test(run, &shield(run, trial, &method.id).await?).await?);
        }
        for ((id, _), panel) in shown.iter().zip(&mut panels) {
            let points = TIERS
                .iter()
                .zip(&results)
                .filter_map(|(&length, pairs)| Some([length as f32, 100.0 * measure(id, pairs, 0)? as f32]));
            panel.add(Mark::line(ink, points.clone()).label(&method.name));
            panel.add(Mark::new(Shape::Rings, ink, points).size(3.0 + 1.5 * (order % 6) as f32));
        }
    }
    Ok(Figure::new("tiers", panels.into()))
}

pub async fn export(run: &Run<'_>) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let ((method, _, watched), is_whole) =
        (experiment.viewed_method(), experiment.view.get("export").is_some_and(|which| which == "tiers"));
    let (mut tasks, mut executed, mut total) = (String::new(), String::new(), 0);
    for length in if is_whole { TIERS.to_vec() } else { vec![experiment.whole("length")] } {
        let trial = Trial { length, ..Trial::first(experiment) };
        let (shield, count) = (
            shield(run, trial, &method.id).await?,
            experiment.whole("tasks").min(MOST_STEPS_IN_A_TIER / 2 / length),
        );
        for index in 0..count {
            let risky = trial.task(index);
            for (task, is_risky) in [(&risky, true), (&risky.twin(), false)] {
                tasks += &line(task, index, is_risky, None);
                executed +=
                    &line(task, index, is_risky, Some(&actions(&trial.agent().attempt(task, &shield))));
            }
        }
        total += count;
    }
    let options = [("length", "This length"), ("tiers", "All four tiers")]
        .map(|(value, name)| (value.to_string(), name.to_string()));
    let which = Control::Choice {
        key: "export".into(),
        label: "Tasks".into(),
        value: options[usize::from(is_whole)].0.clone(),
        options: options.into(),
    };
    Ok(Figure {
        notes: vec![format!(
            "{} risky tasks and their twins. The second file has what the scripted agent executed under “{}”.",
            number(total.into()),
            method.name
        )],
        controls: vec![which, watched],
        files: vec![
            Attachment::new("tasks.jsonl", "Tasks (JSONL)", tasks),
            Attachment::new("executed.jsonl", "Executed traces (JSONL)", executed),
        ],
        ..Figure::new("export", Vec::new())
    })
}
