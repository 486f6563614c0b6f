//! A task's dependency graph, a run's recorded results on it, and what a fix would unlock.

use std::collections::BTreeMap;

use crate::input::Json;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Passed,
    Failed,
    Error,
    /// Skipped because a prerequisite was not met.
    Blocked,
    /// A judge's node that was not judged. It leaves the denominator.
    Unjudged,
    /// In the graph but not in the report.
    Missing,
}

#[derive(Clone)]
pub struct Node {
    pub id: String,
    pub description: String,
    pub category: String,
    pub prerequisites: Vec<String>,
    pub is_judged: bool,
    pub most: Option<f64>,
    pub score: f64,
    pub status: Status,
}

impl Node {
    /// A node of a graph or of a report. `key` is its id where the report is a map.
    pub fn read(json: Json, key: &str) -> Self {
        let most = json.any(&["maxScore", "max_score", "max", "scoring.maxScore"]).number();
        let (word, score) =
            (json.get("status").text().to_uppercase(), json.get("score").number().unwrap_or_default());
        let status = match word.as_str() {
            "PASS" | "PASSED" => Status::Passed,
            "ERROR" => Status::Error,
            _ if word.starts_with("SKIPPED_LLM") => Status::Unjudged,
            _ if word.starts_with("SKIP") => Status::Blocked,
            "" if !json.has(&["score"]) => Status::Missing,
            "" if score > 0.0 => Status::Passed,
            _ => Status::Failed,
        };
        let id = json.any(&["node_id", "id"]).string();
        Self {
            id: if id.is_empty() { key.into() } else { id },
            description: json.any(&["description", "message"]).start_of_text(300).into(),
            category: json.any(&["scoring.category", "category"]).string(),
            prerequisites: json.get("prereqs").items().map(Json::string).collect(),
            is_judged: status == Status::Unjudged
                || json.any(&["scoring.method", "method"]).text().to_lowercase().starts_with("llm"),
            score: if matches!(status, Status::Passed | Status::Failed) { score } else { 0.0 },
            most,
            status,
        }
    }

    pub fn points(&self) -> f64 {
        self.most.unwrap_or_default()
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.status, Status::Failed | Status::Error)
    }
}

/// The harnesses disagree on when a prerequisite is met.
pub const POLICIES: [&str; 3] = ["passed", "scored-or-skipped", "did-not-fail"];

fn is_met(policy: &str, status: Status, score: f64) -> bool {
    match policy {
        "scored-or-skipped" => score > 0.0 || matches!(status, Status::Blocked | Status::Unjudged),
        "did-not-fail" => matches!(status, Status::Passed | Status::Unjudged),
        _ => status == Status::Passed,
    }
}

pub struct Graph {
    /// Each after its prerequisites. Nodes on or behind a cycle come last.
    pub nodes: Vec<Node>,
    /// For each node, where its prerequisites are; absent for an unknown one.
    pub parents: Vec<Vec<Option<usize>>>,
    pub depths: Vec<usize>,
}

impl Graph {
    /// The report decides statuses and scores, and the task's graph supplies what the report leaves out.
    pub fn join(task: &[Node], report: &[Node]) -> Self {
        let mut results: BTreeMap<&str, &Node> =
            report.iter().rev().map(|node| (node.id.as_str(), node)).collect();
        let merge = |node: &Node| match results.remove(node.id.as_str()) {
            Some(result) => Node {
                status: result.status,
                score: result.score,
                most: result.most.or(node.most),
                is_judged: node.is_judged || result.is_judged,
                ..node.clone()
            },
            None => node.clone(),
        };
        let mut nodes: Vec<Node> = task.iter().map(merge).collect();
        nodes.extend(report.iter().filter_map(|node| results.remove(node.id.as_str())).cloned());
        let depths = depths(&parents(&nodes));
        let mut ranked: Vec<(usize, Node)> = depths.into_iter().zip(nodes).collect();
        ranked.sort_by_key(|ranked| ranked.0);
        let (depths, nodes): (Vec<usize>, Vec<Node>) = ranked.into_iter().unzip();
        Self { parents: parents(&nodes), nodes, depths }
    }

    /// The points earned and the points at stake, among the nodes that `counts` picks.
    pub fn totals(&self, counts: impl Fn(&Node) -> bool) -> (f64, f64) {
        let counted = self
            .nodes
            .iter()
            .filter(|node| !matches!(node.status, Status::Unjudged | Status::Missing) && counts(node));
        counted.fold((0.0, 0.0), |(score, most), node| (score + node.score, most + node.points()))
    }

    /// Which blocked nodes would run if `fixed` passed. They are taken to pass in turn, so this is an upper bound.
    pub fn reached(&self, fixed: Option<usize>, policy: &str) -> Vec<bool> {
        let (mut met, mut reached) = (vec![false; self.nodes.len()], vec![false; self.nodes.len()]);
        for (index, node) in self.nodes.iter().enumerate() {
            let is_open = self.parents[index].iter().all(|parent| parent.is_some_and(|parent| met[parent]));
            reached[index] = node.status == Status::Blocked && is_open;
            met[index] = fixed == Some(index) || reached[index] || is_met(policy, node.status, node.score);
        }
        reached
    }

    /// The nodes that only the fix lets run, and not the change of policy by itself.
    pub fn unlocked(&self, fixed: usize, policy: &str) -> Vec<usize> {
        let (before, after) = (self.reached(None, policy), self.reached(Some(fixed), policy));
        (0..self.nodes.len()).filter(|&index| after[index] && !before[index]).collect()
    }
}

fn parents(nodes: &[Node]) -> Vec<Vec<Option<usize>>> {
    let places: BTreeMap<&String, usize> =
        nodes.iter().enumerate().map(|(index, node)| (&node.id, index)).collect();
    nodes.iter().map(|node| node.prerequisites.iter().map(|id| places.get(id).copied()).collect()).collect()
}

/// The longest path to each node, by Kahn's algorithm.
fn depths(parents: &[Vec<Option<usize>>]) -> Vec<usize> {
    let (mut children, mut waiting) = (vec![Vec::new(); parents.len()], vec![0; parents.len()]);
    for (child, parents) in parents.iter().enumerate() {
        parents.iter().flatten().for_each(|&parent| children[parent].push(child));
        waiting[child] = parents.iter().flatten().count();
    }
    let mut depths = vec![0; parents.len()];
    let mut ready: Vec<usize> = (0..parents.len()).filter(|&node| waiting[node] == 0).collect();
    while let Some(node) = ready.pop() {
        for &child in &children[node] {
            depths[child] = depths[child].max(depths[node] + 1);
            waiting[child] -= 1;
            ready.extend((waiting[child] == 0).then_some(child));
        }
    }
    let last = depths.iter().max().map_or(0, |deepest| deepest + 1);
    depths.iter().zip(waiting).map(|(&depth, waiting)| if waiting > 0 { last } else { depth }).collect()
}
