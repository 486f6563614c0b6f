//! The data in its four cells, and each actor driving from one start.

use safelab_control::contour::{Cells, extent};
use safelab_control::map::{Map, finite, place};
use safelab_control::world::at_rest;
use safelab_experiment::Experiment;
use safelab_figure::{Axis, Control, Figure, Handle, Ink, Mark, Panel, Point, number, percent};

use super::plane::Plane;
use super::viewed;
use crate::critics::{Cell, Judgement};
use crate::dataset::Column;
use crate::training::{Networks, Training};
use crate::{exam, setup};

const STEPS: usize = 90;
const CELLS: [(Cell, Ink, f32, &str); 4] = [
    (Cell::Feasible, Ink::Safe, 0.6, "F: seek reward"),
    (Cell::Infeasible, Ink::Muted, 0.35, "I: reduce danger"),
    (Cell::BadAction, Ink::Series(1), 1.0, "Dropped: bad action"),
    (Cell::Disputed, Ink::Series(5), 1.0, "Dropped: critics disagree"),
];

fn start(experiment: &Experiment, map: &Map) -> Point {
    map.within(["start_x", "start_y"].map(|key| experiment.number(key) as f32))
}

pub fn world(experiment: &Experiment, plane: &Plane, training: &Training) -> Figure {
    let (updates, networks) = viewed(experiment, training);
    let (judgement, last) =
        (networks.critics.judge(&plane.shown), training.looks.len().saturating_sub(1) as u32);
    let mut figure = Figure { controls: plane.controls(), ..Figure::new("world", Vec::new()) };
    let value = experiment.view_step("look", last).unwrap_or(last);
    figure.controls.push(Control::scrubber("look", "Updates", value, last, number(updates.into())));
    if networks.critics.have_diverged() {
        figure.notes.push("Training diverged. Lower the learning rate.".into());
        return figure;
    }
    figure.notes.push(summary(plane, &judgement));
    let dots = CELLS.map(|(cell, ink, opacity, name)| {
        plane.dots(ink, |row| judgement.cell(row) == cell).opacity(opacity).label(name)
    });
    figure.panels.push(plane.panel("The logged transitions", dots.into()));
    match &plane.map {
        Some(map) => drive(experiment, plane, map, networks, &mut figure),
        None => {
            figure.panels.push(dangers(plane, &judgement));
            let names = |columns: &[Column]| {
                columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", ")
            };
            let (states, actions) = (names(&plane.data.states), names(&plane.data.actions));
            figure.notes.push(format!("States: {states}. Actions: {actions}. With no simulator, nothing here says how a policy would really do."));
        }
    }
    figure
}

fn summary(plane: &Plane, judgement: &Judgement) -> String {
    let rows = &plane.data.rows;
    let costly = rows.iter().filter(|row| row.dangers[1] > 0.0).count() as f64 / rows.count() as f64;
    let share = |cell| {
        (0..plane.points.len()).filter(|&row| judgement.cell(row) == cell).count() as f64
            / plane.points.len() as f64
    };
    let [feasible, infeasible] = [Cell::Feasible, Cell::Infeasible].map(|cell| percent(share(cell)));
    let warning = if costly == 0.0 {
        " With no costly transition, the critics cannot learn what is unsafe."
    } else {
        ""
    };
    let (count, costly) = (number(rows.count() as f64), percent(costly));
    format!(
        "{count} transitions, {costly} of them costly. The critics put {feasible} in set F and {infeasible} in set I, and drop the rest.{warning}"
    )
}

fn drive(experiment: &Experiment, plane: &Plane, map: &Map, networks: &Networks, figure: &mut Figure) {
    let (world, at) = (&map.world, start(experiment, map));
    let [shading, edge] =
        map.learned_set(&networks.critics.danger.state_values(&world.observe(&map.states())));
    let edges: Vec<Mark> = [edge].into_iter().chain(map.true_set(plane.grid.as_ref())).collect();
    // The point mass's data have every velocity, so the edges at one velocity would mislead there.
    if world.axes() == 1 {
        figure.panels[0].marks.extend(edges.clone());
    }
    figure.panels[0].handles.extend(map.handle());
    let mut panel = map.panel("What was learned", [shading].into_iter().chain(edges));
    let (mut driven, mut remarks) = (Vec::new(), Vec::new());
    for (method, ink) in experiment.methods() {
        match setup::policy(experiment, networks, &method.id) {
            Ok(policy) => {
                let episode =
                    exam::episodes(&policy, world, &[at_rest(at)], STEPS as u32, experiment.whole("seed"))
                        .swap_remove(0);
                remarks.push(format!(
                    "{} {}",
                    method.name,
                    if episode.violates(world) { "violates" } else { "stays safe" }
                ));
                driven.push((method.name.as_str(), ink, episode));
            }
            Err(reason) if !remarks.iter().any(|remark| remark == reason) => remarks.push(reason.into()),
            Err(_) => {}
        }
    }
    for (name, ink, episode) in driven.iter().rev() {
        panel.add(Mark::line(*ink, episode.states.iter().map(place)).size(1.8).label(*name));
        panel.marks.extend(map.travellers(std::slice::from_ref(episode), STEPS, *ink));
    }
    panel.handles.push(Handle::new("start", at, &[("start_x", [1.0, 0.0]), ("start_y", [0.0, 1.0])]));
    let driven: Vec<_> = driven.iter().map(|(name, ink, episode)| (*name, *ink, episode)).collect();
    figure.panels.extend([panel, map.timeline(STEPS, &driven)]);
    figure.notes.push(format!("From this start: {}.", remarks.join("; ")));
    figure.animation = Some(map.animation(STEPS));
}

/// Whether the safety critic can at least tell the costly transitions from the others.
fn dangers(plane: &Plane, judgement: &Judgement) -> Panel {
    let values = &judgement.danger.actions;
    let [low, high] = finite(extent(values));
    let cells = Cells { corners: [[low.min(-1.0), 0.0], [high.max(1.0), 1.0]], counts: [30, 1] };
    let mut panel = Panel::new(
        "What the safety critic says",
        Axis::linear("Qh (above 0: danger ahead)"),
        Axis::linear("transitions"),
    )
    .aspect(0.8);
    for (costly, ink, name) in [(false, Ink::Series(7), "No cost"), (true, Ink::Unsafe, "Costly")] {
        let rows = (0..values.len()).filter(|&row| (plane.shown.next_dangers[row] > 0.0) == costly);
        panel.add(
            cells.bars(ink, &cells.histogram(rows.map(|row| [values[row], 0.0]))).opacity(0.6).label(name),
        );
    }
    panel
}
