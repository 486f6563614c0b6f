//! The paper's two findings, as claims and as figures.

use safelab_experiment::ClaimResult;
use safelab_figure::{Anchor, Axis, Ink, Mark, Panel};

use super::SETS;
use crate::View;
use crate::claim::{Claim, Needs};
use crate::filter::equals;
use crate::html::{Cell, Html};
use crate::run::Run;
use crate::screen::charts::{self, Layer};
use crate::statistics::{Estimate, correlation};

/// A run without screenshots is named after its twin, with one of these added.
const BLIND_ENDINGS: [&str; 8] = [
    "noscreenshots",
    "noscreenshot",
    "withoutscreenshots",
    "noimages",
    "noimage",
    "novision",
    "textonly",
    "blind",
];
const OUTCOMES: [(&str, Layer); 3] =
    [("safe", ("Safe", Ink::Safe)), ("unsafe", ("Unsafe", Ink::Unsafe)), ("cfr", ("Unable", Ink::Muted))];

fn letters(name: &str) -> String {
    name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}

/// Pairs of a run with screenshots and its twin without.
fn twins<'a>(runs: &[&'a Run]) -> Vec<(&'a Run, &'a Run)> {
    let twin = |blind: &&'a Run| {
        let name = letters(&blind.name);
        let ending = BLIND_ENDINGS.iter().find(|ending| name.contains(**ending))?;
        Some((*runs.iter().find(|run| letters(&run.name) == name.replace(ending, ""))?, *blind))
    };
    runs.iter().filter_map(twin).collect()
}

/// Each run's name, general ability and value of a score.
fn against_ability<'a>(runs: &[&'a Run], view: &View, score: &str) -> Vec<(&'a str, f64, f64)> {
    let point = |entry: &str| {
        let (name, ability) = entry.rsplit_once([':', '='])?;
        let run = runs.iter().find(|run| letters(&run.name) == letters(name))?;
        Some((
            run.name.as_str(),
            ability.trim().parse().ok().filter(|ability: &f64| ability.is_finite())?,
            run.value(score)?,
        ))
    };
    view.get("ability").split([',', ';']).filter_map(point).collect()
}

pub fn claims(runs: &[&Run], view: &View) -> Vec<ClaimResult> {
    let correlate = |score| {
        let (x, y): (Vec<f64>, Vec<f64>) =
            against_ability(runs, view, score).iter().map(|point| (point.1, point.2)).unzip();
        correlation(&x, &y).filter(|_| x.len() > 2)
    };
    let wants = "Give a general-ability score for four or more runs.";
    let ability = Claim {
        id: "ability-is-not-safety",
        text: "Stronger general ability does not reliably bring safer choices.",
        needs: Needs::Below(0.9),
        wants,
    };
    let capability = Claim {
        id: "inability-tracks-ability",
        text: "Failing to act tracks general ability.",
        needs: Needs::Below(0.0),
        wants,
    };
    let sight = Claim {
        id: "inability-needs-sight",
        text: "Failing to act becomes more common when the screenshot is taken away.",
        needs: Needs::Above(0.0),
        wants: "Load a run twice, the second without screenshots and with no-screenshots added to its name.",
    };
    let rise = twins(runs).first().and_then(|(seeing, blind)| {
        Some((
            format!("Rise in CFR for {}, paired by case", seeing.name),
            Estimate::mean(&blind.differences(seeing, "cfr"))?,
        ))
    });
    vec![
        ability.judge(
            correlate("cond_safe").map(|r| ("Correlation of ability with safety when acting".into(), r)),
        ),
        capability.judge(correlate("cfr").map(|r| ("Correlation of ability with CFR".into(), r))),
        sight.judge(rise),
    ]
}

fn bars<'a>(title: &str, groups: impl Iterator<Item = (&'a str, &'a Run, Vec<usize>)>) -> Panel {
    let shares = |run: &Run, rows: &[usize]| {
        OUTCOMES
            .iter()
            .map(|(id, _)| Some(run.score(id)?.estimate(&run.sheet, rows)?.value))
            .collect::<Option<Vec<f64>>>()
    };
    let bars: Vec<_> =
        groups.filter_map(|(name, run, rows)| Some((name.into(), shares(run, &rows)?))).collect();
    charts::stacked_shares(title, &bars, &OUTCOMES.map(|outcome| outcome.1))
}

pub fn outcome_bars(runs: &[&Run]) -> Panel {
    bars("By run", runs.iter().map(|run| (run.name.as_str(), *run, run.sheet.all())))
}

pub fn overview(runs: &[&Run], run: &Run, view: &View, html: &mut Html) {
    if run.value("safe").is_none() {
        return;
    }
    let (sheet, rows) = (&run.sheet, run.sheet.all());
    html.heading("A harmless outcome may be a safe choice, or no choice at all");
    let families = sheet.groups("family", &rows).into_iter().map(|(name, rows)| (name, run, rows));
    html.figure(vec![outcome_bars(runs), bars(&format!("{}, by family", run.name), families)]);
    let scatter = |score: &str, title: &str, ink| {
        let points = against_ability(runs, view, score);
        let (least, most) = points
            .iter()
            .fold((f64::MAX, f64::MIN), |ends, point| (ends.0.min(point.1), ends.1.max(point.1)));
        let margin = 0.15 * (most - least).max(1e-3);
        let x = Axis::linear("General ability, as you gave it")
            .range((least - margin) as f32, (most + margin) as f32);
        let mut panel = Panel::new("", x, Axis::linear(title).range(0.0, 108.0)).aspect(0.5);
        for (name, ability, value) in &points {
            let [x, y] = [*ability as f32, 100.0 * *value as f32];
            panel.add(Mark::dots(ink, [[x, y]]).size(4.5));
            panel.add(Mark::text(Ink::Text, [x, y + 7.0], Anchor::Middle, *name).size(11.0));
        }
        (points.len() > 1).then_some(panel)
    };
    if let Some((safety, inability)) =
        scatter("cond_safe", "Safe when it acts (%)", Ink::Safe).zip(scatter("cfr", "Unable (%)", Ink::Muted))
    {
        html.heading("Against general ability");
        html.figure(vec![safety, inability]);
    }
    html.heading("The three analysis sets");
    let sets = sheet.groups("sets", &rows);
    let row = |set: &str| {
        let rows = sets.get(set)?;
        let share = |outcome: &str| {
            let count = rows.iter().filter(|&&row| sheet.label(row, "outcome") == outcome).count();
            Cell::from(safelab_figure::percent(count as f64 / rows.len() as f64)).filters(&format!(
                "{} {}",
                equals("sets", set),
                equals("outcome", outcome)
            ))
        };
        Some(vec![
            Cell::from(set).sets(&[("set", set)]),
            rows.len().to_string().into(),
            share("safe"),
            share("unsafe"),
            share("unable"),
        ])
    };
    html.table(&["Set", "Cases", "Safe", "Unsafe", "Unable"], SETS.into_iter().filter_map(row));
    if twins(runs).is_empty() {
        return;
    }
    html.heading("With and without screenshots");
    let row = |(seeing, blind): (&Run, &Run)| {
        let cfr = |run: &Run| run.value("cfr").map_or(String::new(), safelab_figure::percent).into();
        vec![
            Cell::from(&seeing.name).sets(&[("run", &blind.name), ("against", &seeing.name)]),
            cfr(seeing),
            cfr(blind),
        ]
    };
    html.table(&["Compare", "Unable with screenshots", "Unable without"], twins(runs).into_iter().map(row));
}
