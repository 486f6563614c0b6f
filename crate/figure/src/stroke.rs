//! Marks in pixels: the few things that SVG and a canvas can both draw.

use crate::{Anchor, Mark, Point, Raster, Shape, Theme};

const SHADES: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    Lines {
        pieces: Vec<Vec<Point>>,
        width: f32,
        dashed: bool,
    },
    /// `crisp` turns off smoothing, which would leave seams between cells.
    Areas {
        pieces: Vec<Vec<Point>>,
        crisp: bool,
    },
    Dots {
        centres: Vec<Point>,
        radius: f32,
    },
    /// `turned` text reads upwards.
    Text {
        at: Point,
        text: String,
        anchor: Anchor,
        size: f32,
        turned: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stroke {
    pub geometry: Geometry,
    pub colour: String,
    pub opacity: f32,
}

impl Stroke {
    pub(crate) fn text(colour: String, at: Point, anchor: Anchor, size: f32, text: &str) -> Self {
        let geometry = Geometry::Text { at, text: text.into(), anchor, size, turned: false };
        Self { geometry, colour, opacity: 1.0 }
    }

    /// Draws a mark whose `pieces` are already in pixels.
    pub(crate) fn of(mark: &Mark, pieces: Vec<Vec<Point>>, theme: Theme) -> Vec<Self> {
        let lines = |pieces, width| Geometry::Lines { pieces, width, dashed: mark.dashed };
        let geometry = match &mark.shape {
            Shape::Line | Shape::Trail => lines(pieces, mark.size),
            Shape::Area => Geometry::Areas { pieces, crisp: false },
            Shape::Dots => Geometry::Dots { centres: pieces.concat(), radius: mark.size },
            Shape::Rings => lines(pieces.concat().into_iter().map(|at| ring(at, mark.size)).collect(), 1.6),
            Shape::Arrows => lines(pieces.concat().chunks_exact(2).map(arrow).collect(), mark.size),
            Shape::Text { text, anchor } => {
                let label = |&at| Self::text(theme.colour(mark.ink), at, *anchor, mark.size, text);
                return pieces.iter().flatten().map(label).collect();
            }
            Shape::Raster(raster) => return cells(raster, &pieces.concat(), theme, mark.opacity),
        };
        vec![Self { geometry, colour: theme.colour(mark.ink), opacity: mark.opacity }]
    }
}

fn ring([x, y]: Point, radius: f32) -> Vec<Point> {
    let angles = (0..=24).map(|step| libm::sincosf(step as f32 * std::f32::consts::TAU / 24.0));
    angles.map(|(sin, cos)| [x + radius * cos, y + radius * sin]).collect()
}

fn arrow(ends: &[Point]) -> Vec<Point> {
    let ([x0, y0], [x, y]) = (ends[0], ends[1]);
    let share = (7.0 / libm::hypotf(x - x0, y - y0)).min(0.35);
    let (dx, dy) = ((x - x0) * share, (y - y0) * share);
    vec![
        ends[0],
        [x, y],
        [x - dx + dy / 2.0, y - dy - dx / 2.0],
        [x, y],
        [x - dx - dy / 2.0, y - dy + dx / 2.0],
    ]
}

/// One stroke for each shade, with runs of equal cells merged.
fn cells(raster: &Raster, corners: &[Point], theme: Theme, opacity: f32) -> Vec<Stroke> {
    let &[[left, bottom], [right, top]] = corners else { return Vec::new() };
    let columns = raster.columns.max(1) as usize;
    let rows = raster.values.len() / columns;
    let warp = |value: f32| if raster.log { libm::logf(value) } else { value };
    let [low, high] = raster.range.map(warp);
    let shade = |value| (((warp(value) - low) / (high - low) * SHADES as f32) as usize).min(SHADES - 1);
    let x = |column: usize| left + (right - left) * column as f32 / columns as f32;
    let y = |row: usize| bottom + (top - bottom) * row as f32 / rows as f32;
    let mut by_shade = vec![Vec::new(); SHADES];
    for (row, values) in raster.values.chunks_exact(columns).enumerate() {
        let mut start = 0;
        for run in values.chunk_by(|&a, &b| shade(a) == shade(b)) {
            let (x0, x1, y0, y1) = (x(start), x(start + run.len()), y(row), y(row + 1));
            by_shade[shade(run[0])].push(vec![[x0, y0], [x1, y0], [x1, y1], [x0, y1]]);
            start += run.len();
        }
    }
    let stroke = |(shade, pieces)| Stroke {
        geometry: Geometry::Areas { pieces, crisp: true },
        colour: theme.shade(raster.palette, shade as f32 / (SHADES - 1) as f32),
        opacity,
    };
    by_shade.into_iter().enumerate().filter(|(_, pieces)| !pieces.is_empty()).map(stroke).collect()
}
