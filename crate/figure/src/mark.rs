//! The things that a panel draws, in data coordinates.

use serde::{Deserialize, Serialize};

use crate::{Ink, Palette};

pub type Point = [f32; 2];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Line,
    /// A line that is drawn further as the animation runs.
    Trail,
    Area,
    Dots,
    Rings,
    /// An arrow for each two points.
    Arrows,
    Text {
        text: String,
        anchor: Anchor,
    },
    /// Cells between two points: the lower left and the upper right corner.
    Raster(Raster),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Raster {
    pub columns: u32,
    /// Row by row, from the bottom.
    pub values: Vec<f32>,
    pub palette: Palette,
    /// The values at the two ends of the palette.
    pub range: [f32; 2],
    /// Spaces the colours by the logarithm of the value.
    pub log: bool,
}

impl Raster {
    /// Blank at the first end of `range`, and fully inked at the second.
    pub fn tinted(ink: Ink, columns: usize, values: Vec<f32>, range: [f32; 2]) -> Self {
        Self { columns: columns as u32, values, palette: Palette::Tint(ink), range, log: false }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub shape: Shape,
    pub points: Vec<Point>,
    pub ink: Ink,
    /// Puts the mark in the legend.
    pub label: String,
    /// Line width, dot radius or text size, in pixels.
    pub size: f32,
    pub opacity: f32,
    pub dashed: bool,
    /// Splits the points into separate lines or areas of this many each; 0 for one.
    pub each: u32,
    /// Above 1, `points` holds this many equal frames, and the animation glides between them.
    pub frames: u32,
}

impl Mark {
    pub fn new(shape: Shape, ink: Ink, points: impl IntoIterator<Item = Point>) -> Self {
        let size = match shape {
            Shape::Text { .. } => 12.0,
            Shape::Dots | Shape::Rings => 3.0,
            _ => 1.8,
        };
        let points = points.into_iter().collect();
        Self {
            shape,
            points,
            ink,
            label: String::new(),
            size,
            opacity: 1.0,
            dashed: false,
            each: 0,
            frames: 1,
        }
    }

    pub fn line(ink: Ink, points: impl IntoIterator<Item = Point>) -> Self {
        Self::new(Shape::Line, ink, points)
    }

    pub fn area(ink: Ink, points: impl IntoIterator<Item = Point>) -> Self {
        Self::new(Shape::Area, ink, points)
    }

    pub fn dots(ink: Ink, points: impl IntoIterator<Item = Point>) -> Self {
        Self::new(Shape::Dots, ink, points)
    }

    pub fn rectangle(ink: Ink, [left, bottom]: Point, [right, top]: Point) -> Self {
        Self::area(ink, [[left, bottom], [right, bottom], [right, top], [left, top]])
    }

    /// A pale area between a lower and an upper curve.
    pub fn band(ink: Ink, x: &[f32], low: &[f32], high: &[f32]) -> Self {
        let out = x.iter().zip(low);
        let back = x.iter().zip(high).rev();
        Self::area(ink, out.chain(back).map(|(&x, &y)| [x, y])).opacity(0.16)
    }

    pub fn text(ink: Ink, at: Point, anchor: Anchor, text: impl Into<String>) -> Self {
        Self::new(Shape::Text { text: text.into(), anchor }, ink, [at])
    }

    pub fn raster(lower_left: Point, upper_right: Point, raster: Raster) -> Self {
        Self::new(Shape::Raster(raster), Ink::Muted, [lower_left, upper_right])
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    pub fn size(self, size: f32) -> Self {
        Self { size, ..self }
    }

    pub fn opacity(self, opacity: f32) -> Self {
        Self { opacity, ..self }
    }

    pub fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }

    pub fn each(self, each: usize) -> Self {
        Self { each: each as u32, ..self }
    }

    pub fn frames(self, frames: usize) -> Self {
        Self { frames: frames as u32, ..self }
    }

    pub fn moves(&self) -> bool {
        self.frames > 1 || self.shape == Shape::Trail
    }

    /// The mark's separate pieces when `phase` of the animation, from 0 to 1, has passed.
    pub(crate) fn pieces(&self, phase: f32) -> Vec<Vec<Point>> {
        let frames = self.frames.max(1) as usize;
        let count = self.points.len() / frames;
        let (before, after, blend) = between(frames, phase);
        let glide =
            |index| mix(self.points[before * count + index], self.points[after * count + index], blend);
        let points: Vec<Point> = (0..count).map(glide).collect();
        let each = if self.each == 0 { count.max(1) } else { self.each as usize };
        let piece = |points: &[Point]| {
            if self.shape != Shape::Trail {
                return points.to_vec();
            }
            let (before, after, blend) = between(points.len(), phase);
            [&points[..=before], &[mix(points[before], points[after], blend)]].concat()
        };
        points.chunks(each).map(piece).collect()
    }
}

fn between(count: usize, phase: f32) -> (usize, usize, f32) {
    let position = phase.clamp(0.0, 1.0) * (count - 1) as f32;
    let before = position as usize;
    (before, (before + 1).min(count - 1), position.fract())
}

fn mix(from: Point, to: Point, blend: f32) -> Point {
    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * blend)
}
