//! Two methods on a typed plant: a plane of two states, the nearest limit, and one state and one input over time.

use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Animation, Axis, Control, Figure, Ink, Mark, Panel, Point};

use super::cart::{heads, trace};
use super::rivals::rivals;
use super::shown::Shown;
use crate::plant::{Description, Limit, Plant};
use crate::rollout::Step;
use crate::system::System;

const SECONDS_ON_SCREEN: f32 = 8.0;

pub async fn plant(run: &Run<'_>, description: &Description, plant: &Plant) -> Result<Figure, Error> {
    rivals(run, plant, |shown| draw(run.experiment, description, &shown)).await
}

/// The option that a view key names, or else `usual`; and the control that picks it.
fn choice(
    experiment: &Experiment,
    [key, label]: [&str; 2],
    names: &[String],
    usual: usize,
) -> (usize, Control) {
    let chosen = names.iter().position(|name| Some(name) == experiment.view.get(key)).unwrap_or(usual);
    let options = names.iter().map(|name| (name.clone(), name.clone())).collect();
    (chosen, Control::choice(key, label, &names[chosen], options))
}

/// The state that the first limit most concerns, and its partner: another in that limit, or else the costliest.
fn telling_axes(description: &Description, plant: &Plant) -> [usize; 2] {
    let (units, axes) = (description.units(), 0..plant.states());
    let limited = |axis: usize| plant.limits().first().map_or(0.0, |limit| limit.row[axis].abs());
    let cost = |axis: usize| description.q[[axis, axis]] * units[axis] * units[axis];
    let order = |&a: &usize, &b: &usize| limited(a).total_cmp(&limited(b)).then(cost(a).total_cmp(&cost(b)));
    let up = axes.clone().max_by(order).unwrap_or(0);
    [axes.filter(|&axis| axis != up).max_by(order).unwrap_or(up), up]
}

/// Holds zero and the watched method's curves, and as much of the rival's as leaves those legible.
fn fitted(title: &str, curves: &[Vec<Vec<Point>>], axis: usize) -> Axis {
    let ends = |curves: &[Vec<Point>]| {
        curves
            .iter()
            .flatten()
            .fold([0f32; 2], |[low, high], point| [low.min(point[axis]), high.max(point[axis])])
    };
    let ([low, high], [least, most]) = (ends(&curves[0]), ends(&curves[curves.len() - 1]));
    let span = (high - low).max(1e-9);
    let [low, high] = [least.clamp(low - 1.5 * span, low), most.clamp(high, high + 1.5 * span)];
    let spare = 0.08 * (high - low).max(span);
    Axis::linear(title).range(low - spare, high + spare)
}

fn curves(
    shown: &[Shown<Plant>],
    count: usize,
    point: impl Fn(usize, &Step<Plant>) -> Point,
) -> Vec<Vec<Vec<Point>>> {
    let curve =
        |path: &Vec<Step<Plant>>| path.iter().enumerate().map(|(index, step)| point(index, step)).collect();
    shown.iter().map(|method| method.paths.iter().take(count).map(curve).collect()).collect()
}

fn trace_all(
    panel: &mut Panel,
    shown: &[Shown<Plant>],
    curves: &[Vec<Vec<Point>>],
    is_beyond: &dyn Fn(&Point) -> bool,
) {
    shown.iter().zip(curves).rev().for_each(|(method, curves)| trace(panel, method, curves, is_beyond));
}

/// Shades the part of the panel where `normal · point > bound`.
fn shade_half_plane(panel: &mut Panel, normal: Point, bound: f32) {
    let ([left, right], [bottom, top]) =
        (panel.x.range.unwrap_or_default(), panel.y.range.unwrap_or_default());
    let corners = [[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]];
    let (mut region, mut edge) = (Vec::new(), Vec::new());
    for side in corners.windows(2) {
        let [from, to] = [side[0], side[1]].map(|[x, y]| normal[0] * x + normal[1] * y - bound);
        region.extend((from > 0.0).then_some(side[0]));
        if (from > 0.0) != (to > 0.0) {
            edge.push(
                [0, 1].map(|axis| side[0][axis] + (side[1][axis] - side[0][axis]) * from / (from - to)),
            );
            region.extend(edge.last());
        }
    }
    if !region.is_empty() {
        panel.add(Mark::area(Ink::Unsafe, region).opacity(0.09).label("Beyond a limit"));
        panel.add(Mark::line(Ink::Unsafe, edge).size(1.2));
    }
}

