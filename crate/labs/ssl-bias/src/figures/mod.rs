//! The lab's figures.

mod curves;
mod images;
mod inside;
mod map;

pub use curves::{features, staircase};
pub use images::{image, spectrum};
pub use inside::{Snapshots, inside};
pub use map::map;
use safelab_figure::{Axis, Ink, Mark, Panel, Point};

const SHADES: u8 = 8;

/// Signed pixels, row by row from the top. They are darkest at `full`.
fn picture(title: &str, pixels: &[f32], columns: usize, full: f32) -> Panel {
    let [width, height] = [columns, pixels.len() / columns].map(|length| length as f32);
    let panel = Panel::new(title, Axis::linear("").range(0.0, width), Axis::linear("").range(0.0, height));
    let mut panel = panel.aspect((height / width).max(0.2));
    let shade = |value: f32| ((value.abs() / full).min(1.0) * f32::from(SHADES)).round() as u8;
    let square = |pixel: usize| -> [Point; 4] {
        let (left, top) = ((pixel % columns) as f32, height - (pixel / columns) as f32);
        [[left, top], [left + 1.0, top], [left + 1.0, top - 1.0], [left, top - 1.0]]
    };
    for (level, is_negative) in (1..=SHADES).flat_map(|level| [(level, false), (level, true)]) {
        let own: Vec<Point> = (0..pixels.len())
            .filter(|&pixel| shade(pixels[pixel]) == level && (pixels[pixel] < 0.0) == is_negative)
            .flat_map(square)
            .collect();
        if !own.is_empty() {
            panel.add(
                Mark::area(Ink::Series(is_negative.into()), own)
                    .each(4)
                    .opacity(f32::from(level) / f32::from(SHADES)),
            );
        }
    }
    panel
}

fn largest(values: &[f32]) -> f32 {
    values.iter().fold(1e-12, |most: f32, value| most.max(value.abs()))
}
