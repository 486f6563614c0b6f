//! A rectangle of cells, and pictures of values at their centres.

use safelab_figure::{Ink, Mark, Point, Raster};

#[derive(Clone, Copy, Debug)]
pub struct Cells {
    /// The lower left and the upper right.
    pub corners: [Point; 2],
    /// Columns and rows.
    pub counts: [usize; 2],
}

impl Cells {
    fn centre(&self, index: usize) -> Point {
        let ([low, high], place) = (self.corners, [index % self.counts[0], index / self.counts[0]]);
        [0, 1].map(|axis| {
            low[axis] + (high[axis] - low[axis]) * (place[axis] as f32 + 0.5) / self.counts[axis] as f32
        })
    }

    /// Row by row, from the bottom.
    pub fn centres(&self) -> Vec<Point> {
        (0..self.counts[0] * self.counts[1]).map(|index| self.centre(index)).collect()
    }

    /// How many of the points fall in each cell. Those outside count at the edge.
    pub fn histogram(&self, points: impl IntoIterator<Item = Point>) -> Vec<f32> {
        let ([low, high], mut counts) = (self.corners, vec![0.0; self.counts[0] * self.counts[1]]);
        for point in points {
            let place =
                |axis: usize| (point[axis] - low[axis]) / (high[axis] - low[axis]) * self.counts[axis] as f32;
            let [column, row] = [0, 1].map(|axis| (place(axis) as usize).min(self.counts[axis] - 1));
            counts[row * self.counts[0] + column] += 1.0;
        }
        counts
    }

    /// A bar for each of one row of cells.
    pub fn bars(&self, ink: Ink, heights: &[f32]) -> Mark {
        let half = 0.45 * (self.corners[1][0] - self.corners[0][0]) / self.counts[0] as f32;
        let bar = |([x, _], &height): (Point, &f32)| {
            [[x - half, 0.0], [x + half, 0.0], [x + half, height], [x - half, height]]
        };
        Mark::area(ink, self.centres().into_iter().zip(heights).flat_map(bar)).each(4)
    }

    /// Blank at the first end of `range`, and fully inked at the second.
    pub fn shade(&self, ink: Ink, values: &[f32], range: [f32; 2]) -> Mark {
        let values = values.iter().map(|&value| if value.is_finite() { value } else { range[0] }).collect();
        let raster = Raster::tinted(ink, self.counts[0], values, range);
        Mark { ink, ..Mark::raster(self.corners[0], self.corners[1], raster) }
    }

    /// Where the values cross `level`, by marching squares.
    pub fn contour(&self, ink: Ink, values: &[f32], level: f32) -> Mark {
        let (columns, mut ends) = (self.counts[0], Vec::new());
        for first in (0..values.len() - columns).filter(|first| first % columns + 1 < columns) {
            let ring = [first, first + 1, first + columns + 1, first + columns, first];
            if ring.iter().all(|&at| values[at].is_finite()) {
                let crosses = |edge: &&[usize]| (values[edge[0]] <= level) != (values[edge[1]] <= level);
                ends.extend(ring.windows(2).filter(crosses).map(|edge| {
                    let share = (level - values[edge[0]]) / (values[edge[1]] - values[edge[0]]);
                    let [from, to] = [self.centre(edge[0]), self.centre(edge[1])];
                    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
                }));
            }
        }
        Mark::line(ink, ends).each(2)
    }
}

/// The least and the most.
pub fn extent(values: &[f32]) -> [f32; 2] {
    values.iter().fold([f32::MAX, f32::MIN], |[low, high], &value| [low.min(value), high.max(value)])
}
