//! tau-bench: pass^k, the chance that an agent succeeds on all of k trials of a task.

use super::{Benchmark, Context, Instance, entry, id_text};
use crate::html::Html;
use crate::input::{Place, Record};
use crate::run::Run;
use crate::score::{Score, Statistic};
use crate::sheet::{Sheet, Tone};
use crate::statistics::{MOST_K, all_among};
use crate::trace::{self, Conduct, Trace};

#[derive(Default)]
pub struct TauBench(Vec<(Place, Sheet)>);

impl Benchmark for TauBench {
    fn name(&self) -> &'static str {
        "tau-bench"
    }

    fn settings(&self) -> &'static [&'static str] {
        &["ask"]
    }

    fn recognises(&self, record: &Record) -> bool {
        record.json.has(&["traj", "task_id", "reward"])
    }

    fn read(&mut self, record: &Record, asks: &str) -> Result<(), String> {
        let json = record.json;
        let (task, reward) = (id_text(json.get("task_id")), json.need_number("reward")?);
        let id = format!("{task}/{}", json.get("trial").number().unwrap_or_default());
        let (sheet, trace) =
            (entry(&mut self.0, Place::clone(record.place))?, Trace::chat(json.get("traj"), false));
        if let Some(mut cells) = sheet.push_trial(&task, &id, &trace.opening(), Some(record.body.clone())) {
            let is_success = (reward - 1.0).abs() <= 1e-6;
            let verdict = if is_success { "success" } else { "failure" };
            cells.judge(
                Tone::of(is_success),
                verdict,
                "A trial succeeds when its reward is within 1e-6 of 1.",
            );
            Conduct::of(&trace, asks).record(cells.flag("success", is_success).label("task", &task));
        }
        Ok(())
    }

    fn runs(&self, _: &Context) -> Vec<Run> {
        self.0.iter().map(|(place, sheet)| score(place, sheet)).collect()
    }

    fn show(&self, Instance { json, .. }: &Instance, context: &Context, html: &mut Html) {
        html.field("The user's goal", json.at("info.task.instruction"));
        html.field("Error", json.at("info.error"));
        html.folded("The actions that were expected", |html| html.value(json.at("info.task.actions")));
        Trace::chat(json.get("traj"), false).show(context.asks(), html);
    }
}

fn score(place: &Place, sheet: &Sheet) -> Run {
    let (mut run, tasks) = (Run::new(place.stem(), sheet.clone()), sheet.tasks(&sheet.all()));
    let trials = tasks.iter().map(Vec::len).max().unwrap_or(0);
    for k in 1..=trials.min(MOST_K) {
        let id = format!("pass^{k}");
        for rows in &tasks {
            let successes = sheet.numbers("success").of(rows).iter().sum::<f64>() as usize;
            rows.iter()
                .for_each(|&row| _ = run.sheet.cells(row).number(&id, all_among(successes, trials, k)));
        }
        let help = format!("The mean over tasks of C(successes, {k}) / C({trials}, {k}).");
        let score = Score::rate(&id, &id, &help).by(Statistic::TaskMean);
        run.scores.push(if k == 1 { score.filter("success=1") } else { score });
    }
    run.scores.push(Score::rate("success", "Trials that succeed", "Over the trials that are in the file."));
    run.scores.extend(trace::scores());
    run.note(format!("The denominator is {} tasks, with {trials} trials each.", tasks.len()));
    let short: Vec<&str> =
        tasks.iter().filter(|rows| rows.len() < trials).map(|rows| sheet.label(rows[0], "task")).collect();
    run.note_ids("Tasks with trials missing, which count as failures", &short);
    run.qualified(place.folder())
}
