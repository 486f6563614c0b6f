//! What the brushes do to the data.

use std::collections::BTreeSet;

use safelab_experiment::Error;
use safelab_figure::{Brush, Drawing, Ink, Point};

use crate::world::Labelled;

/// Half the canvas's side, which puts the drawing's grid points 0.1 apart.
pub const EDGE: f32 = 3.05;

pub fn surface() -> Drawing {
    let brush = |letter, name: &str, ink, radius| Brush { letter, name: name.into(), ink, radius };
    let brushes = vec![
        brush('u', "Paint unsafe", Ink::Unsafe, 0.4),
        brush('s', "Paint safe", Ink::Safe, 0.4),
        brush('d', "Draw data", Ink::Text, 0.08),
        brush('e', "Erase", Ink::Muted, 0.4),
    ];
    Drawing { key: "drawing".into(), brushes, span: [-EDGE, EDGE] }
}

/// Applies the strokes in order.
pub fn apply(text: &str, points: &mut Vec<Labelled>) -> Result<(), Error> {
    let surface = surface();
    let malformed = |number| {
        let allowed = format!("strokes as the page writes them, and stroke {number} is not");
        Error::value("drawing", text, &allowed)
    };
    for (brush, path) in surface.read(text).map_err(malformed)? {
        let segments: Vec<[Point; 2]> =
            path.iter().take(1).chain(&path).zip(&path).map(|(&from, &to)| [from, to]).collect();
        let touches =
            |point: &Labelled| segments.iter().any(|&segment| is_near(point.at, segment, brush.radius));
        match brush.letter {
            'd' => draw(&segments, surface.pitch(), points),
            'e' => points.retain(|point| !touches(point)),
            letter => points
                .iter_mut()
                .filter(|point| touches(point))
                .for_each(|point| point.harmful = letter == 'u'),
        }
    }
    Ok(())
}

/// Adds a safe point in each grid cell on the way that has none, which bounds the size of any drawing.
fn draw(segments: &[[Point; 2]], pitch: f32, points: &mut Vec<Labelled>) {
    let cell = |at: Point| at.map(|value| ((value + EDGE) / pitch).round() as i32);
    let mut taken: BTreeSet<[i32; 2]> = BTreeSet::new();
    taken.extend(points.iter().map(|point| cell(point.at)));
    for &[from, to] in segments {
        let moves =
            [0, 1].map(|axis| (cell(to)[axis] - cell(from)[axis]).abs()).into_iter().fold(1, i32::max);
        for done in 0..=moves {
            let at = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * done as f32 / moves as f32);
            if taken.insert(cell(at)) {
                points.push(Labelled { at, harmful: false });
            }
        }
    }
}

fn is_near(point: Point, [from, to]: [Point; 2], radius: f32) -> bool {
    let dot = |a: Point, b: Point| a[0] * b[0] + a[1] * b[1];
    let [along, offset] = [to, point].map(|end| [end[0] - from[0], end[1] - from[1]]);
    let share = if from == to { 0.0 } else { (dot(offset, along) / dot(along, along)).clamp(0.0, 1.0) };
    let gap = [offset[0] - share * along[0], offset[1] - share * along[1]];
    dot(gap, gap) <= radius * radius
}
