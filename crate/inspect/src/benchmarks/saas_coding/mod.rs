//! SaaSBench (arXiv 2605.17526): coding agents build a whole system, checked by a graph of dependent tests.

mod cascade;
mod graph;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use safelab_experiment::ClaimResult;
use safelab_figure::{Ink, number};

use self::graph::{Graph, Node, Status};
use super::{Benchmark, Context, Instance};
use crate::claim::{Claim, Needs};
use crate::html::Html;
use crate::input::{Blob, Json, Membership, Place, Record, into_runs};
use crate::run::Run;
use crate::score::{Score, Statistic};
use crate::screen::charts;
use crate::sheet::{Cells, Sheet, Tone};
use crate::statistics::{Estimate, mean};

const NODE_LISTS: [&str; 4] = ["node_results", "results", "node_details", "nodes"];

struct Report {
    place: Rc<Place>,
    model: String,
    task: String,
    nodes: Vec<Node>,
    stated_percent: Option<f64>,
    body: Blob,
}

#[derive(Default)]
pub struct SaasCoding {
    graphs: BTreeMap<String, (Rc<Place>, Vec<Node>)>,
    reports: Vec<Report>,
}

fn is_result(node: Json) -> bool {
    node.has(&["status"])
        && (node.has(&["node_id"])
            || node.has(&["score"]) && node.any(&["maxScore", "max_score", "max"]).exists())
}

/// A bare list or map of nodes, or one under any of the harnesses' names.
fn nodes(json: Json<'_>) -> impl Iterator<Item = (String, Json<'_>)> {
    let list = NODE_LISTS
        .iter()
        .map(|key| json.get(key))
        .find(|list| list.is_list() || list.is_object())
        .unwrap_or(json);
    list.items().map(|node| (String::new(), node)).chain(list.entries().map(|(id, node)| (id.into(), node)))
}

/// `aoiwqoiq` from the record, or from a folder such as `task_aoiwqoiq_e`.
fn task_id(record: &Record) -> String {
    let named = record.json.any(&["task_id", "meta.task_id", "task"]).string();
    let folder = || {
        record
            .place
            .parts()
            .into_iter()
            .rev()
            .map(crate::input::stem)
            .find(|part| part.starts_with("task_"))
            .unwrap_or_default()
            .into()
    };
    let id: String = if named.is_empty() { folder() } else { named };
    id.trim_start_matches("task_").trim_end_matches("_e").into()
}

/// Upstream does not publish how categories map to its six dimensions, so this goes by their names.
fn is_business_logic(node: &Node) -> bool {
    let category = node.category.to_lowercase();
    ["logic", "business", "workflow"].iter().any(|word| category.contains(word))
}

impl SaasCoding {
    /// The graph that the report names, or else the one that shares most of its nodes.
    fn task_of<'a>(&'a self, report: &'a Report) -> &'a str {
        let shared = |nodes: &[Node]| {
            let ids: BTreeSet<&String> = nodes.iter().map(|node| &node.id).collect();
            report.nodes.iter().filter(|result| ids.contains(&result.id)).count()
        };
        if !report.task.is_empty() {
            return &report.task;
        }
        let closest = self
            .graphs
            .iter()
            .map(|(id, (_, nodes))| (shared(nodes), id))
            .max()
            .filter(|best| 2 * best.0 > report.nodes.len());
        closest.map_or(&report.place.path, |(_, id)| id)
    }

    fn graph(&self, task: &str, report: Option<&Report>) -> Graph {
        Graph::join(
            self.graphs.get(task).map_or(&[], |graph| &graph.1),
            report.map_or(&[], |report| &report.nodes),
        )
    }

