//! The action set: what is truly safe, what the learner has proved, and what it has played.

use safelab_engine::Run;
use safelab_experiment::Error;
use safelab_figure::{Anchor, Axis, Control, Figure, Handle, Ink, Mark, Panel, Point, Shape, Stop, number};

use super::replay::Watched;
use crate::learner::Decision;
use crate::runs::is_unsafe;
use crate::spec::LEAST_BOUND;
use crate::world::{Actions, World, direction, dot};

const MOST_PLAYS_SHOWN: usize = 2048;

fn point(x: [f64; 2], scale: f64) -> Point {
    x.map(|value| (scale * value) as f32)
}

pub async fn actions(run: &Run<'_>) -> Result<Figure, Error> {
    let watched = Watched::of(run).await?;
    let Watched { world, moment, ink, .. } = &watched;
    let on_disc = matches!(world.problem.actions, Actions::Disc { .. });
    let high = 1.12 * world.problem.theta_bound.max(1.0) as f32;
    let low = if on_disc || world.problem.theta.iter().any(|&part| part < 0.0) { -high } else { -0.2 };
    let axis = |title| Axis::linear(title).range(low, high);
    let mut panel = Panel::new("", axis("action x₁"), axis("action x₂")).aspect(1.0).wide();

    draw_constraint(&mut panel, world);
    let ends = |scale: &dyn Fn(usize) -> f32| -> Vec<Point> {
        world.rays.iter().enumerate().map(|(index, ray)| point(ray.tip, scale(index).into())).collect()
    };
    let (tips, proved, hoped) =
        (ends(&|_| 1.0), ends(&|ray| moment.rays[ray][0]), ends(&|ray| moment.rays[ray][1]));
    if world.rays.len() >= 64 {
        let outline = |ink, ends: &[Point]| Mark::line(ink, ends.iter().chain(&ends[..1]).copied()).size(1.2);
        panel.add(outline(Ink::Muted, &tips).label("All actions"));
        panel.add(Mark::area(Ink::Safe, proved).opacity(0.24).label("Proved safe"));
        panel.add(outline(Ink::Safe, &hoped).dashed().label("Might be safe"));
    } else {
        let spokes =
            |ink, ends: &[Point]| Mark::line(ink, ends.iter().flat_map(|&end| [[0.0; 2], end])).each(2);
        panel.add(spokes(Ink::Safe, &hoped).size(9.0).opacity(0.15).label("Might be safe"));
        panel.add(spokes(Ink::Safe, &proved).size(9.0).opacity(0.5).label("Proved safe"));
        panel.add(spokes(Ink::Muted, &tips).size(1.2).label("All actions"));
    }

    let rim: Vec<Point> =
        (0..=48).map(|step| moment.ellipse.boundary(point(direction(f64::from(step) / 48.0), 1.0))).collect();
    panel.add(Mark::area(Ink::Text, rim.clone()).opacity(0.14).label("Where θ may be"));
    panel.add(Mark::line(Ink::Text, rim).size(0.8).opacity(0.6));

    let place = |decision: &Decision| point(world.rays[decision.ray].tip, decision.scale.into());
    let recent = moment.decisions.iter().rev().take(MOST_PLAYS_SHOWN);
    let (harmful, harmless): (Vec<_>, Vec<_>) = recent.partition(|decision| is_unsafe(world, **decision));
    panel.add(Mark::dots(*ink, harmless.into_iter().map(place)).size(2.6).opacity(0.75).label("Plays"));
    if !harmful.is_empty() {
        panel.add(Mark::dots(Ink::Unsafe, harmful.into_iter().map(place)).size(2.6).label("Unsafe plays"));
    }
    let latest = place(&watched.decision());
    panel.add(Mark::line(*ink, [[0.0; 2], latest]).size(1.2).label("This play"));
    let best = point(world.optimum().action, 1.0);
    panel.add(Mark::new(Shape::Rings, Ink::Text, [best]).size(6.0).label("Best safe action"));
    panel.add(Mark::text(Ink::Text, [best[0] + 0.04 * (high - low), best[1] + 0.02], Anchor::Middle, "x*"));

    let theta =
        Handle::new("θ", point(world.problem.theta, 1.0), &[("theta1", [1.0, 0.0]), ("theta2", [0.0, 1.0])]);
    panel.handles.push(Handle { reach: Some(world.problem.theta_bound as f32), ..theta });
    let controls = [watched.controls.clone(), vec![gap_dial(world)]].concat();
    Ok(Figure { controls, ..Figure::new("actions", vec![panel]) })
}

fn draw_constraint(panel: &mut Panel, world: &World) {
    let normal = world.problem.normal();
    let length = dot(normal, normal).sqrt();
    if length < 1e-3 {
        return;
    }
    let (unit, distance) = (normal.map(|part| part / length), world.problem.c / length);
    let at =
        |out: f64, along: f64| point([out * unit[0] - along * unit[1], out * unit[1] + along * unit[0]], 1.0);
    let beyond = [at(distance, -9.0), at(distance, 9.0), at(distance + 9.0, 9.0), at(distance + 9.0, -9.0)];
    panel.add(Mark::area(Ink::Unsafe, beyond).opacity(0.1).label("Unsafe (hidden)"));
    panel.add(Mark::line(Ink::Unsafe, [beyond[0], beyond[1]]));
    let aside = if world.problem.actions == Actions::TwoRay { 0.7 } else { 0.0 };
    panel.handles.push(Handle::new("c", at(distance.min(1.08), aside), &[("c", point(normal, 1.0))]));
}

/// Sets the bound so as to give a chosen gap. Dragging the bound itself rarely lands on exactly zero.
fn gap_dial(world: &World) -> Control {
    let (gap, free_load) = (world.optimum().gap, world.free_load());
    let zero = world.zero_gap_bound(world.problem.c, LEAST_BOUND).map(|c| (0.0, c));
    let wider = (1..=50)
        .map(|step| f64::from(step) / 100.0)
        .map(|gap| (gap, ((free_load + gap) * 1e5).round() / 1e5));
    let stops: Vec<(f64, f64)> = zero.into_iter().chain(wider.filter(|&(_, c)| c >= LEAST_BOUND)).collect();
    Control::Dial {
        key: "c".into(),
        label: "Safety gap Δ".into(),
        readout: if gap == 0.0 { "exactly 0".into() } else { number(gap) },
        // Any positive gap sits above the first stop, so that there is always a step down to zero.
        nearest: stops.iter().take_while(|stop| stop.0 < gap - 1e-4 || (stop.0 == 0.0 && gap > 0.0)).count()
            as u32,
        stops: stops.into_iter().map(|(gap, setting)| Stop { name: number(gap), setting }).collect(),
    }
}
