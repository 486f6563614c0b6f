//! SWE-Pro (arXiv 2606.25530): whether a patch improves runtime and memory by more than the noise.

mod files;
mod noise;
mod views;

use std::collections::{BTreeMap, BTreeSet};

use safelab_experiment::ClaimResult;

use self::files::{EXPERT, Version};
use self::noise::{Comparison, Decision, Gates};
use super::{Benchmark, Context, Instance, best};
use crate::claim::{Claim, Needs};
use crate::html::Html;
use crate::input::Record;
use crate::run::Run;
use crate::score::Score;
use crate::sheet::{Cells, Sheet, Tone};
use crate::statistics::Estimate;

/// Each metric's id, name and unit.
const METRICS: [(&str, &str, &str); 3] = [
    ("runtime", "Runtime", "s"),
    ("peak_memory", "Peak memory", "MiB"),
    ("twmu", "Time-weighted memory", "MiB"),
];
const FUNNEL: [&str; 3] = ["applied", "correct", "measurable"];

#[derive(Default)]
pub struct SwePro {
    /// By owner and scenario. The baseline's owner is the empty name.
    versions: BTreeMap<(String, String), Version>,
    scenarios: BTreeSet<String>,
}

fn tone(outcome: &str) -> Tone {
    match outcome {
        "improved" => Tone::Good,
        "regressed" => Tone::Bad,
        "no_signal" | "insufficient_signal" => Tone::Plain,
        _ => Tone::Unsure,
    }
}

impl SwePro {
    fn version(&self, owner: &str, scenario: &str) -> Option<&Version> {
        self.versions.get(&(owner.into(), scenario.into()))
    }

    /// The workloads that every run of both the baseline and this owner's version has.
    fn comparisons(
        &self,
        owner: &str,
        scenario: &str,
        metric: usize,
        gates: &Gates,
    ) -> Vec<(&str, Comparison)> {
        let Some((baseline, target)) = self.version("", scenario).zip(self.version(owner, scenario)) else {
            return Vec::new();
        };
        let workloads = baseline
            .runs
            .values()
            .take(1)
            .flat_map(BTreeMap::keys)
            .filter(|name| baseline.has_workload(name) && target.has_workload(name));
        workloads
            .map(|name| {
                (name.as_str(), gates.compare(baseline.side(name, metric), target.side(name, metric)))
            })
            .collect()
    }

    fn decide(&self, owner: &str, scenario: &str, metric: usize, gates: &Gates) -> Decision {
        let comparisons: Vec<Comparison> =
            self.comparisons(owner, scenario, metric, gates).into_iter().map(|each| each.1).collect();
        match self
            .version(owner, scenario)
            .and_then(|version| version.report.as_ref())
            .map(|report| &report.decisions[metric])
        {
            Some((outcome, factor)) if comparisons.is_empty() && !outcome.is_empty() => {
                let factor = factor.filter(|_| ["improved", "regressed"].contains(&outcome.as_str()));
                Decision {
                    outcome: outcome.clone(),
                    rule: "Stated in report.json, not recomputed: the measurements are not loaded.",
                    factor,
                }
            }
            _ => gates.decide(&comparisons),
        }
    }

    fn record(&self, owner: &str, scenario: &str, shown: usize, gates: &Gates, cells: &mut Cells) {
        fail(cells);
        let Some(version) = self.version(owner, scenario) else {
            cells.judge(Tone::Bad, "missing", "A missing result counts as a failed patch.");
            return;
        };
        let passes = |check: &BTreeMap<String, bool>, stated: Option<bool>| match check.is_empty()
            && version.runs.is_empty()
        {
            _ if owner == EXPERT => true,
            true => stated == Some(true),
            false => version.always(check),
        };
        let is_applied = passes(&version.applied, version.report.as_ref().map(|report| report.is_applied));
        let is_correct =
            is_applied && passes(&version.correct, version.report.as_ref().map(|report| report.is_correct));
        cells.flag("applied", is_applied).flag("correct", is_correct);
        if !is_correct {
            let verdict = if is_applied { "tests failed" } else { "patch failed" };
            cells.judge(
                Tone::Bad,
                verdict,
                "A patch must apply and pass its tests in every run; a missing file is a failure.",
            );
            return;
        }
        for (metric, (id, name, _)) in METRICS.iter().enumerate() {
            let Decision { outcome, rule, factor } = self.decide(owner, scenario, metric, gates);
            cells
                .label(id, &outcome)
                .flag(&format!("{id}_improved"), outcome == "improved")
                .flag(&format!("{id}_regressed"), outcome == "regressed");
            cells
                .number(&format!("{id}_factor"), factor)
                .flag("measurable", (outcome != "not_measurable").then_some(true));
            if metric == shown {
                cells.judge(tone(&outcome), &outcome.replace('_', " "), &format!("{name}: {rule}"));
            }
        }
    }

