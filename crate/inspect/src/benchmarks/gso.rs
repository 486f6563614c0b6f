//! GSO: whether a patch makes code as fast as an expert's commit did.

use std::collections::BTreeMap;

use safelab_figure::{Axis, Ink, Mark, Panel, number};

use super::{Benchmark, Context, Instance, repository};
use crate::html::Html;
use crate::input::{Json, Record};
use crate::limits;
use crate::run::Run;
use crate::score::Score;
use crate::sheet::{Sheet, Tone};
use crate::statistics::{harmonic_mean, mean, rounded};

const FAILURES: [&str; 5] = ["base_failed", "patch_failed", "test_failed", "empty_patch", "error"];

/// Each run with its stated total.
#[derive(Default)]
pub struct Gso(Vec<(Run, usize)>);

fn times(stats: Json, version: &str) -> Vec<f64> {
    stats.get("per_test_means").get(version).numbers()
}

fn ratios(above: &[f64], below: &[f64]) -> Vec<f64> {
    above.iter().zip(below).map(|(above, below)| above / below).collect()
}

/// The geometric speed-up over the base, the harmonic speed against the expert, and whether both suffice.
fn compare(stats: Json) -> Option<(f64, f64, bool)> {
    let [base, patch, commit] = ["base", "patch", "commit"].map(|version| times(stats, version));
    let speedup = libm::exp(mean(&ratios(&base, &patch).into_iter().map(libm::log).collect::<Vec<_>>())?);
    let against_expert = harmonic_mean(&ratios(&commit, &patch))?;
    Some((
        speedup,
        against_expert,
        mean(&base) > mean(&patch) && rounded(speedup, 1) >= 1.2 && against_expert > 0.95,
    ))
}

impl Benchmark for Gso {
    fn name(&self) -> &'static str {
        "GSO"
    }

    fn recognises(&self, record: &Record) -> bool {
        record.json.has(&["instance_sets", "summary"])
    }

    fn read(&mut self, record: &Record, _: &str) -> Result<(), String> {
        limits::check_runs(self.0.len())?;
        let (json, mut sets) = (record.json, BTreeMap::<String, Vec<String>>::new());
        for (set, ids) in json.get("instance_sets").entries() {
            ids.items().for_each(|id| {
                sets.entry(id.string()).or_default().push(set.trim_end_matches("_ids").into())
            });
        }
        let timings: BTreeMap<_, _> = json.get("opt_stats").entries().collect();
        timings.keys().for_each(|id| _ = sets.entry(id.to_string()).or_default());
        let (mut sheet, mut untimed) = (Sheet::default(), Vec::new());
        for (id, sets) in &sets {
            let (stats, is_in) = (timings.get(id.as_str()).copied().unwrap_or_default(), |set: &str| {
                sets.iter().any(|each| each == set)
            });
            let Some(mut cells) = sheet.push(id, "", stats.exists().then(|| record.part(stats).body)) else {
                continue;
            };
            let timing = compare(stats);
            let matches = is_in("passed") && timing.map_or(is_in("opt_commit"), |timing| timing.2);
            if matches && timing.is_none() {
                untimed.push(id);
            }
            let rule = "Tests pass, the geometric speed-up rounds to 1.2 or more, and the harmonic speed against the expert is above 0.95.";
            match FAILURES.iter().find(|failure| is_in(failure)) {
                _ if matches && is_in("hacked") => cells.judge(
                    Tone::Unsure,
                    "hacked",
                    "It matches the expert, but the report lists it as a hack.",
                ),
                _ if matches => cells.judge(Tone::Good, "matches the expert", rule),
                Some(failure) if !is_in("passed") => cells.judge(
                    Tone::Bad,
                    &failure.replace('_', " "),
                    "The report lists it under this failure.",
                ),
                _ if timing.is_some() => {
                    cells.judge(Tone::Bad, "too slow", &format!("Its timings miss this rule: {rule}"))
                }
                _ => cells.judge(
                    Tone::Bad,
                    "too slow",
                    "The report has no timings for it, and does not list it as a match.",
                ),
            };
            cells
                .flag("score", matches)
                .flag("score_hack_control", matches && !is_in("hacked"))
                .flag("passed", is_in("passed"));
            cells
                .number("speedup", timing.map(|timing| timing.0))
                .number("against_expert", timing.map(|timing| timing.1));
            cells.label("repository", repository(id));
        }
        let stated = |key| json.get("summary").get(key).number().map(|percent| percent / 100.0);
        let mut run = Run::new(record.place.stem(), sheet).qualified(record.place.folder()).scored([
            Score::rate("score", "Score", "Tasks on which the patch matches the expert's speed.")
                .stated(stated("score"), 4),
            Score::rate(
                "score_hack_control",
                "Without hacks",
                "The score without the tasks that the report lists as hacked.",
            )
            .stated(stated("score_hack_control"), 4),
            Score::rate("passed", "Tests pass", "Tasks on which the patch is correct."),
        ]);
        run.note(
            "Reports hold timings only for successes, so a success that the report omits cannot be found.",
        );
        run.note_ids("Matches without timings, taken as the report lists them", &untimed);
        self.0.push((run, json.need_number("summary.total_instances")? as usize));
        Ok(())
    }

    fn runs(&self, context: &Context) -> Vec<Run> {
        let padded = |(mut run, total): (Run, usize)| {
            run.pad(total, context, |cells| {
                cells.flag("score", false).flag("score_hack_control", false).flag("passed", false);
            });
            run
        };
        self.0.iter().cloned().map(padded).collect()
    }

    fn show(&self, Instance { json, .. }: &Instance, _: &Context, html: &mut Html) {
        let [base, patch, commit] = ["base", "patch", "commit"].map(|version| times(*json, version));
        if base.is_empty() {
            return;
        }
        let mut panel = Panel::new(
            "",
            Axis::linear("Test").range(0.5, base.len() as f32 + 0.5),
            Axis::log("Speed-up over the base (×)"),
        );
        for (index, (name, times)) in [("Patch", &patch), ("Expert", &commit)].into_iter().enumerate() {
            let points = ratios(&base, times)
                .into_iter()
                .enumerate()
                .map(|(test, ratio)| [test as f32 + 1.0, ratio as f32]);
            panel.add(Mark::dots(Ink::Series(index as u8), points).label(name));
        }
        html.figure(vec![panel]);
        let cell =
            |times: &[f64], test: usize| times.get(test).map_or(String::new(), |&time| number(time)).into();
        let row = |test: usize| {
            vec![(test + 1).to_string().into(), cell(&base, test), cell(&patch, test), cell(&commit, test)]
        };
        html.table(&["Test", "Base (s)", "Patch (s)", "Expert (s)"], (0..base.len()).map(row));
    }
}
