//! The lab's figures.

mod cart;
mod density;
mod dominance;
mod gain;
mod landscape;
mod learning;
mod plant;
mod rivals;
mod shown;
mod step;
mod track;

pub use cart::cart;
pub use dominance::dominance;
pub use gain::gain;
pub use landscape::landscape;
pub use learning::learning;
pub use plant::plant;
pub use step::step;

use safelab_figure::{Axis, Ink, Mark, Panel, Point, number};

/// Far beyond any axis, and still a sane number of pixels.
const OFF_SCALE: f32 = 1e4;

fn pair_text([first, second]: Point) -> String {
    format!("({}, {})", number(first.into()), number(second.into()))
}

/// Keeps a point of a diverged run finite.
fn bounded(point: Point) -> Point {
    point.map(|value| if value.is_nan() { OFF_SCALE } else { value.clamp(-OFF_SCALE, OFF_SCALE) })
}

/// The corners of a box around `points`, with room to spare.
fn bounds(points: &[Point]) -> [Point; 2] {
    let end = |axis: usize, pick: fn(f32, f32) -> f32| points.iter().map(|point| point[axis]).fold(0.0, pick);
    let spare = |axis| 0.5 + 0.1 * (end(axis, f32::max) - end(axis, f32::min));
    [
        [0, 1].map(|axis| end(axis, f32::min) - spare(axis)),
        [0, 1].map(|axis| end(axis, f32::max) + spare(axis)),
    ]
}

fn gain_panel(title: &str, [low, high]: [Point; 2]) -> Panel {
    let x = Axis::linear("K₁, the gain on position").range(low[0], high[0]);
    Panel::new(title, x, Axis::linear("K₂, the gain on velocity").range(low[1], high[1]))
}

/// Shades what lies beyond two limits on one axis.
fn shade_beyond(panel: &mut Panel, axis: usize, limits: [f32; 2]) {
    let at = |along: f32, across: f32| if axis == 0 { [along, across] } else { [across, along] };
    for (limit, outside) in limits.into_iter().zip([-OFF_SCALE, OFF_SCALE]) {
        let region = Mark::rectangle(Ink::Unsafe, at(limit, -OFF_SCALE), at(outside, OFF_SCALE));
        panel.add(region.opacity(0.09).label("Beyond a limit"));
        panel.add(Mark::line(Ink::Unsafe, [at(limit, -OFF_SCALE), at(limit, OFF_SCALE)]).size(1.2));
    }
}
