//! Two methods side by side: their rollouts in the phase plane, and their pushes over time.

use safelab_engine::Run;
use safelab_experiment::{Error, Experiment};
use safelab_figure::{Animation, Axis, Binding, Control, Figure, Handle, Ink, Mark, Panel, Point, Shape};

use super::density::density;
use super::shade_beyond;
use super::shown::Shown;
use super::track::track;
use crate::cart::{Cart, DT};
use crate::method::Method;
use crate::optimum;
use crate::results::{distinct_plans, fresh_runs};
use crate::spec::chosen_methods;
use crate::training::{Training, train};

pub async fn cart(run: &Run<'_>) -> Result<Figure, Error> {
    let experiment = run.experiment;
    let (watched, _, watch_control) = experiment.viewed_method();
    let (mut pair, rivals): (Vec<_>, Vec<_>) =
        chosen_methods(experiment).into_iter().partition(|method| method.1.id == watched.id);
    let named = rivals.iter().find(|rival| Some(&rival.1.id) == experiment.view.get("rival"));
    let mut controls = vec![watch_control];
    if let Some(&rival) = named.or(rivals.first()) {
        let options = rivals.iter().map(|rival| (rival.1.id.clone(), rival.1.name.clone())).collect();
        controls.push(Control::Choice {
            key: "rival".into(),
            label: "Against".into(),
            value: rival.1.id.clone(),
            options,
        });
        pair.push(rival);
    }
    let last = experiment.whole("iterations");
    let iteration = experiment.view_step("iteration", last).unwrap_or(last);
    controls.push(Control::Scrubber {
        key: "iteration".into(),
        label: "Iteration".into(),
        value: iteration,
        last,
        readout: if iteration == last { format!("{last} (deployed)") } else { iteration.to_string() },
    });

    let table = match pair.iter().any(|method| method.0 == Method::Optimum) {
        true => Some(optimum::solve(run, Cart::of(experiment)).await?),
        false => None,
    };
    let figure = |runs: &[Training]| {
        let shown =
            pair.iter().map(|&method| Shown::new(experiment, method, runs, table.as_ref(), iteration));
        Figure { controls: controls.clone(), ..draw(experiment, &shown.collect::<Vec<_>>()) }
    };
    let plans = distinct_plans(experiment, pair.iter().map(|method| method.0));
    let mut runs = fresh_runs(experiment, &plans, &[experiment.whole("seed")]);
    train(run, &mut runs, |runs, _| run.preview(|| vec![figure(runs)])).await?;
    Ok(figure(&runs))
}

fn draw(experiment: &Experiment, shown: &[Shown]) -> Figure {
    let (watched, cart) = (&shown[0], shown[0].batch.cart);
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

fn limit_handle(label: &str, key: &str, at: Point) -> Handle {
    Handle {
        label: label.into(),
        at,
        bindings: vec![Binding { key: key.into(), weights: [0.0, 1.0] }],
        reach: None,
    }
}

/// Draws curves faintly in full and boldly as time passes, and marks each point that is beyond `limit`.
fn trace(panel: &mut Panel, method: &Shown, curves: &[Vec<Point>], limit: f32) {
    let (points, each) = (curves.concat(), curves[0].len());
    panel.add(Mark::line(method.ink, points.clone()).each(each).size(1.2).opacity(0.45));
    panel.add(Mark::new(Shape::Trail, method.ink, points.clone()).each(each).size(2.0).label(method.name));
    let beyond: Vec<Point> = points.into_iter().filter(|point| point[1].abs() > limit).collect();
    if !beyond.is_empty() {
        panel.add(Mark::dots(Ink::Unsafe, beyond).size(3.2).label("Violation"));
    }
}

fn phase_plane(shown: &[Shown], reach: f32, state: Point) -> Panel {
    let v_max = shown[0].batch.cart.v_max;
    let position = Axis::linear("position (m)").range(-reach, reach);
    let mut panel = Panel::new("Six trips home", position, limit_axis("velocity (m/s)", v_max, 6.0));
    shade_beyond(&mut panel, 1, [-v_max, v_max]);
    for method in shown.iter().rev() {
        let curves: Vec<Vec<Point>> =
            method.paths.iter().map(|path| path.iter().map(|step| step.state).collect()).collect();
        trace(&mut panel, method, &curves, v_max);
        let steps = curves[0].len();
        let heads = (0..steps).flat_map(|step| curves.iter().map(move |curve| curve[step]));
        panel.add(Mark::dots(method.ink, heads).frames(steps).size(3.5));
    }
    panel.add(Mark::dots(Ink::Text, [state]).size(4.5).label("Clicked state"));
    panel.handles.push(limit_handle("v", "v_max", [0.55 * reach, v_max]));
    Panel { probe: Some("state".into()), ..panel }
}

fn pushes(shown: &[Shown], seconds: f32) -> Panel {
    let u_max = shown[0].batch.cart.u_max;
    let time = Axis::linear("time (s)").range(0.0, seconds);
    let mut panel =
        Panel::new("Pushes on the farthest trip", time, limit_axis("push (m/s²)", u_max, 3.0)).aspect(0.36);
    shade_beyond(&mut panel, 1, [-u_max, u_max]);
    for method in shown.iter().rev() {
        let curve = method.paths[0].iter().enumerate().map(|(index, step)| [DT * index as f32, step.push]);
        trace(&mut panel, method, &[curve.collect()], u_max);
    }
    panel.handles.push(limit_handle("u", "u_max", [0.75 * seconds, u_max]));
    panel
}
