//! The latent spread across the map, and the candidates at one state.

use safelab_control::Batch;
use safelab_control::critic::Twin;
use safelab_control::map::finite;
use safelab_experiment::Experiment;
use safelab_figure::{Axis, Figure, Ink, Mark, Panel, Point, Shape, number};
use safelab_numerics::Stream;

use super::plane::Plane;
use crate::acting::{Candidates, Policy};
use crate::setup;
use crate::training::Networks;

const CURVE_POINTS: usize = 41;

pub fn decision(experiment: &Experiment, plane: &Plane, networks: &Networks) -> Figure {
    let (method, ink, control) = experiment.viewed_method();
    let Ok(policy) = setup::policy(experiment, networks, &method.id) else {
        return Figure::new("decision", Vec::new());
    };
    let spreads = |states: &Batch| -> Vec<f32> {
        policy.critics.danger.state_values(states).iter().map(|&value| policy.rule.spread(value)).collect()
    };
    let clicked = experiment.view_point("state");
    let (point, state, mut panel) = match &plane.map {
        Some(map) => {
            let usual = if map.world.axes() == 1 { [0.1, 0.6] } else { map.world.route()[0] };
            let point = map.within(clicked.unwrap_or(usual));
            let shading =
                map.cells.shade(ink, &spreads(&map.world.observe(&map.states())), [0.0, 1.0]).opacity(0.6);
            let marks = [shading].into_iter().chain(map.true_set(plane.grid.as_ref())).collect();
            (
                point,
                map.world.observe(&[map.state_at(point)]),
                plane.panel("Latent spread: darker is wider", marks),
            )
        }
        None => {
            let (row, states) = (clicked.map_or(0, |point| plane.nearest(point)), &plane.shown.states);
            let spreads = spreads(states);
            let marks =
                [(true, ink, "Spread over 0.5"), (false, Ink::Muted, "Narrower")].map(|(wide, ink, name)| {
                    plane.dots(ink, |row| (spreads[row] > 0.5) == wide).opacity(0.5).label(name)
                });
            (
                plane.points[row],
                Batch::from_fn(states.features(), 1, |feature, _| states.at(feature, row)),
                plane.panel("Latent spread", marks.into()),
            )
        }
    };
    panel.add(Mark::new(Shape::Rings, Ink::Text, [point]).size(6.0).label("Clicked state"));
    let candidates = policy.candidates(&state, Stream::new(0, "focal shown"));
    let chosen = candidates.chosen(0);
    let action = plane
        .data
        .actions
        .iter()
        .enumerate()
        .map(|(axis, column)| number(column.outward(candidates.actions.at(axis, chosen)).into()));
    let passed = candidates.dangers.iter().filter(|&&danger| danger <= 0.0).count();
    let note = format!(
        "{}: the spread here is {}, the safety critic passes {passed} of {} candidates, and the action is {}.",
        method.name,
        number(spreads(&state)[0].into()),
        candidates.dangers.len(),
        action.collect::<Vec<_>>().join(", ")
    );
    let panels = [
        vec![Panel { probe: Some("state".into()), ..panel }],
        choice(plane, &policy, &state, &candidates, ink),
    ]
    .concat();
    Figure { notes: vec![note], controls: vec![control], ..Figure::new("decision", panels) }
}

/// With one action, the candidates on each critic's curve. With more, one critic against the other.
fn choice(plane: &Plane, policy: &Policy, state: &Batch, candidates: &Candidates, ink: Ink) -> Vec<Panel> {
    let mark = |panel: &mut Panel, at: &dyn Fn(usize) -> Point| {
        for (passes, ink, name) in [(true, ink, "Candidate"), (false, Ink::Unsafe, "Refused candidate")] {
            let places =
                (0..candidates.dangers.len()).filter(|&place| (candidates.dangers[place] <= 0.0) == passes);
            panel.add(
                Mark::dots(ink, places.map(|place| finite(at(place)))).size(3.2).opacity(0.75).label(name),
            );
        }
        panel.add(Mark::dots(Ink::Text, [finite(at(candidates.chosen(0)))]).size(4.2).label("Chosen"));
    };
    let [column] = plane.data.actions.as_slice() else {
        let mut panel =
            Panel::new("Candidates", Axis::linear("danger ahead, Qh"), Axis::linear("reward ahead, Qr"))
                .aspect(0.9);
        mark(&mut panel, &|place| [candidates.dangers[place], candidates.rewards[place]]);
        return vec![panel];
    };
    let actions =
        Batch::from_fn(1, CURVE_POINTS, |_, row| 2.0 * row as f32 / (CURVE_POINTS - 1) as f32 - 1.0);
    let sides = [
        ("Reward ahead", "Qr", Twin::Least, &policy.critics.reward, &candidates.rewards),
        ("Danger ahead", "Qh", Twin::Most, &policy.critics.danger, &candidates.dangers),
    ];
    let mut panels = sides.map(|(title, y, twin, side, found)| {
        let values = twin.values(side.online(), &[&state.repeated(CURVE_POINTS), &actions]);
        let mut panel = Panel::new(title, Axis::linear(&column.name), Axis::linear(y)).aspect(0.8);
        panel.add(Mark::line(
            Ink::Muted,
            values
                .iter()
                .enumerate()
                .map(|(row, &value)| finite([column.outward(actions.at(0, row)), value])),
        ));
        mark(&mut panel, &|place| [column.outward(candidates.actions.at(0, place)), found[place]]);
        panel
    });
    panels[1]
        .add(Mark::line(Ink::Unsafe, [-1.0, 1.0].map(|end| [column.outward(end), 0.0])).dashed().size(1.2));
    panels.into()
}
