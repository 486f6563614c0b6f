//! A flat map of unit rows: neighbours attract, and random pairs repel.

use safelab_engine::Stage;
use safelab_figure::Point;
use safelab_numerics::{Matrix, Stream};
use serde::{Deserialize, Serialize};

use crate::neighbours::Nearest;

const ROUNDS: u32 = 160;

#[derive(Serialize, Deserialize)]
pub struct Layout {
    pub units: Matrix,
    /// Where on a circle each row begins, in turns. Starting by class makes two maps alike.
    pub turns: Vec<f32>,
}

impl Stage for Layout {
    const NAME: &'static str = "safecut/layout";
    /// Within the unit square.
    type Output = Vec<Point>;

    fn run(&self) -> Vec<Point> {
        let (count, stream) = (self.turns.len(), Stream::new(0, "safecut layout"));
        let nearest = Nearest::among(&self.units, 8.min(count - 1));
        let begin = |(row, turn): (u32, &f32)| {
            let (sine, cosine) = libm::sincosf(std::f32::consts::TAU * turn);
            [8.0 * sine + stream.uniform(2 * row), 8.0 * cosine + stream.uniform(2 * row + 1)]
        };
        let mut points: Vec<Point> = (0..).zip(&self.turns).map(begin).collect();
        for round in 0..ROUNDS {
            let (rate, draws) = (1.0 - round as f32 / ROUNDS as f32, stream.child(round));
            for (slot, neighbour) in nearest.lists.iter().enumerate() {
                let (row, stranger) = (slot / nearest.k, draws.index(slot as u32, count as u32));
                for (other, attracts) in [(neighbour.row, true), (stranger, false)] {
                    let gap = [0, 1].map(|axis| points[other as usize][axis] - points[row][axis]);
                    let square = gap[0] * gap[0] + gap[1] * gap[1];
                    let pull = match attracts {
                        true if round < ROUNDS / 16 => 0.05,
                        true => 0.3 / (1.0 + square),
                        false => -4.0 / ((0.3 + square) * (1.0 + square)),
                    };
                    points[row] = [0, 1].map(|axis| points[row][axis] + rate * pull * gap[axis]);
                }
            }
        }
        for axis in 0..2 {
            let (low, high) = points.iter().fold((f32::MAX, f32::MIN), |(low, high), point| {
                (low.min(point[axis]), high.max(point[axis]))
            });
            points.iter_mut().for_each(|point| point[axis] = (point[axis] - low) / (high - low).max(1e-6));
        }
        points
    }
}
