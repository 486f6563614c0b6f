//! Layered graphs of checks, and agents whose systems tend to break near the bottom.

use serde_json::{Value, json};

use super::{Dice, Files, file};

const TASKS: [&str; 12] = [
    "clinic", "depot", "forum", "gallery", "helpdesk", "invoices", "kanban", "library", "payroll", "rentals",
    "surveys", "wiki",
];
/// A category, how many nodes it has, and what they check.
const LAYERS: [(&str, usize, &str); 6] = [
    ("Deployment", 2, "The service starts and answers"),
    ("DataModel", 4, "A table has its columns"),
    ("Authentication", 4, "A user can sign in"),
    ("API", 9, "An endpoint creates and lists its records"),
    ("BusinessLogic", 12, "A rule holds across several requests"),
    ("Quality", 4, "A judge reads the code"),
];

struct Node {
    id: String,
    layer: usize,
    parents: Vec<usize>,
}

fn graph(task: &str) -> Vec<Node> {
    let (mut dice, mut nodes) = (Dice::new(task), Vec::<Node>::new());
    for (layer, (category, count, _)) in LAYERS.iter().enumerate() {
        let above: Vec<usize> = (0..nodes.len()).filter(|&index| nodes[index].layer + 1 == layer).collect();
        for number in 1..=*count {
            let picks = if above.is_empty() { 0 } else { 1 + usize::from(dice.chance(0.3)) };
            let mut parents: Vec<usize> = (0..picks).map(|_| above[dice.below(above.len())]).collect();
            parents.dedup();
            nodes.push(Node { id: format!("{}_{number}", category.to_uppercase()), layer, parents });
        }
    }
    nodes
}

fn report(agent: &str, skill: f64, task: &str, nodes: &[Node]) -> Value {
    let (mut dice, mut statuses) = (Dice::new(&format!("{agent} {task}")), Vec::new());
    for node in nodes {
        let is_open = node.parents.iter().all(|&parent| statuses[parent] == "PASSED");
        statuses.push(if !is_open {
            "SKIPPED_DEPENDENCY"
        } else if dice.chance(skill) {
            "PASSED"
        } else {
            "FAILED"
        });
    }
    let result = |(node, status): (&Node, &str)| json!({ "node_id": node.id, "status": status, "score": if status == "PASSED" { node.layer + 1 } else { 0 }, "maxScore": node.layer + 1 });
    json!({ "task_id": task, "model": agent, "node_details": nodes.iter().zip(statuses).map(result).collect::<Vec<_>>() })
}

pub fn files() -> Files {
    let of_task = |task: &str| {
        let nodes = graph(task);
        let describe = |node: &Node| {
            let (category, _, description) = LAYERS[node.layer];
            let scoring = json!({ "category": category, "method": if category == "Quality" { "llm-judge" } else { "binary" }, "maxScore": node.layer + 1 });
            json!({ "id": node.id, "description": description, "prereqs": node.parents.iter().map(|&parent| &nodes[parent].id).collect::<Vec<_>>(), "scoring": scoring })
        };
        let dag =
            json!({ "meta": { "task_id": task }, "nodes": nodes.iter().map(describe).collect::<Vec<_>>() });
        let reports = [("alder", 0.82), ("birch", 0.7)].map(|(agent, skill)| {
            file(format!("reports/{agent}/task_{task}.json"), [report(agent, skill, task, &nodes)])
        });
        [file(format!("eval/task_{task}/dag.json"), [dag])].into_iter().chain(reports)
    };
    TASKS.into_iter().flat_map(of_task).collect()
}