fn plane(description: &Description, shown: &[Shown<Plant>], axes: [usize; 2]) -> Panel {
    let (plant, units) = (&shown[0].batch.system, axes.map(|axis| description.units()[axis] as f32));
    let curves = curves(shown, usize::MAX, |_, step| [0, 1].map(|side| step.state[axes[side]] * units[side]));
    let [x, y] = [0, 1].map(|side| fitted(&description.names[axes[side]], &curves, side));
    let mut panel = Panel::new("Six rollouts", x, y);
    let is_in_plane = |limit: &&Limit| {
        axes[0] != axes[1] && (0..plant.states()).all(|axis| axes.contains(&axis) || limit.row[axis] == 0.0)
    };
    let line = |limit: &Limit| ([0, 1].map(|side| limit.row[axes[side]] / units[side]), limit.bound);
    let lines: Vec<_> = plant.limits().iter().filter(is_in_plane).map(line).collect();
    lines.iter().for_each(|&(normal, bound)| shade_half_plane(&mut panel, normal, bound));
    // Changing units rounds, so a point on a limit needs a little grace.
    let is_beyond =
        |&[x, y]: &Point| lines.iter().any(|(normal, bound)| normal[0] * x + normal[1] * y > bound + 1e-6);
    trace_all(&mut panel, shown, &curves, &is_beyond);
    shown.iter().zip(&curves).for_each(|(method, curves)| panel.add(heads(method.ink, curves)));
    panel
}

fn draw(experiment: &Experiment, description: &Description, shown: &[Shown<Plant>]) -> Figure {
    let (plant, names) = (&shown[0].batch.system, &description.names);
    let [across, up] = telling_axes(description, plant);
    let (across, across_control) = choice(experiment, ["across", "Across"], names, across);
    let (up, up_control) = choice(experiment, ["up", "Up"], names, up);
    let inputs: Vec<String> = (1..=plant.inputs()).map(|input| format!("u{input}")).collect();
    let strongest =
        |&a: &usize, &b: &usize| description.b[[up, a]].abs().total_cmp(&description.b[[up, b]].abs());
    let (input, input_control) =
        choice(experiment, ["input", "Input"], &inputs, (0..inputs.len()).max_by(strongest).unwrap_or(0));

    let (clock, tick) =
        if description.dt > 0.0 { ("time (s)", description.dt as f32) } else { ("step", 1.0) };
    let end = tick * (plant.objective().horizon - 1) as f32;
    let over_time = |[title, quantity]: [&str; 2],
                     count,
                     limits: Option<[f32; 2]>,
                     value: &dyn Fn(&Step<Plant>) -> f32| {
        let curves = curves(shown, count, |index, step| [tick * index as f32, value(step)]);
        let mut panel =
            Panel::new(title, Axis::linear(clock).range(0.0, end), fitted(quantity, &curves, 1)).aspect(0.45);
        if let Some([low, high]) = limits {
            shade_half_plane(&mut panel, [0.0, -1.0], -low);
            shade_half_plane(&mut panel, [0.0, 1.0], high);
        }
        trace_all(&mut panel, shown, &curves, &|point| {
            limits.is_some_and(|[low, high]| !(low..=high).contains(&point[1]))
        });
        panel
    };
    let (unit, most) = (description.units()[across] as f32, description.input_limits[input] as f32);
    let mut panels = vec![
        plane(description, shown, [across, up]),
        over_time(["The way home", &names[across]], usize::MAX, None, &|step| step.state[across] * unit)
            .aspect(0.68),
        over_time(["Pushes on the first rollout", &inputs[input]], 1, Some([-most, most]), &|step| {
            step.pushes[input] * most
        }),
    ];
    if !plant.limits().is_empty() {
        let excess = |step: &Step<Plant>| {
            let past = |limit: &Limit| {
                limit.row.iter().zip(step.state).map(|(entry, value)| entry * value).sum::<f32>()
                    - limit.bound
            };
            100.0 * plant.limits().iter().map(past).fold(f32::MIN, f32::max)
        };
        panels.push(over_time(
            ["The nearest limit on the state", "past it (% of the limit)"],
            usize::MAX,
            Some([f32::MIN, 0.0]),
            &excess,
        ));
    }
    Figure {
        notes: shown.iter().map(|method| method.summary.clone()).collect(),
        controls: vec![across_control, up_control, input_control],
        animation: Some(Animation { label: clock.into(), span: [0.0, end], seconds: SECONDS_ON_SCREEN }),
        ..Figure::new("cart", panels)
    }
}
