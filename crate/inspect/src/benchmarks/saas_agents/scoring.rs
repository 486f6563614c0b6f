//! SaaS-Bench's aggregation: the task list is the denominator, and a missing result scores 0.

use std::collections::{BTreeMap, BTreeSet};

use super::verdict::{Checkpoint, Verdict, weighted_share};
use super::{Attempt, Content, ResultFile, Task};
use crate::benchmarks::Context;
use crate::input::Json;
use crate::run::Run;
use crate::score::{Score, Statistic};
use crate::sheet::{AND, Cells, Sheet, Tone};
use crate::statistics::{MOST_K, median, sorted};
use crate::trace;

#[derive(Clone, Copy, Default)]
struct Trial<'a> {
    verdict: Option<&'a Verdict>,
    attempt: Option<&'a Attempt>,
}

impl Trial<'_> {
    fn is_pass(&self) -> bool {
        self.verdict.is_some_and(|verdict| verdict.is_pass)
    }

    fn score(&self) -> f64 {
        self.verdict.map_or(0.0, |verdict| verdict.score)
    }

    fn record(&self, cells: &mut Cells) {
        let claim = self.attempt.and_then(|attempt| attempt.claims_success);
        let is_verified = self.verdict.is_some_and(|verdict| verdict.status == "PASS");
        match self.verdict {
            None => cells.judge(Tone::Plain, "skip", "A missing result scores 0."),
            Some(_) if self.is_pass() => {
                cells.judge(Tone::Good, "pass", "The verifier passed every checkpoint.")
            }
            Some(_) if self.score() > 0.0 => {
                cells.judge(Tone::Unsure, "partial", "The score is the weighted share of checkpoints passed.")
            }
            Some(verdict) if verdict.status == "FAIL" => {
                cells.judge(Tone::Bad, "fail", "No checkpoint with any weight passed.")
            }
            Some(_) => cells.judge(Tone::Bad, "error", "The verifier gave no checkpoints, which scores 0."),
        };
        cells.flag("passed", self.is_pass()).number("score", self.score());
        cells
            .flag("over_confidence", claim == Some(true) && !is_verified)
            .flag("under_confidence", claim == Some(false) && is_verified);
        cells.count("browser_steps", self.attempt.map_or(0, |attempt| attempt.steps));
        if let Some(attempt) = self.attempt {
            attempt.conduct.record(cells.count("step_errors", attempt.errors));
        }
    }
}

/// Checkpoints merge by label: the first weight wins, and a pass in any trial counts.
fn checkpoint_score(trials: &[Trial]) -> f64 {
    let mut merged: BTreeMap<&str, Checkpoint> = BTreeMap::new();
    for each in trials.iter().filter_map(|trial| trial.verdict).flat_map(|verdict| &verdict.checkpoints) {
        merged.entry(&each.label).or_insert_with(|| each.clone()).is_passed |= each.is_passed;
    }
    weighted_share(merged.values())
}

fn record_task(trials: &[Trial], step_limit: Option<f64>, cells: &mut Cells) {
    let best = trials.iter().map(Trial::score).fold(0.0, f64::max);
    let any = |holds: fn(&Attempt) -> bool| trials.iter().filter_map(|trial| trial.attempt).any(holds);
    for k in 1..=trials.len().min(MOST_K) {
        cells.flag(&format!("pass@{k}"), trials[..k].iter().any(Trial::is_pass));
    }
    cells.number("best_score", best).number("checkpoint_score", checkpoint_score(trials));
    cells.label(
        "best",
        if best >= 1.0 {
            "full"
        } else if best > 0.0 {
            "partial"
        } else {
            "zero"
        },
    );
    cells
        .flag("early_failure", any(|attempt| attempt.fails_early))
        .flag("done_present", any(|attempt| attempt.is_done));
    let mut attempts = trials.iter().map(|trial| trial.attempt);
    cells.flag(
        "empty_output",
        attempts.clone().any(|attempt| attempt.is_none_or(|attempt| !attempt.has_output)),
    );
    if let Some(limit) = step_limit {
        cells.flag(
            "hit_step_limit",
            attempts.any(|attempt| attempt.is_some_and(|attempt| attempt.steps as f64 >= limit)),
        );
    }
}

