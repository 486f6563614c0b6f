//! The lab's figures.

mod budgets;
mod diagram;
mod learning;
mod symmetry;
mod updates;

pub use budgets::budgets;
pub use diagram::diagram;
pub use learning::learning;
use safelab_figure::{Axis, Ink, Mark, Panel, Raster};
use safelab_numerics::Matrix;
pub use symmetry::{invariance, jacobian, mixing};
pub use updates::updates;

use crate::wiring::Blocks;

const MOST_CELLS_ACROSS: usize = 64;
/// The 16 × 16 update that the explanatory figures use.
const SMALL: Blocks = Blocks { m1: 4, m2: 4, n1: 4, n2: 4 };
/// The first two of the lab's methods.
const SAMA: Ink = Ink::Series(0);
const LORA: Ink = Ink::Series(1);

/// The sizes of the entries in a matrix's first rows and columns, from the bottom row up.
fn corner(matrix: &Matrix) -> (usize, Vec<f32>) {
    let [rows, columns] = [matrix.rows(), matrix.columns()].map(|length| length.min(MOST_CELLS_ACROSS));
    let size = |value: &f32| if value.is_finite() { value.abs() } else { 0.0 };
    (columns, (0..rows).rev().flat_map(|row| &matrix.row(row)[..columns]).map(size).collect())
}

/// The size at which a heat map of this matrix should be at its darkest.
fn darkest(matrix: &Matrix) -> f32 {
    (0.7 * corner(matrix).1.into_iter().fold(0.0, f32::max)).max(1e-12)
}

fn heat_map(title: &str, matrix: &Matrix, ink: Ink, darkest: f32) -> Panel {
    let ((columns, values), bare) = (corner(matrix), || Axis::linear("").range(0.0, 1.0));
    let mut panel = Panel::new(title, bare(), bare()).aspect(1.0);
    let raster = Raster::tinted(ink, columns, values, [0.0, darkest]);
    panel.add(Mark::raster([0.0; 2], [1.0; 2], raster));
    panel
}

/// A line through the numbers that a panel can hold.
fn curve(ink: Ink, points: impl IntoIterator<Item = [f64; 2]>) -> Mark {
    Mark::line(
        ink,
        points.into_iter().filter(|point| point[1].abs() < 1e30).map(|point| point.map(|value| value as f32)),
    )
    .size(2.0)
}
