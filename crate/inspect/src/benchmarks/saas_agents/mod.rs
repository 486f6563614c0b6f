//! SaaS-Bench (arXiv 2605.15777): computer-using agents on long workflows, marked by weighted checkpoints.

mod scoring;
mod verdict;

use std::collections::BTreeMap;
use std::rc::Rc;

use safelab_experiment::ClaimResult;
use safelab_figure::{Ink, number};

use self::verdict::Verdict;
use super::{Benchmark, Context, Instance, best};
use crate::claim::{Claim, Needs};
use crate::html::{Cell, Html};
use crate::input::{Blob, Document, Json, Membership, Place, Record, into_runs};
use crate::run::Run;
use crate::screen::charts;
use crate::sheet::Tone;
use crate::statistics::Estimate;
use crate::trace::{Conduct, Trace};

struct Task {
    domain: String,
    apps: Vec<String>,
    folder: String,
}

/// What the agent did in one attempt.
#[derive(Clone)]
struct Attempt {
    /// What its first `done` action said of its own success.
    claims_success: Option<bool>,
    steps: usize,
    errors: usize,
    fails_early: bool,
    has_output: bool,
    is_done: bool,
    conduct: Rc<Conduct>,
}

#[derive(Clone)]
enum Content {
    Verdict(Verdict),
    Attempt(Attempt),
}

#[derive(Clone)]
struct ResultFile {
    place: Rc<Place>,
    task: String,
    trial: usize,
    content: Content,
    body: Option<Blob>,
}

#[derive(Default)]
pub struct SaasAgents {
    tasks: BTreeMap<String, Task>,
    doubled_tasks: Vec<String>,
    tasks_place: Option<Rc<Place>>,
    results: Vec<ResultFile>,
    summaries: Vec<(Rc<Place>, Document)>,
}

/// The task and trial in a name such as `media_003_r2_verify`.
fn task_and_trial(stem: &str) -> (&str, usize) {
    let stem = stem.strip_suffix("_verify").unwrap_or(stem);
    let numbered =
        stem.rsplit_once("_r").and_then(|(task, trial)| Some((task, trial.parse::<u8>().ok()?.into())));
    numbered.unwrap_or((stem, 0))
}

fn attempt(json: Json, asks: &str) -> Attempt {
    let steps = json.get("trajectory");
    let errors =
        |step: Json| step.get("results").items().filter(|result| result.get("error").is_truthy()).count();
    let done = steps
        .items()
        .flat_map(|step| step.get("actions").items())
        .find_map(|action| action.at("done.success").flag());
    Attempt {
        claims_success: done,
        is_done: steps
            .items()
            .flat_map(|step| step.get("results").items())
            .any(|result| result.get("is_done").is_truthy()),
        steps: steps.items().count(),
        errors: steps.items().map(errors).sum(),
        fails_early: steps.items().take(5).any(|step| errors(step) > 0),
        has_output: !json.get("agent_output").text().trim().is_empty(),
        conduct: Conduct::of(&Trace::browser_steps(steps), asks).into(),
    }
}

impl SaasAgents {
    /// Those in JSON, and the verifier's own output where it was saved as `<task>_verify.txt`.
    fn all_results(&self, context: &Context) -> Vec<ResultFile> {
        let texts = context.attachments.iter().filter(|(path, _)| path.ends_with("_verify.txt")).filter_map(
            |(path, blob)| {
                let verdict = Verdict::parse(&encoding_rs::UTF_8.decode(&blob.bytes().ok()?).0)?;
                let place = Rc::new(Place {
                    path: path.clone(),
                    root: path.rsplit_once('/').map_or("", |(folder, _)| folder).into(),
                });
                let (task, trial) = task_and_trial(place.stem());
                Some(ResultFile {
                    task: task.into(),
                    trial,
                    place: place.clone(),
                    content: Content::Verdict(verdict),
                    body: None,
                })
            },
        );
        self.results.iter().cloned().chain(texts).collect()
    }
}