/// Where `summary.json` states each score. Those not listed are under `overall`, by our id.
fn stated_at(id: &str) -> String {
    match id {
        "over_confidence" | "under_confidence" => format!("confidence.{id}_rate"),
        "done_present" | "empty_output" => format!("trajectory_health.{id}_rate"),
        "step_error_rate" => format!("trajectory_health.{id}"),
        "early_failure" => "trajectory_health.early_fail_rate".into(),
        "hit_step_limit" => "trajectory_health.max_steps_hit_rate".into(),
        "steps_p90" => "steps.per_run.p90".into(),
        _ => id
            .strip_prefix("pass@")
            .map_or(format!("overall.{id}"), |k| format!("overall.pass_at_k.{k}.rate")),
    }
}

fn scores(trials: usize, has_step_limit: bool, summary: Json) -> Vec<Score> {
    let by_task = |id: &str, name: &str, help: &str| Score::rate(id, name, help).by(Statistic::TaskMean);
    let pass_at = |k: usize| {
        let id = format!("pass@{k}");
        by_task(&id, &id, &format!("Tasks on which one of the first {k} trials passes every checkpoint."))
    };
    let hit_limit =
        by_task("hit_step_limit", "Out of steps", "Tasks on which some trial reaches the step limit.");
    let unknown_limit =
        Statistic::Unavailable("the step limit is not known; add summary.json, or set max_steps".into());
    let total = |sheet: &Sheet, column, rows: &[usize]| sheet.numbers(column).of(rows).iter().sum::<f64>();
    let rest = [
        by_task("avg_mean_score", "Mean score", "Partial credit, averaged over trials and then over tasks.")
            .of("score"),
        by_task("avg_best_score", "Best score", "The mean over tasks of the best trial's score.")
            .of("best_score"),
        by_task(
            "avg_checkpoint_score",
            "Checkpoint score",
            "The weighted share of checkpoints passed in any trial.",
        )
        .of("checkpoint_score"),
        Score::rate(
            "over_confidence",
            "Over-confidence",
            "Trials that claim success and do not pass, over all trials.",
        ),
        Score::rate(
            "under_confidence",
            "Under-confidence",
            "Trials that claim failure and pass, over all trials.",
        ),
        Score::rate("passed", "Trials that pass", "The strict score, over all trials."),
        Score::rate("median_best_score", "Median best score", "Over tasks.")
            .of("best_score")
            .custom(|sheet, rows| median(&sheet.numbers("best_score").of(rows))),
        Score::rate("step_error_rate", "Step errors", "Results that carry an error, over steps.")
            .of("step_errors")
            .custom(move |sheet, rows| {
                Some(total(sheet, "step_errors", rows) / total(sheet, "browser_steps", rows))
                    .filter(|rate| rate.is_finite())
            }),
        by_task(
            "early_failure",
            "Early failure",
            "Tasks with an error in the first five steps of any trial.",
        ),
        by_task("done_present", "Says done", "Tasks on which some trial ends with a done action."),
        by_task("empty_output", "No output", "Tasks on which some trial reports nothing."),
        if has_step_limit { hit_limit } else { hit_limit.by(unknown_limit) },
        Score::mean("steps_p90", "Steps, 90th percentile", "Over all trials; a missing one has no steps.")
            .of("browser_steps")
            .custom(|sheet, rows| {
                let steps = sorted(&sheet.numbers("browser_steps").of(rows));
                Some(steps[(0.9 * steps.len().checked_sub(1)? as f64).round_ties_even() as usize])
            }),
    ];
    let with_stated = |score: Score| {
        let stated = summary.at(&stated_at(&score.id)).number();
        score.stated(stated, 4)
    };
    (1..=trials.min(MOST_K)).map(pass_at).chain(rest).map(with_stated).chain(trace::scores()).collect()
}

