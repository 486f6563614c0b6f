//! The carts themselves, each with a gauge for its speed and one for its push.

use safelab_figure::{Anchor, Axis, Ink, Mark, Panel, Point, Shape};

use super::shown::Shown;
use crate::rollout::Step;

/// A gauge stops growing at this many times its limit.
const FULL_SCALE: f32 = 2.5;

pub fn track(shown: &[Shown], reach: f32) -> Panel {
    let position = Axis::linear("position (m)").range(-1.15 * reach, 1.15 * reach);
    let mut panel = Panel::new("The farthest trip", position, Axis::linear("").range(0.0, 2.0)).aspect(0.6);
    panel.add(Mark::line(Ink::Muted, [[0.0, 0.0], [0.0, 2.0]]).size(1.0).dashed().label("Home"));
    if let Some(wall) = shown[0].batch.system.wall {
        panel.add(Mark::rectangle(Ink::Unsafe, [wall.position, 0.0], [2.0 * reach, 2.0]).opacity(0.09));
    }
    for (method, place) in shown.iter().zip(0..) {
        let floor = if shown.len() == 1 { 0.6 } else { 1.1 - place as f32 };
        lane(&mut panel, method, floor, reach);
    }
    panel
}

fn corners([left, right]: [f32; 2], [bottom, top]: [f32; 2]) -> Vec<Point> {
    vec![[left, bottom], [right, bottom], [right, top], [left, top]]
}

fn lane(panel: &mut Panel, method: &Shown, floor: f32, reach: f32) {
    let (path, cart, unit) = (&method.paths[0], method.batch.system, 0.15 * reach);
    // `outline` places points relative to the cart: across in gauge lengths, and up from its rail.
    let moving = |shape, ink, outline: &dyn Fn(&Step) -> Vec<Point>| {
        let frame = |step: &Step| {
            let position = step.state[0];
            outline(step).into_iter().map(move |[across, up]| [position + unit * across, floor + up])
        };
        Mark::new(shape, ink, path.iter().flat_map(frame)).frames(path.len())
    };
    panel.add(Mark::line(Ink::Muted, [[-2.0 * reach, floor], [2.0 * reach, floor]]).size(1.5));
    panel.add(Mark::text(method.ink, [1.1 * reach, floor + 0.76], Anchor::End, method.name).size(13.0));
    for (legal, ink, size) in [(true, method.ink, 1.6), (false, Ink::Unsafe, 3.2)] {
        let steps = path.iter().filter(|step| step.legal == legal);
        panel.add(Mark::dots(ink, steps.map(|step| [step.state[0], floor - 0.05])).size(size));
    }
    panel.add(moving(Shape::Area, method.ink, &|_| corners([-0.8, 0.8], [0.06, 0.28])));
    panel.add(moving(Shape::Dots, Ink::Text, &|_| vec![[-0.45, 0.05], [0.45, 0.05]]).size(5.0));

    let speed = |step: &Step| step.state[1] / cart.v_max;
    let push = |step: &Step| step.pushes[0] / cart.u_max;
    for (name, height, share) in [("speed", 0.6, &speed as &dyn Fn(&Step) -> f32), ("push", 0.42, &push)] {
        let bar = |span| corners(span, [height - 0.04, height + 0.04]);
        let within = |step: &Step| share(step).clamp(-1.0, 1.0);
        panel.add(moving(Shape::Area, Ink::Grid, &|_| bar([-1.0, 1.0])));
        panel.add(moving(Shape::Area, method.ink, &|step| bar([0.0, within(step)])));
        let over = |step: &Step| bar([within(step), share(step).clamp(-FULL_SCALE, FULL_SCALE)]);
        panel.add(moving(Shape::Area, Ink::Unsafe, &over));
        let stops = [-1.0, 1.0].map(|side| [[side, height - 0.07], [side, height + 0.07]]).concat();
        panel.add(moving(Shape::Line, Ink::Unsafe, &|_| stops.clone()).each(2));
        let label = Shape::Text { text: name.into(), anchor: Anchor::End };
        panel.add(moving(label, Ink::Muted, &|_| vec![[-1.15, height]]).size(11.0));
    }
}
