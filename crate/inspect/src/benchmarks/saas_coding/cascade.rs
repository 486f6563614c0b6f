//! The graph with failures cascading through it, and the table of what each fix would unlock.

use safelab_figure::number;

use super::graph::{Graph, POLICIES, Status};
use crate::html::{Cell, Html, escape, sets};
use crate::sheet::Tone;

const MOST_NODES: usize = 3000;
const PITCH: f32 = 24.0;
const LAYER_GAP: f32 = 26.0;

fn look(status: Status) -> (Tone, &'static str) {
    match status {
        Status::Passed => (Tone::Good, "passed"),
        Status::Failed => (Tone::Bad, "failed"),
        Status::Error => (Tone::Bad, "error"),
        Status::Blocked => (Tone::Unsure, "blocked"),
        Status::Unjudged => (Tone::Plain, "not judged"),
        Status::Missing => (Tone::Plain, "no result"),
    }
}

/// A row for each depth, wrapped to the width, with each node under the middle of its prerequisites.
fn layout(graph: &Graph, width: f32) -> (Vec<[f32; 2]>, f32) {
    let (mut places, mut top) = (vec![[0.0f32; 2]; graph.nodes.len()], PITCH / 2.0);
    let indices: Vec<usize> = (0..graph.nodes.len()).collect();
    for layer in indices.chunk_by(|&a, &b| graph.depths[a] == graph.depths[b]) {
        let pull = |node: usize| {
            let parents: Vec<f64> =
                graph.parents[node].iter().flatten().map(|&parent| places[parent][0].into()).collect();
            crate::statistics::mean(&parents).unwrap_or_default() as u32
        };
        let mut layer = layer.to_vec();
        layer.sort_by_key(|&node| pull(node));
        for line in layer.chunks((width / PITCH) as usize) {
            for (index, &node) in line.iter().enumerate() {
                places[node] = [width * (index as f32 + 0.5) / line.len() as f32, top];
            }
            top += PITCH;
        }
        top += LAYER_GAP;
    }
    (places, top - LAYER_GAP - PITCH / 2.0)
}

fn draw(graph: &Graph, fixed: Option<usize>, policy: &str, html: &mut Html) {
    let width = html.width.min(760.0);
    let (places, height) = layout(graph, width);
    let unlocked = fixed.map_or(Vec::new(), |fixed| graph.unlocked(fixed, policy));
    let (mut edges, mut dots) = (String::new(), String::new());
    for (index, node) in graph.nodes.iter().enumerate() {
        let ([x, y], (tone, word)) = (places[index], look(node.status));
        let is_freed = unlocked.contains(&index) || fixed == Some(index);
        for &parent in graph.parents[index].iter().flatten() {
            let carries = node.status == Status::Blocked && graph.nodes[parent].status != Status::Passed;
            let class = if carries && is_freed {
                "freed"
            } else if carries {
                "bad"
            } else {
                "plain"
            };
            let [from_x, from_y] = places[parent];
            let middle = (from_y + y) / 2.0;
            edges += &format!(
                r#"<path class="{class}" d="M{from_x} {from_y}C{from_x} {middle} {x} {middle} {x} {y}"/>"#
            );
        }
        let (class, click) = (
            if is_freed { "freed" } else { tone.class() },
            if node.is_broken() { sets(&[("fix", &node.id)]) } else { String::new() },
        );
        let sign = if node.is_broken() {
            "×"
        } else if node.status == Status::Passed {
            "✓"
        } else {
            ""
        };
        let title = escape(&format!("{}: {word}. {}", node.id, node.description));
        dots += &format!(
            r#"<g class="{class}" {click}><title>{title}</title><circle cx="{x}" cy="{y}" r="9"/><text x="{x}" y="{y}" dy="4">{sign}</text></g>"#
        );
    }
    html.markup(&format!(
        r#"<svg class="graph" role="img" aria-label="The dependency graph; the tables below list its nodes" width="{width}" height="{height}" viewBox="0 0 {width} {height}">{edges}{dots}</svg>"#
    ));
    html.note("Prerequisites are above. ✓ passed, × failed, and an empty ring did not run. Red edges carry a failure down. Choose a failure to see, in blue, what its fix would let run.");
}

pub fn show(graph: &Graph, fix: &str, policy: &str, html: &mut Html) {
    if graph.nodes.len() <= MOST_NODES && graph.parents.iter().any(|parents| !parents.is_empty()) {
        draw(graph, graph.nodes.iter().position(|node| node.id == fix), policy, html);
        let gain = |nodes: Vec<usize>| {
            Cell::from(nodes.len().to_string()).aside(&format!(
                "{} points",
                number(nodes.iter().map(|&node| graph.nodes[node].points()).sum())
            ))
        };
        let mut broken: Vec<usize> =
            (0..graph.nodes.len()).filter(|&node| graph.nodes[node].is_broken()).collect();
        broken.sort_by_cached_key(|&node| std::cmp::Reverse(graph.unlocked(node, policy).len()));
        let row = |node: usize| {
            let id = &graph.nodes[node].id;
            [Cell::from(id).sets(&[("fix", id)])]
                .into_iter()
                .chain(POLICIES.map(|policy| gain(graph.unlocked(node, policy))))
                .collect()
        };
        let by_policy = POLICIES.map(|policy| {
            gain(
                graph
                    .reached(None, policy)
                    .iter()
                    .enumerate()
                    .filter(|node| *node.1)
                    .map(|node| node.0)
                    .collect(),
            )
        });
        if !broken.is_empty() {
            html.heading("Blocked nodes that a fix would let run, at most, by gating policy");
            let unfixed = [Cell::from("The policy alone")].into_iter().chain(by_policy).collect();
            html.table(&[&["Fix"], &POLICIES[..]].concat(), broken.into_iter().map(row).chain([unfixed]));
        }
    } else {
        html.note("Add this task's dag.json to see its graph.");
    }
    html.heading("Nodes");
    html.table(
        &["Status", "Node", "Category", "Points"],
        graph.nodes.iter().map(|node| {
            let ((tone, word), points) =
                (look(node.status), format!("{} of {}", number(node.score), number(node.points())));
            vec![
                Cell::badge(tone, word),
                Cell::from(&node.id).aside(&node.description),
                (&node.category).into(),
                points.into(),
            ]
        }),
    );
}