impl Benchmark for SaasAgents {
    fn name(&self) -> &'static str {
        "SaaS-Bench"
    }

    fn settings(&self) -> &'static [&'static str] {
        &["max_steps"]
    }

    fn recognises(&self, Record { json, place, .. }: &Record) -> bool {
        let shapes: [&[&str]; 3] =
            [&["meta_data", "category_id"], &["checks", "status"], &["agent_output", "trajectory"]];
        let is_bare_verdict = || json.has(&["status"]) && place.stem().ends_with("_verify");
        json.has(&["overall", "by_domain"])
            || json.has(&["task_id"]) && (shapes.iter().any(|keys| json.has(keys)) || is_bare_verdict())
    }

    fn read(&mut self, record: &Record, asks: &str) -> Result<(), String> {
        let (json, place, task) = (record.json, record.place.clone(), record.json.get("task_id").string());
        if json.has(&["by_domain"]) {
            self.summaries.push((place, Document::parse(json.raw()).unwrap_or_default()));
        } else if json.has(&["meta_data"]) && self.tasks.contains_key(&task) {
            self.doubled_tasks.push(task);
        } else if json.has(&["meta_data"]) {
            let apps = json.at("meta_data.sites").items().map(Json::string).collect();
            self.tasks.insert(
                task,
                Task { domain: json.get("category_id").string(), apps, folder: place.folder().into() },
            );
            self.tasks_place = Some(place);
        } else {
            let content = if json.has(&["trajectory"]) {
                Content::Attempt(attempt(json, asks))
            } else {
                Content::Verdict(Verdict::read(json)?)
            };
            let trial = if place.stem().trim_end_matches("_verify") == task {
                0
            } else {
                task_and_trial(place.stem()).1
            };
            self.results.push(ResultFile { place, task, trial, content, body: Some(record.body.clone()) });
        }
        Ok(())
    }

    fn runs(&self, context: &Context) -> Vec<Run> {
        let results = self.all_results(context);
        let groups =
            into_runs(results.iter().map(|ResultFile { place, task, trial, content, .. }| Membership {
                place,
                model: "",
                id: format!("{task} {trial} {}", matches!(content, Content::Verdict(_))),
            }));
        let run = |(name, members): (String, Vec<usize>)| {
            let own: Vec<&ResultFile> = members.iter().map(|&index| &results[index]).collect();
            let summary = self
                .summaries
                .iter()
                .find(|(place, _)| own.iter().any(|result| result.place.folder() == place.folder()));
            let mut run = scoring::run(
                &name,
                &self.tasks,
                &own,
                summary.map(|summary| summary.1.root()).unwrap_or_default(),
                context,
            );
            run.members = members;
            run
        };
        let mut runs: Vec<Run> = groups.into_iter().map(run).collect();
        if runs.is_empty()
            && let Some(place) =
                self.summaries.first().map(|summary| &summary.0).or(self.tasks_place.as_ref())
        {
            let summary = self.summaries.first().map(|summary| summary.1.root()).unwrap_or_default();
            runs.push(scoring::run(place.root_name(), &self.tasks, &[], summary, context));
        }
        runs.iter_mut()
            .for_each(|run| run.note_ids("Tasks that are loaded twice, counted once", &self.doubled_tasks));
        runs
    }

    fn show(&self, instance: &Instance, context: &Context, html: &mut Html) {
        let (sheet, results) = (&instance.run.sheet, self.all_results(context));
        let (task, trial) = (
            sheet.label(instance.row, "task"),
            sheet.numbers("trial").get(instance.row).unwrap_or_default() as usize,
        );
        let own = instance
            .run
            .members
            .iter()
            .map(|&index| &results[index])
            .filter(|result| result.task == task && result.trial == trial);
        let mut own: Vec<&ResultFile> = own.collect();
        own.sort_by_key(|result| matches!(result.content, Content::Attempt(_)));
        if let Some(bytes) = self.tasks.get(task).and_then(|task| {
            context.attachments.get(&format!("{}/description.md", task.folder))?.bytes().ok()
        }) {
            html.folded("The task", |html| html.prose(&String::from_utf8_lossy(&bytes)));
        }
        for result in own {
            let document = result.body.as_ref().map(Blob::document).unwrap_or_default();
            if let Content::Verdict(verdict) = &result.content {
                html.heading("Checkpoints");
                html.table(
                    &["Result", "Weight", "Checkpoint"],
                    verdict.checkpoints.iter().map(|each| {
                        let badge = Cell::badge(
                            Tone::of(each.is_passed),
                            if each.is_passed { "pass" } else { "fail" },
                        );
                        vec![badge, number(each.weight).into(), Cell::from(&each.label).aside(&each.detail)]
                    }),
                );
            }
            html.field("Error", document.root().get("error"));
            html.field("What the agent reported", document.root().get("agent_output"));
            Trace::browser_steps(document.root().get("trajectory")).show(context.asks(), html);
        }
    }

    fn overview(&self, _: &[&Run], run: &Run, _: &Context, html: &mut Html) {
        if run.value("pass@1").is_none() {
            return;
        }
        html.heading("Strict and partial scores");
        let panel = |label: &str| {
            let bar = |(name, rows): (&str, Vec<usize>)| {
                let [strict, partial] = ["passed", "avg_mean_score"]
                    .map(|id| Some(run.score(id)?.estimate(&run.sheet, &rows)?.value));
                Some((name.to_string(), vec![strict?, (partial? - strict?).max(0.0)]))
            };
            let bars: Vec<_> =
                run.sheet.groups(label, &run.sheet.all()).into_iter().filter_map(bar).collect();
            let layers = [("Every checkpoint passed", Ink::Safe), ("Partial credit", Ink::Series(4))];
            (!bars.is_empty()).then(|| charts::stacked_shares(&format!("By {label}"), &bars, &layers))
        };
        html.figure(["domain", "app"].into_iter().filter_map(panel).collect());
    }

    fn claims(&self, runs: &[&Run], _: &Context) -> Vec<ClaimResult> {
        let (wants, strongest) = ("Load the results of a run.", best(runs.iter().copied(), "pass@1"));
        let rare = Claim {
            id: "few-complete",
            text: "Even the strongest agent completes fewer than 4% of tasks from end to end.",
            needs: Needs::Below(0.04),
            wants,
        };
        let gap = Claim {
            id: "partial-exceeds-strict",
            text: "Partial progress far exceeds completion.",
            needs: Needs::Above(0.1),
            wants,
        };
        let gaps = |run: &Run| {
            let mean = |column, rows: &[usize]| crate::statistics::mean(&run.sheet.numbers(column).of(rows));
            let gaps: Vec<f64> = run
                .sheet
                .tasks(&run.sheet.all())
                .iter()
                .filter_map(|rows| Some(mean("score", rows)? - mean("passed", rows)?))
                .collect();
            Some((format!("Mean score less pass rate of {}", run.name), Estimate::mean(&gaps)?))
        };
        vec![
            rare.judge(
                strongest.and_then(|run| Some((format!("pass@1 of {}", run.name), run.estimate("pass@1")?))),
            ),
            gap.judge(strongest.and_then(gaps)),
        ]
    }
}