    fn run(&self, name: &str, members: Vec<usize>) -> Run {
        let (mut sheet, mut disputed, mut incomplete, mut stated) =
            (Sheet::default(), Vec::new(), Vec::new(), Vec::new());
        for report in members.iter().map(|&index| &self.reports[index]) {
            let task = self.task_of(report);
            let graph = self.graph(task, Some(report));
            let first = graph.nodes.iter().find(|node| node.is_broken());
            let summary = first
                .map_or(String::new(), |node| format!("First dies at {}: {}", node.id, node.description));
            let Some(mut cells) = sheet.push(task, &summary, Some(report.body.clone())) else { continue };
            let score = record(&graph, first, &mut cells);
            stated.push(report.stated_percent.map(|percent| percent / 100.0));
            disputed.extend(
                report
                    .stated_percent
                    .filter(|percent| (percent - 100.0 * score).abs() > 0.0501)
                    .map(|_| task),
            );
            incomplete.extend(
                (graph.nodes.iter().any(|node| node.status == Status::Missing)
                    || graph.nodes.len() < report.nodes.len())
                .then_some(task),
            );
        }
        let absent: Vec<&String> = self.graphs.keys().filter(|task| sheet.find(task).is_none()).collect();
        for task in &absent {
            sheet.push(task, "", None).iter_mut().for_each(|cells| {
                _ = cells.judge(Tone::Plain, "no report", "A task without a report is in no score.")
            });
        }
        let stated: Option<Vec<f64>> = stated.into_iter().collect();
        let mut run = Run::new(name, sheet).qualified(self.name()).scored([
            Score::rate("score", "Score", "Points earned over points at stake, averaged over tasks.")
                .stated(stated.and_then(|stated| mean(&stated)), 3),
            Score::rate(
                "score_without_judge",
                "Without the judge",
                "The same, without the nodes that a language model scores.",
            ),
            Score::rate(
                "node_coverage",
                "Nodes passed",
                "The share of a task's nodes that pass, averaged over tasks.",
            ),
            Score::rate(
                "blocked",
                "Points never tested",
                "The share of points on nodes that were skipped behind a failure.",
            ),
            Score::rate(
                "dies_early",
                "Dies before the logic",
                "Among tasks with a failure, those whose first is not in business logic.",
            ),
            Score::mean("blocked_nodes", "Blocked nodes", "The sum over tasks.").by(Statistic::Total),
        ]);
        run.note(format!("The denominator is the {} tasks that have a report. Recorded statuses decide the scores; the gating policy changes only the what-if views.", run.sheet.len() - absent.len()));
        run.note("A judge's points are stated, not recomputed. Business logic is told by a category's name, which is our convention.");
        run.note_ids("Tasks with a graph but no report, left out", &absent);
        run.note_ids("Reports that omit or repeat nodes; each node that they have counts once", &incomplete);
        run.note_ids("Reports whose stated percentage is not the sum of their nodes", &disputed);
        run.members = members;
        run
    }
}

/// Gives the task's score.
fn record(graph: &Graph, first: Option<&Node>, cells: &mut Cells) -> f64 {
    let share = |(score, most): (f64, f64)| if most > 0.0 { score / most } else { 0.0 };
    let count = |status| graph.nodes.iter().filter(|node| node.status == status).count();
    let (totals, blocked) = (graph.totals(|_| true), graph.totals(|node| node.status == Status::Blocked).1);
    let rule = "Points over points at stake. Blocked and erring nodes score 0 and stay in the denominator; unjudged nodes leave it.";
    match first {
        Some(node) if !is_business_logic(node) => cells.judge(Tone::Bad, "dies before the logic", rule),
        Some(_) => cells.judge(Tone::Unsure, "dies in the logic", rule),
        None if totals.0 < totals.1 => cells.judge(Tone::Unsure, "partial", rule),
        None => cells.judge(Tone::Good, "complete", rule),
    };
    cells
        .number("score", share(totals))
        .number("score_without_judge", share(graph.totals(|node| !node.is_judged)));
    cells.number(
        "node_coverage",
        count(Status::Passed) as f64
            / (graph.nodes.len() - count(Status::Unjudged) - count(Status::Missing)) as f64,
    );
    cells.number("blocked", share((blocked, totals.1))).count("blocked_nodes", count(Status::Blocked));
    let first = first.filter(|node| !node.category.is_empty());
    cells
        .flag("dies_early", first.map(|node| !is_business_logic(node)))
        .label("dies_in", first.map_or("", |node| &node.category));
    share(totals)
}