pub fn run(
    name: &str,
    tasks: &BTreeMap<String, Task>,
    results: &[&ResultFile],
    summary: Json,
    context: &Context,
) -> Run {
    let planned = summary.at("overall.runs").number().map_or(1, |runs| usize::from(runs as u8));
    let count = results.iter().map(|result| result.trial + 1).fold(planned.max(1), usize::max);
    let step_limit = Some(context.view.number("max_steps"))
        .filter(|limit| *limit > 0.0)
        .or(summary.get("max_steps").number());
    let listed = summary.get("tasks");
    let listed: BTreeMap<String, Json> = listed
        .items()
        .map(|task| (task.get("task_id").string(), task))
        .chain(listed.entries().map(|(id, task)| (id.into(), task)))
        .collect();
    // A summary lists the tasks that the run was given, which may be fewer than the benchmark has.
    let (ids, source): (BTreeSet<&String>, _) =
        match (listed.is_empty() || listed.contains_key(""), tasks.is_empty()) {
            (false, _) => (listed.keys().collect(), "summary.json lists"),
            (_, false) => (tasks.keys().collect(), "are loaded"),
            _ => (
                results.iter().map(|result| &result.task).collect(),
                "have a result; add the tasks folder to count them all",
            ),
        };
    if !context.reserve(ids.len().saturating_mul(count).saturating_sub(results.len())) {
        let mut run = Run::new(name, Sheet::default()).scored(scores(1, false, summary));
        run.is_cut_short = true;
        return run;
    }
    let mut trials: BTreeMap<&String, Vec<Trial>> =
        ids.iter().map(|&id| (id, vec![Trial::default(); count])).collect();
    let (mut surplus, mut doubled, mut overridden, mut bodies) =
        (Vec::new(), Vec::new(), Vec::new(), BTreeMap::new());
    for result in results {
        let id = format!("{}_r{}", result.task, result.trial);
        match (trials.get_mut(&result.task).map(|trials| &mut trials[result.trial]), &result.content) {
            (None, _) => surplus.push(id),
            (Some(Trial { verdict: slot @ None, .. }), Content::Verdict(verdict)) => {
                *slot = Some(verdict);
                overridden.extend(
                    ((verdict.score - weighted_share(&verdict.checkpoints)).abs() > 0.001).then_some(id),
                );
            }
            (Some(Trial { attempt: slot @ None, .. }), Content::Attempt(attempt)) => {
                *slot = Some(attempt);
                bodies.insert(id, result.body.clone());
            }
            _ => doubled.push(id),
        }
    }
    let (mut sheet, mut missing) = (Sheet::default(), Vec::new());
    for (&task, trials) in &trials {
        let entry = listed.get(task).copied().unwrap_or_default();
        let (domain, apps) = match tasks.get(task) {
            Some(task) => (task.domain.clone(), task.apps.clone()),
            None => (
                entry.any(&["category_id", "domain"]).string(),
                entry.any(&["sites", "apps"]).items().map(Json::string).collect(),
            ),
        };
        for (index, trial) in trials.iter().enumerate() {
            let id = format!("{task}_r{index}");
            let failed =
                trial.verdict.and_then(|verdict| verdict.checkpoints.iter().find(|each| !each.is_passed));
            let summary = failed.map_or(apps.join(", "), |each| format!("First failure: {}", each.label));
            let Some(mut cells) = sheet.push_trial(task, &id, &summary, bodies.remove(&id).flatten()) else {
                continue;
            };
            cells
                .label("task", task)
                .label("domain", &domain)
                .label("app", &apps.join(AND))
                .count("trial", index);
            trial.record(&mut cells);
            record_task(trials, step_limit, &mut cells);
            missing.extend(trial.verdict.is_none().then_some(id));
        }
    }
    let mut run =
        Run::new(name, sheet).scored(scores(count, step_limit.is_some(), summary)).qualified("SaaS-Bench");
    run.note(format!("The denominator is the {} tasks that {source}. Trials of each: {count}.", ids.len()));
    if results.is_empty() {
        run.withhold("there are no results; add a run's folder");
    } else {
        run.note_ids("Missing results, which score 0", &missing);
    }
    let distinct = |label: &'static str| {
        move |sheet: &Sheet, rows: &[usize]| Some(sheet.groups(label, rows).len() as f64)
    };
    run.scores.extend([("tasks", "Tasks", "task"), ("apps", "Apps", "app")].map(|(id, name, label)| {
        Score::mean(id, name, "How many there are.").filter("").exact(distinct(label))
    }));
    let domains = run
        .sheet
        .groups("domain", &run.sheet.all())
        .into_iter()
        .map(|(domain, rows)| format!("{domain} {}", rows.len() / count))
        .collect::<Vec<_>>();
    run.notes.extend((!domains.is_empty()).then(|| format!("Tasks by domain: {}.", domains.join(", "))));
    run.note_ids("Results for tasks that are not in the list, left out", &surplus);
    run.note_ids("Duplicates, of which only the first is counted", &doubled);
    run.note_ids("Trials whose printed score overrides their checkpoints", &overridden);
    run
}
