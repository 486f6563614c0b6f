//! Two methods side by side: their rollouts in the phase plane, and their pushes over time.

use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Animation, Axis, Figure, Handle, Ink, Mark, Panel, Point, Shape};

use super::density::density;
use super::rivals::rivals;
use super::shown::Shown;
use super::track::track;
use super::{bounded, shade_beyond};
use crate::cart::{Cart, DT};
use crate::system::System;

/// Long enough to come home, and short enough to follow.
const MOST_STEPS: usize = 36;

pub async fn cart(run: &Run<'_>, cart: &Cart) -> Result<Figure, Error> {
    rivals(run, cart, |mut shown| {
        shown.iter_mut().flat_map(|method| &mut method.paths).for_each(|path| path.truncate(MOST_STEPS));
        draw(run.experiment, &shown)
    })
    .await
}

fn draw(experiment: &Experiment, shown: &[Shown]) -> Figure {
    let (watched, cart) = (&shown[0], shown[0].batch.system);
    let reach = 1.1 * cart.start[0] + 4.0 * cart.kick[0];
    let clicked = experiment.view_point("state").map(|[p, v]| [p, v.clamp(-cart.v_max, cart.v_max)]);
    let state = clicked.unwrap_or_else(|| watched.telling_state(0.9 * reach));
    let (density, remark) = density(watched, state);
    let seconds = DT * (watched.paths[0].len() - 1) as f32;
    let panels = vec![phase_plane(shown, reach, state), track(shown, reach), pushes(shown, seconds), density];
    Figure {
        notes: shown.iter().map(|method| method.summary.clone()).chain([remark]).collect(),
        animation: Some(Animation { label: "time (s)".into(), span: [0.0, seconds], seconds }),
        ..Figure::new("cart", panels)
    }
}

/// An axis that stays still while its limit is dragged anywhere up to `usual`.
fn limit_axis(title: &str, limit: f32, usual: f32) -> Axis {
    let end = if limit <= usual { usual } else { 1.25 * limit };
    Axis::linear(title).range(-end, end)
}

/// Draws curves faintly in full and boldly as time passes, and marks each point that is beyond a limit.
pub fn trace<P: System>(
    panel: &mut Panel,
    method: &Shown<P>,
    curves: &[Vec<Point>],
    is_beyond: &dyn Fn(&Point) -> bool,
) {
    let (points, each) = (curves.concat(), curves[0].len());
    panel.add(Mark::line(method.ink, points.clone()).each(each).size(1.2).opacity(0.45));
    panel.add(Mark::new(Shape::Trail, method.ink, points.clone()).each(each).size(2.0).label(method.name));
    let beyond: Vec<Point> = points.into_iter().filter(is_beyond).collect();
    if !beyond.is_empty() {
        panel.add(Mark::dots(Ink::Unsafe, beyond).size(3.2).label("Violation"));
    }
}

/// A dot that moves along each curve.
pub fn heads(ink: Ink, curves: &[Vec<Point>]) -> Mark {
    let steps = curves[0].len();
    Mark::dots(ink, (0..steps).flat_map(|step| curves.iter().map(move |curve| curve[step])))
        .frames(steps)
        .size(3.5)
}

fn phase_plane(shown: &[Shown], reach: f32, state: Point) -> Panel {
    let Cart { v_max, wall, .. } = shown[0].batch.system;
    let position = Axis::linear("position (m)").range(-reach, reach);
    let mut panel = Panel::new("Six trips home", position, limit_axis("velocity (m/s)", v_max, 6.0));
    shade_beyond(&mut panel, 1, [-v_max, v_max]);
    if let Some(wall) = wall {
        shade_beyond(&mut panel, 0, [-2.0 * reach, wall.position]);
        let speeds = (-40..=40).map(|share| v_max * share as f32 / 40.0);
        let curve = speeds.map(|v| bounded([wall.last_position(v), v]));
        panel.add(Mark::line(Ink::Unsafe, curve).size(1.4).dashed().label("Last chance to brake"));
        panel.handles.push(Handle::new("p", [wall.position, -0.6 * v_max], &[("p_max", [1.0, 0.0])]));
    }
    for method in shown.iter().rev() {
        let curves: Vec<Vec<Point>> =
            method.paths.iter().map(|path| path.iter().map(|step| step.state).collect()).collect();
        trace(&mut panel, method, &curves, &|&[p, v]| {
            v.abs() > v_max || wall.is_some_and(|wall| p > wall.position)
        });
        panel.add(heads(method.ink, &curves));
    }
    panel.add(Mark::dots(Ink::Text, [state]).size(4.5).label("Clicked state"));
    panel.handles.push(Handle::new("v", [0.55 * reach, v_max], &[("v_max", [0.0, 1.0])]));
    Panel { probe: Some("state".into()), ..panel }
}

fn pushes(shown: &[Shown], seconds: f32) -> Panel {
    let u_max = shown[0].batch.system.u_max;
    let time = Axis::linear("time (s)").range(0.0, seconds);
    let mut panel =
        Panel::new("Pushes on the farthest trip", time, limit_axis("push (m/s²)", u_max, 3.0)).aspect(0.36);
    shade_beyond(&mut panel, 1, [-u_max, u_max]);
    for method in shown.iter().rev() {
        let curve =
            method.paths[0].iter().enumerate().map(|(index, step)| [DT * index as f32, step.pushes[0]]);
        trace(&mut panel, method, &[curve.collect()], &|point| point[1].abs() > u_max);
    }
    panel.handles.push(Handle::new("u", [0.75 * seconds, u_max], &[("u_max", [0.0, 1.0])]));
    panel
}
