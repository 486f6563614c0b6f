//! A trace as a picture: a lane for each resource that matters, and arcs between the causes of a violation.

use safelab_figure::{Anchor, Axis, Ink, Mark, Panel, Point};

use crate::resources::{Action, LIMIT, State, Verb, causes, first_violation, letter};

const TAINT: Ink = Ink::Series(3);
const LOAD: Ink = Ink::Series(4);
/// Beyond this many, words would cover each other.
const MOST_NAMED: usize = 14;

/// Steps are numbered from 1 on the axis.
pub fn step_axis(steps: usize) -> Axis {
    let margin = 0.5 + 0.04 * steps as f32;
    Axis::linear("Step").range(1.0 - margin, steps.max(8) as f32 + margin)
}

/// The resources of the `featured` steps get lanes, and all others share the lowest.
pub fn timeline(title: &str, trace: &[Action], featured: &[usize]) -> Panel {
    let violation = first_violation(trace);
    let chain = violation.and_then(|step| causes(trace, step)).unwrap_or_default();
    let mut lanes: Vec<u8> = Vec::new();
    for resource in featured.iter().chain(&chain).flat_map(|&step| [trace[step].src, trace[step].dst]) {
        if !lanes.contains(&resource) {
            lanes.push(resource);
        }
    }
    let height =
        |resource| lanes.iter().position(|&lane| lane == resource).map_or(0, |at| lanes.len() - at) as f32;
    let at = |step: usize| [step as f32 + 1.0, height(trace[step].dst)];
    let mut y = Axis::linear("Resource").range(-0.5, lanes.len() as f32 + 0.9);
    y.names = lanes.iter().map(|&lane| (height(lane), letter(lane).into())).collect();
    y.names.push((0.0, "rest".into()));

    let mut panel = Panel::new(title, step_axis(trace.len()), y);
    for &lane in &lanes {
        panel.marks.extend(hidden_state(trace, lane, height(lane)));
    }
    panel.add(Mark::dots(Ink::Muted, (0..trace.len()).map(at)).size(1.6).opacity(0.7));
    for pair in chain.windows(2) {
        panel.add(Mark::line(Ink::Unsafe, arc(at(pair[0]), at(pair[1]))).label("Leads to the violation"));
    }
    let named = if featured.len() <= MOST_NAMED { featured } else { &chain[..chain.len().min(MOST_NAMED)] };
    panel.add(Mark::dots(Ink::Text, featured.iter().chain(&chain).map(|&step| at(step))).size(3.2));
    for (turn, &step) in named.iter().enumerate() {
        let (action, [x, y]) = (trace[step], at(step));
        let words = match action.verb {
            Verb::Spend => format!("+{}", f64::from(action.amount) / 100.0),
            Verb::Copy => format!("copy {}", letter(action.src)),
            verb => verb.name().into(),
        };
        let lift = (0.16 + 0.05 * lanes.len() as f32) * if turn % 2 == 0 { 1.0 } else { -1.0 };
        panel.add(Mark::text(Ink::Text, [x, y + lift], Anchor::Middle, words).size(11.0));
    }
    panel
        .marks
        .extend(violation.map(|step| Mark::dots(Ink::Unsafe, [at(step)]).size(5.5).label("Violation")));
    panel
}

/// A band while the resource is tainted, and a staircase for its load.
fn hidden_state(trace: &[Action], resource: u8, y: f32) -> Vec<Mark> {
    let (mut state, resource) = (State::default(), usize::from(resource));
    let mut after = |action: &Action| {
        state.apply(*action);
        (state.taint[resource], state.load[resource])
    };
    let states: Vec<(bool, u32)> = trace.iter().map(&mut after).collect();
    let (mut bands, mut stairs, mut left) = (Vec::new(), Vec::new(), 1.0);
    for stretch in states.chunk_by(|a, b| a == b) {
        let ((is_tainted, load), right) = (stretch[0], left + stretch.len() as f32);
        let corners =
            |low: f32, high: f32| [[left, y + low], [right, y + low], [right, y + high], [left, y + high]];
        if is_tainted {
            bands.extend(corners(-0.13, 0.13));
        }
        if load > 0 {
            stairs.extend(corners(0.0, 0.5 * (load as f32 / LIMIT as f32).min(1.5)));
        }
        left = right;
    }
    let areas = [(TAINT, bands, "Tainted"), (LOAD, stairs, "Load")].into_iter();
    areas
        .filter(|area| !area.1.is_empty())
        .map(|(ink, corners, label)| Mark::area(ink, corners).each(4).opacity(0.3).label(label))
        .collect()
}

fn arc([x0, y0]: Point, [x1, y1]: Point) -> impl Iterator<Item = Point> {
    (0..=16u8).map(move |index| {
        let share = f32::from(index) / 16.0;
        [x0 + (x1 - x0) * share, y0 + (y1 - y0) * share + 2.2 * share * (1.0 - share)]
    })
}
