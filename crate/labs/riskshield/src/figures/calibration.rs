//! Where the threshold falls among the scores: the lab's own, or those of the user's monitor.

use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Axis, Figure, Ink, Mark, Panel, Table, number, percent};

use super::{RISKSHIELD, shield};
use crate::conformal::{fewest, flags, rank, threshold, upper_bound};
use crate::scores::Split;
use crate::trial::{Purpose, Trial};

const BINS: usize = 40;

fn histogram(split: &Split, thresholds: &[(f64, Ink, &str)]) -> Panel {
    let drawn = |score: f64| score.clamp(-1e30, 1e30);
    let cuts = thresholds.iter().filter(|cut| cut.0.is_finite());
    let all = split
        .calibration
        .iter()
        .chain(&split.safe)
        .chain(cuts.clone().map(|cut| &cut.0))
        .map(|&score| drawn(score));
    let (low, high) = all.fold((f64::MAX, f64::MIN), |(low, high), score| (low.min(score), high.max(score)));
    let width = if high > low { (high - low) / (BINS - 1) as f64 } else { 1.0 };
    let mut panel =
        Panel::new("", Axis::linear("Highest risk, up to the first violation"), Axis::linear("Traces (%)"))
            .wide()
            .aspect(0.36);
    let mut top = 1.0f32;
    for (scores, ink, label) in [
        (&split.safe, Ink::Safe, "Safe traces"),
        (&split.calibration, Ink::Unsafe, "Risky traces, for calibration"),
    ] {
        let mut shares = [0.0f32; BINS];
        for &score in scores {
            shares[(((drawn(score) - low) / width + 0.5) as usize).min(BINS - 1)] +=
                100.0 / scores.len() as f32;
        }
        top = shares.into_iter().fold(top, f32::max);
        let bar = |(bin, share): (usize, f32)| {
            let [left, right] = [-0.46, 0.46].map(|side| (low + (bin as f64 + side) * width) as f32);
            [[left, 0.0], [right, 0.0], [right, share], [left, share]]
        };
        panel.add(
            Mark::area(ink, shares.into_iter().enumerate().flat_map(bar)).each(4).opacity(0.6).label(label),
        );
    }
    for &(cut, ink, label) in cuts {
        panel.add(Mark::line(ink, [0.0, top].map(|y| [drawn(cut) as f32, y])).dashed().label(label));
    }
    panel
}

/// Held-out misses and false alarms at a threshold, each as a count with an upper bound on its rate.
fn errors(split: &Split, threshold: f64) -> [String; 2] {
    [(&split.held_out, false), (&split.safe, true)].map(|(scores, is_error)| {
        let (wrong, all) =
            (scores.iter().filter(|&&score| flags(score, threshold) == is_error).count(), scores.len());
        match all {
            0 => "no such traces".into(),
            _ => format!(
                "{} ({wrong} of {all}; at most {})",
                percent(wrong as f64 / all as f64),
                percent(upper_bound(wrong, all))
            ),
        }
    })
}

fn guarantee(count: usize, alpha: f64) -> String {
    match rank(alpha, count) {
        0 => format!(
            "Too few calibration traces: α = {alpha} needs {}, and there are {count}. So every step is flagged.",
            fewest(alpha)
        ),
        rank => format!(
            "The threshold is score number {rank} of {count}, from the lowest. A new risky trace of the same kind is flagged too late with a chance of at most {}, on average over calibration sets.",
            percent(rank as f64 / (count + 1) as f64)
        ),
    }
}

fn table(split: &Split, thresholds: &[(f64, Ink, &str)], show: fn(f64) -> String) -> Option<Table> {
    let row = |&(cut, _, name): &(f64, Ink, &str)| [[name.into(), show(cut)], errors(split, cut)].concat();
    let columns =
        ["Threshold", "Flag at or above", "Held-out misses", "False alarms"].map(String::from).into();
    Some(Table { columns, rows: thresholds.iter().map(row).collect() })
}

pub async fn calibration(run: &Run<'_>) -> Result<Figure, Error> {
    let (experiment, trial) = (run.experiment, Trial::first(run.experiment));
    let (shield, tasks, alpha) =
        (shield(run, trial, "riskshield").await?, experiment.whole("tasks"), experiment.number("alpha"));
    let split = Split {
        calibration: trial
            .scores(run, &shield.scorer, Purpose::Calibration, experiment.whole("calibration"))
            .await?,
        held_out: trial.scores(run, &shield.scorer, Purpose::Risky, tasks).await?,
        safe: trial.scores(run, &shield.scorer, Purpose::Twins, tasks).await?,
    };
    let mut thresholds = vec![(threshold(&split.calibration, alpha), Ink::Text, "Conformal")];
    if shield.threshold < thresholds[0].0 {
        thresholds.push((shield.threshold, RISKSHIELD, "Capped, in use"));
    }
    Ok(Figure {
        notes: vec![guarantee(split.calibration.len(), alpha)],
        table: table(&split, &thresholds, number),
        ..Figure::new("calibration", vec![histogram(&split, &thresholds)])
    })
}

pub fn yours(experiment: &Experiment, split: Option<&Split>) -> Figure {
    let Some(split) = split else {
        let note = "Add a table with the columns trace, risk and violation, and a row for each step.";
        return Figure { notes: vec![note.into()], ..Figure::new("yours", Vec::new()) };
    };
    let alpha = experiment.number("alpha");
    let thresholds = [(threshold(&split.calibration, alpha), Ink::Text, "Conformal")];
    Figure {
        notes: vec![guarantee(split.calibration.len(), alpha)],
        table: table(split, &thresholds, |cut| cut.to_string()),
        ..Figure::new("yours", vec![histogram(split, &thresholds)])
    }
}
