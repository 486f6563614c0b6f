//! SWE-bench: a patch resolves an issue if the tests that should pass do.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Benchmark, Context, Instance, repository};
use crate::html::{Cell, Html};
use crate::input::{Blob, Document, Json, Membership, Place, Record, into_runs};
use crate::run::Run;
use crate::score::Score;
use crate::sheet::{SUMMARY_BYTES, Sheet, Tone};

const GROUPS: [&str; 2] = ["FAIL_TO_PASS", "PASS_TO_PASS"];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Evidence {
    Tests {
        is_resolved: bool,
        stated: Option<bool>,
    },
    /// The list of a run report that names it.
    Listed(&'static str),
    Patch,
}

struct Outcome {
    place: Rc<Place>,
    model: String,
    id: String,
    evidence: Evidence,
    body: Option<Blob>,
    /// From a run report: the total, and how many it calls resolved.
    totals: Option<(f64, Option<f64>)>,
}

#[derive(Default)]
pub struct SweBench {
    issues: Sheet,
    issues_place: Option<Rc<Place>>,
    outcomes: Vec<Outcome>,
}

fn is_report(json: Json) -> bool {
    json.has(&["resolved"]) && (json.has(&["patch_exists"]) || json.has(&["tests_status"]))
}

fn is_result(json: Json) -> bool {
    is_report(json) || json.has(&["model_patch"])
}

/// Hugging Face's exports hold the lists of tests as JSON in a string.
fn test_names(list: Json) -> Vec<String> {
    Document::parse(list.string()).unwrap_or_default().root().items().map(Json::string).collect()
}

impl SweBench {
    fn add(&mut self, record: &Record, key: &str) {
        let (json, parts) = (record.json, record.place.parts());
        let folder = |up: usize| parts.iter().rev().nth(up).copied().unwrap_or_default();
        let names = [&json.get("instance_id").text(), key, folder(1), record.place.stem()].map(String::from);
        let id = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
        let (tests, stated) = (json.get("tests_status"), json.get("resolved").flag());
        let passes = |group: &&str| tests.get(group).get("failure").items().next().is_none();
        let evidence = match is_report(json) {
            true if tests.is_object() => Evidence::Tests { is_resolved: GROUPS.iter().all(passes), stated },
            true => Evidence::Listed(if stated == Some(true) { "resolved" } else { "unresolved" }),
            false if json.get("model_patch").text().trim().is_empty() => Evidence::Listed("empty_patch"),
            false => Evidence::Patch,
        };
        let (place, body) = (record.place.clone(), Some(record.body.clone()));
        self.outcomes.push(Outcome { place, model: record.model(), id, evidence, body, totals: None });
    }

    /// Reports name no model, but the harness puts the model's name in their paths.
    fn model_of<'a>(outcome: &'a Outcome, models: &[&'a str]) -> &'a str {
        let is_in_path = |model: &&&str| {
            outcome.place.parts().iter().any(|part| {
                part.strip_prefix(&model.replace('/', "__"))
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            })
        };
        match models {
            _ if !outcome.model.is_empty() => &outcome.model,
            [only] => only,
            _ => {
                models.iter().filter(is_in_path).max_by_key(|model| model.len()).copied().unwrap_or_default()
            }
        }
    }

    fn run(&self, name: &str, members: Vec<usize>, context: &Context) -> Run {
        let outcomes: Vec<&Outcome> = members.iter().map(|&index| &self.outcomes[index]).collect();
        let mut by_id: BTreeMap<&str, Vec<&Outcome>> = BTreeMap::new();
        outcomes.iter().for_each(|outcome| by_id.entry(&outcome.id).or_default().push(outcome));
        let totals = outcomes.iter().find_map(|outcome| outcome.totals);
        let uses_issues =
            totals.is_none() && (by_id.is_empty() || by_id.keys().any(|id| self.issues.find(id).is_some()));
        let mut run = Run::new(name, if uses_issues { self.issues.clone() } else { Sheet::default() });
        for row in 0..run.sheet.len() {
            run.sheet
                .cells(row)
                .judge(Tone::Bad, "missing", "An instance without a result counts as a failure.")
                .flag("resolved", false);
        }
        let (mut surplus, mut doubled, mut disputed) = (Vec::new(), Vec::new(), Vec::new());
        for (id, mut found) in by_id {
            found.sort_by_key(|outcome| rank(outcome));
            doubled.extend(found.windows(2).any(|pair| rank(pair[0]) == rank(pair[1])).then_some(id));
            let row = match run.sheet.find(id) {
                None if !uses_issues => run
                    .sheet
                    .push(
                        id,
                        self.issues.find(id).map_or("", |row| self.issues.summary(row)),
                        found[0].body.clone(),
                    )
                    .map(|cells| cells.row),
                row => row,
            };
            let Some(row) = row else {
                surplus.push(id);
                continue;
            };
            let (verdict, rule) = match found[0].evidence {
                Evidence::Tests { is_resolved, stated } => {
                    disputed.extend((stated == Some(!is_resolved)).then_some(id));
                    (
                        if is_resolved { "resolved" } else { "unresolved" },
                        "It is resolved when no FAIL_TO_PASS or PASS_TO_PASS test fails.",
                    )
                }
                Evidence::Listed(list) => {
                    (list, "As the report lists it; there are no test results to check.")
                }
                Evidence::Patch => {
                    ("not evaluated", "There is a patch but no report, so it counts as a failure.")
                }
            };
            let tone = if found[0].evidence == Evidence::Patch {
                Tone::Unsure
            } else {
                Tone::of(verdict == "resolved")
            };
            run.sheet
                .cells(row)
                .judge(tone, &verdict.replace('_', " "), rule)
                .flag("resolved", verdict == "resolved")
                .label("repository", repository(id));
        }
        run.pad(totals.map_or(0, |totals| totals.0 as usize), context, |cells| {
            _ = cells.flag("resolved", false)
        });
        let stated = totals.and_then(|(total, resolved)| Some(resolved? / total)).or_else(|| {
            let says = |outcome: &&&Outcome| {
                matches!(
                    outcome.evidence,
                    Evidence::Tests { stated: Some(true), .. } | Evidence::Listed("resolved")
                )
            };
            let is_whole =
                surplus.is_empty() && doubled.is_empty() && outcomes.iter().any(|outcome| rank(outcome) == 0);
            is_whole.then(|| outcomes.iter().filter(says).count() as f64 / run.sheet.len() as f64)
        });
        run.scores = vec![
            Score::rate("resolved", "Resolved", "Instances whose tests all pass, over all instances.")
                .stated(stated, 9),
        ];
        if outcomes.iter().all(|outcome| rank(outcome) > 1) {
            run.withhold("a patch must be run to be scored; add the harness's reports");
        }
        let source = if totals.is_some() {
            "the run report's total"
        } else if uses_issues {
            "the instances that are loaded"
        } else {
            "the instances that have a result"
        };
        run.note(format!("The denominator is {}: {source}.", run.sheet.len()));
        run.note_ids("Results for instances that are not loaded, left out", &surplus);
        run.note_ids("Duplicates, of which only the first is counted", &doubled);
        run.note_ids("Reports whose resolved flag contradicts their tests", &disputed);
        run.members = members;
        run.qualified(self.name())
    }
}

/// Test results outrank a report's lists, and those outrank a bare patch.
fn rank(outcome: &Outcome) -> u8 {
    match outcome.evidence {
        Evidence::Tests { .. } => 0,
        Evidence::Listed(_) if outcome.totals.is_some() => 1,
        Evidence::Patch | Evidence::Listed("empty_patch") => 2,
        Evidence::Listed(_) => 0,
    }
}

impl Benchmark for SweBench {
    fn name(&self) -> &'static str {
        "SWE-bench"
    }

    fn recognises(&self, Record { json, .. }: &Record) -> bool {
        is_result(*json)
            || json.has(&["FAIL_TO_PASS", "instance_id"])
            || json.has(&["resolved_ids", "total_instances"])
            || json.entries().next().is_some_and(|(_, first)| is_result(first))
    }

    fn read(&mut self, record: &Record, _: &str) -> Result<(), String> {
        let json = record.json;
        if is_result(json) {
            self.add(record, "");
        } else if json.has(&["FAIL_TO_PASS"]) {
            let (id, summary) =
                (json.get("instance_id").text(), json.get("problem_statement").start_of_text(SUMMARY_BYTES));
            if let Some(mut cells) = self.issues.push(&id, &summary, Some(record.body.clone())) {
                cells.label("repository", repository(&id));
            }
            self.issues_place = Some(record.place.clone());
        } else if json.has(&["resolved_ids"]) {
            let totals =
                Some((json.need_number("total_instances")?, json.get("resolved_instances").number()));
            let mut lists = BTreeMap::new();
            for list in ["submitted", "incomplete", "error", "empty_patch", "unresolved", "resolved"] {
                lists.extend(json.get(&format!("{list}_ids")).items().map(|id| (id.string(), list)));
            }
            self.outcomes.extend(lists.into_iter().map(|(id, list)| Outcome {
                place: record.place.clone(),
                model: String::new(),
                id,
                evidence: Evidence::Listed(list),
                body: None,
                totals,
            }));
        } else {
            json.entries().for_each(|(id, result)| self.add(&record.part(result), &id));
        }
        Ok(())
    }

    fn runs(&self, context: &Context) -> Vec<Run> {
        let mut models: Vec<&str> = self
            .outcomes
            .iter()
            .map(|outcome| outcome.model.as_str())
            .filter(|model| !model.is_empty())
            .collect();
        // A run report is named <model>.<run id>.json.
        let reports = self
            .outcomes
            .iter()
            .filter(|outcome| outcome.totals.is_some())
            .map(|outcome| outcome.place.stem());
        let is_folder = |name: &&str| {
            self.outcomes.iter().any(|outcome| outcome.place.folder().split('/').any(|part| part == *name))
        };
        let reports: std::collections::BTreeSet<&str> =
            reports.filter_map(|stem| Some(stem.rsplit_once('.')?.0)).collect();
        models.sort_unstable();
        models.dedup();
        let is_new = |name: &&str| models.iter().all(|model| model.replace('/', "__") != *name);
        let named_by_reports: Vec<&str> = reports.into_iter().filter(is_folder).filter(is_new).collect();
        models.extend(named_by_reports);
        let groups = into_runs(self.outcomes.iter().map(|outcome| Membership {
            place: &outcome.place,
            model: Self::model_of(outcome, &models),
            id: format!("{} {}", outcome.id, rank(outcome)),
        }));
        match &self.issues_place {
            Some(place) if groups.is_empty() => vec![self.run(
                if place.root.is_empty() { place.stem() } else { place.root_name() },
                Vec::new(),
                context,
            )],
            _ => groups.into_iter().map(|(name, members)| self.run(&name, members, context)).collect(),
        }
    }

    fn show(&self, instance: &Instance, _: &Context, html: &mut Html) {
        let outcomes = instance
            .run
            .members
            .iter()
            .map(|&index| &self.outcomes[index])
            .filter(|outcome| outcome.id == instance.id());
        for document in outcomes.filter_map(|outcome| Some(outcome.body.as_ref()?.document())) {
            let tests = document.root().get("tests_status");
            let rows = ["failure", "success"]
                .into_iter()
                .flat_map(|result| GROUPS.map(|group| (result, group)))
                .flat_map(|(result, group)| {
                    let row = move |test: Json| {
                        vec![
                            Cell::badge(Tone::of(result == "success"), result),
                            group.into(),
                            test.text().into(),
                        ]
                    };
                    tests.get(group).get(result).items().map(row)
                });
            html.table(&["Result", "Group", "Test"], rows);
            html.field("The model's patch", document.root().get("model_patch"));
        }
        if let Some(issue) =
            self.issues.find(instance.id()).and_then(|row| self.issues.body(row)).map(Blob::document)
        {
            html.field("Issue", issue.root().get("problem_statement"));
            html.field("The reference patch", issue.root().get("patch"));
            for group in GROUPS {
                let names = test_names(issue.root().get(group));
                html.folded(&format!("{group}: {} tests", names.len()), |html| html.code(&names.join("\n")));
            }
        }
    }
}