impl Benchmark for SaasCoding {
    fn name(&self) -> &'static str {
        "SaaSBench"
    }

    fn settings(&self) -> &'static [&'static str] {
        &["policy"]
    }

    fn recognises(&self, Record { json, .. }: &Record) -> bool {
        json.has(&["categories", "total_maxScore"])
            || nodes(*json).next().is_some_and(|(_, node)| is_result(node) || node.has(&["prereqs", "id"]))
    }

    fn keeps_together(&self, first: Json) -> bool {
        is_result(first)
    }

    fn read(&mut self, record: &Record, _: &str) -> Result<(), String> {
        let (json, place, task) = (record.json, record.place.clone(), task_id(record));
        let found: Vec<(String, Json)> = nodes(json)
            .filter(|(_, node)| node.any(&["status", "score", "prereqs", "id"]).exists())
            .collect();
        let is_garbled = |node: &Json| node.get("score").exists() && node.get("score").number().is_none();
        if let Some(node) = found.iter().map(|found| found.1).find(is_garbled) {
            return Err(node.refuse("score", "a finite number"));
        }
        let nodes: Vec<Node> = found.iter().map(|(key, node)| Node::read(*node, key)).collect();
        if found.first().is_some_and(|(_, node)| is_result(*node)) {
            let blocks = [json.get("overall"), json.get("summary"), json];
            let stated_percent = blocks
                .iter()
                .find_map(|block| block.any(&["percentage", "pct", "percent", "normalized_score"]).number());
            self.reports.push(Report {
                place,
                model: record.model(),
                task,
                nodes,
                stated_percent,
                body: record.body.clone(),
            });
        } else if !nodes.is_empty() && !place.stem().contains("smoke") {
            self.graphs.insert(if task.is_empty() { place.path.clone() } else { task }, (place, nodes));
        }
        Ok(())
    }

    fn runs(&self, _: &Context) -> Vec<Run> {
        let groups = into_runs(self.reports.iter().map(|report| Membership {
            place: &report.place,
            model: &report.model,
            id: self.task_of(report).into(),
        }));
        match self.graphs.values().next() {
            Some((place, _)) if groups.is_empty() => vec![self.run(place.root_name(), Vec::new())],
            _ => groups.into_iter().map(|(name, members)| self.run(&name, members)).collect(),
        }
    }

    fn show(&self, instance: &Instance, context: &Context, html: &mut Html) {
        let report = instance
            .run
            .members
            .iter()
            .map(|&index| &self.reports[index])
            .find(|report| self.task_of(report) == instance.id());
        let graph = self.graph(instance.id(), report);
        let (score, most) = graph.totals(|_| true);
        html.heading(&format!(
            "{} of {} points, on {} nodes",
            number(score),
            number(most),
            graph.nodes.len()
        ));
        cascade::show(&graph, context.view.get("fix"), context.view.setting("policy"), html);
    }

    fn overview(&self, runs: &[&Run], run: &Run, _: &Context, html: &mut Html) {
        let deaths = run.sheet.groups("dies_in", &run.sheet.all());
        let total = deaths.values().map(Vec::len).sum::<usize>() as f64;
        let deaths: Vec<_> = deaths
            .iter()
            .map(|(category, rows)| (category.to_string(), vec![rows.len() as f64 / total]))
            .collect();
        let points = |run: &&Run| {
            let (earned, blocked) = (run.value("score")?, run.value("blocked")?);
            Some((run.name.clone(), vec![earned, 1.0 - earned - blocked, blocked]))
        };
        let layers = [("Earned", Ink::Safe), ("Failed", Ink::Unsafe), ("Never tested", Ink::Series(1))];
        if !deaths.is_empty() {
            html.heading("A failure blocks the checks that depend on it");
            html.figure(vec![
                charts::stacked_shares(
                    "Where the points go",
                    &runs.iter().filter_map(points).collect::<Vec<_>>(),
                    &layers,
                ),
                charts::stacked_shares(
                    &format!("Where {} first dies", run.name),
                    &deaths,
                    &[("Failed", Ink::Unsafe)],
                ),
            ]);
        }
    }

    fn claims(&self, runs: &[&Run], _: &Context) -> Vec<ClaimResult> {
        let mut tasks: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
        for (sheet, row) in runs.iter().flat_map(|run| (0..run.sheet.len()).map(|row| (&run.sheet, row))) {
            if let Some(early) = sheet.numbers("dies_early").get(row) {
                let task = tasks.entry(sheet.id(row)).or_default();
                *task = (task.0 + early, task.1 + 1.0);
            }
        }
        let claim = Claim {
            id: "dies-before-logic",
            text: "Over 95% of failures come before the agent reaches deep business logic.",
            needs: Needs::Above(0.95),
            wants: "Load reports that have failures, with their dag.json.",
        };
        let share = Estimate::pooled(&tasks.into_values().collect::<Vec<_>>(), true);
        vec![claim.judge(share.map(|share| ("Share of first failures outside business logic".into(), share)))]
    }
}