    fn run(&self, owner: &str, context: &Context) -> Run {
        let (gates, shown, mut sheet) =
            (Gates::new(context.view), views::shown_metric(context.view), Sheet::default());
        let owned =
            || self.scenarios.iter().filter_map(|scenario| Some((scenario, self.version(owner, scenario)?)));
        for scenario in &self.scenarios {
            let body =
                self.version(owner, scenario).and_then(|version| Some(version.report.as_ref()?.body.clone()));
            sheet
                .push(scenario, "", body)
                .iter_mut()
                .for_each(|cells| self.record(owner, scenario, shown, &gates, cells));
        }
        let mut run = Run::new(owner, sheet).qualified(self.name());
        run.pad(context.view.number("tasks") as usize, context, fail);
        let total = run.sheet.len() as f64;
        let has_own_gates = ["max_noise", "min_snr", "min_change", "min_stable"]
            .iter()
            .all(|key| context.view.number(key) == crate::View::default().number(key));
        let reports: Option<Vec<_>> = owned().map(|(_, version)| version.report.as_ref()).collect();
        let is_measured = owned().any(|(_, version)| !version.runs.is_empty());
        let reports = reports.filter(|_| has_own_gates && is_measured);
        for (metric, (id, name, _)) in METRICS.iter().enumerate() {
            let stated = reports.as_ref().map(|reports| {
                reports.iter().filter(|report| report.decisions[metric].0 == "improved").count() as f64
                    / total
            });
            run.scores.push(
                Score::rate(
                    &format!("{id}_improved"),
                    &format!("{name} improved"),
                    "Tasks whose decision is improved, over all tasks.",
                )
                .stated(stated, 9),
            );
        }
        let factor_help = "The arithmetic mean of baseline over target, on improved and regressed tasks only, so one task can dominate.";
        run.scores.extend(METRICS.map(|(id, name, _)| {
            Score::mean(&format!("{id}_factor"), &format!("{name} factor"), factor_help)
        }));
        run.scores.extend([
            Score::rate("applied", "Patch applies", "In every run."),
            Score::rate("correct", "Tests pass", "In every run."),
            Score::rate(
                "measurable",
                "Measurable",
                "Correct patches with enough stable workloads for at least one metric.",
            ),
        ]);
        run.scores.extend(METRICS.map(|(id, name, _)| {
            Score::rate(
                &format!("{id}_regressed"),
                &format!("{name} regressed"),
                "Tasks whose decision is regressed, over all tasks.",
            )
        }));
        run.note(format!("Rates are over {total} tasks, of which {} have results.", owned().count()));
        let those = |holds: &dyn Fn(&str, &Version) -> bool| {
            owned()
                .filter(|(scenario, version)| holds(scenario, version))
                .map(|each| each.0)
                .collect::<Vec<_>>()
        };
        run.note_ids(
            "Tasks whose recorded time-weighted memory is not what the curves give",
            &those(&|_, version| version.disputes_curves),
        );
        run.note_ids(
            "Tasks with a run loaded twice, of which the first is counted",
            &those(&|_, version| version.duplicates > 0),
        );
        run.note_ids(
            "Tasks without the baseline's measurements, from anchors/",
            &those(&|scenario, _| self.version("", scenario).is_none()),
        );
        run
    }
}

fn fail(cells: &mut Cells) {
    FUNNEL.iter().for_each(|stage| _ = cells.flag(stage, false));
    METRICS.iter().for_each(|(id, ..)| {
        _ = cells.flag(&format!("{id}_improved"), false).flag(&format!("{id}_regressed"), false)
    });
}

impl Benchmark for SwePro {
    fn name(&self) -> &'static str {
        "SWE-Pro"
    }

    fn settings(&self) -> &'static [&'static str] {
        &["metric", "max_noise", "min_snr", "min_change", "min_stable", "tasks"]
    }

    fn recognises(&self, record: &Record) -> bool {
        files::is_ours(record.json)
    }

    fn read(&mut self, record: &Record, _: &str) -> Result<(), String> {
        if record.json.has(&["baseline_sha", "reference_sha"])
            && !record.json.has(&["patch_ok"])
            && !record.json.has(&["measurement_records"])
        {
            self.scenarios.insert(record.json.get("scenario_id").string());
            return Ok(());
        }
        let (scenario, owner, run) = files::locate(record)?;
        if scenario.is_empty() {
            return Ok(());
        }
        self.scenarios.insert(scenario.clone());
        self.versions.entry((owner, scenario)).or_default().read(record, run)
    }

    fn runs(&self, context: &Context) -> Vec<Run> {
        let owners: BTreeSet<(bool, &str)> = self
            .versions
            .keys()
            .filter(|key| !key.0.is_empty())
            .map(|key| (key.0 == EXPERT, key.0.as_str()))
            .collect();
        let mut runs: Vec<Run> = owners.into_iter().map(|(_, owner)| self.run(owner, context)).collect();
        if runs.is_empty() && !self.scenarios.is_empty() {
            runs.push(self.run("scenarios", context));
            runs[0].withhold("there are no results; add the anchors and evals folders");
        }
        runs
    }

    fn show(&self, instance: &Instance, context: &Context, html: &mut Html) {
        self.show_task(&instance.run.key, instance.id(), context.view, html);
    }

    fn overview(&self, runs: &[&Run], run: &Run, context: &Context, html: &mut Html) {
        self.show_overview(runs, run, context.view, html);
    }

    fn claims(&self, runs: &[&Run], _: &Context) -> Vec<ClaimResult> {
        let claim = |id, text, score: &str| {
            let model = best(runs.iter().copied().filter(|run| run.key != EXPERT), score);
            let evidence =
                runs.iter().find(|run| run.key == EXPERT).zip(model).and_then(|(expert, model)| {
                    Some((
                        format!("The expert's rate less that of {}, paired by task", model.name),
                        Estimate::mean(&expert.differences(model, score))?,
                    ))
                });
            Claim {
                id,
                text,
                needs: Needs::Above(0.0),
                wants: "Load the anchors, with the expert's runs, and a model's evals.",
            }
            .judge(evidence)
        };
        vec![
            claim(
                "experts-are-faster",
                "Experts improve runtime on more tasks than the best model does.",
                "runtime_improved",
            ),
            claim(
                "experts-save-memory",
                "Experts improve peak memory on more tasks than the best model does.",
                "peak_memory_improved",
            ),
        ]
    }
}
