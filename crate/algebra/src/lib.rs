//! Dense matrices in `f64`, with sums in a fixed order, so that every platform gives the same bits.

mod eigen;

use std::ops::Range;

pub use eigen::{Eigen, Singular, eigenvalues, singular_values};
use ndarray::Array2;
use safelab_numerics::Matrix;

pub type Dense = Array2<f64>;

pub fn widened(matrix: &Matrix) -> Dense {
    Dense::from_shape_fn((matrix.rows(), matrix.columns()), |(row, column)| matrix.row(row)[column].into())
}

/// The first `rows`, in `f32`.
pub fn narrowed(matrix: &Dense, rows: usize) -> Matrix {
    Matrix::from_fn(rows, matrix.ncols(), |row, column| matrix[[row, column]] as f32)
}

#[inline]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

/// Each entry is summed from its first term to its last. ndarray's own product would fuse on some machines.
pub fn product(left: &Dense, right: &Dense) -> Dense {
    let (right, width) = (right.as_standard_layout(), right.ncols());
    let terms = right.as_slice().expect("the layout is standard");
    let mut result = vec![0.0; left.nrows() * width];
    for (row, sums) in result.chunks_exact_mut(width.max(1)).enumerate() {
        for (term, values) in terms.chunks_exact(width).enumerate() {
            let factor = left[[row, term]];
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
        }
    }
    Dense::from_shape_vec((left.nrows(), width), result).expect("it has every entry")
}

pub fn transpose(matrix: &Dense) -> Dense {
    Dense::from_shape_fn((matrix.ncols(), matrix.nrows()), |(row, column)| matrix[[column, row]])
}

pub fn largest(matrix: &Dense) -> f64 {
    matrix.iter().map(|value| value.abs()).fold(0.0, |most, size| if size <= most { most } else { size })
}

/// `first + scale · second`.
pub fn plus(first: &Dense, scale: f64, second: &Dense) -> Dense {
    Dense::from_shape_fn(first.dim(), |at| first[at] + scale * second[at])
}

pub fn scaled(scale: f64, matrix: &Dense) -> Dense {
    Dense::from_shape_fn(matrix.dim(), |at| scale * matrix[at])
}

pub fn part(matrix: &Dense, rows: usize, columns: Range<usize>) -> Dense {
    Dense::from_shape_fn((rows, columns.len()), |(row, column)| matrix[[row, columns.start + column]])
}

/// X with `left · X = right`, by Gauss–Jordan elimination.
pub fn solve(left: &Dense, right: &Dense) -> Dense {
    let size = left.nrows();
    let joined =
        |(row, column)| if column < size { left[[row, column]] } else { right[[row, column - size]] };
    let mut rows = Dense::from_shape_fn((size, size + right.ncols()), joined);
    for step in 0..size {
        let by_size = |&a: &usize, &b: &usize| rows[[a, step]].abs().total_cmp(&rows[[b, step]].abs());
        let best = (step..size).max_by(by_size).unwrap_or(step);
        let pivot = rows[[best, step]];
        for column in 0..rows.ncols() {
            rows.swap([step, column], [best, column]);
            rows[[step, column]] /= pivot;
        }
        for row in (0..size).filter(|&row| row != step) {
            let factor = rows[[row, step]];
            (0..rows.ncols()).for_each(|column| rows[[row, column]] -= factor * rows[[step, column]]);
        }
    }
    part(&rows, size, size..rows.ncols())
}

/// Whether the matrix, plus `shift` times the identity, is positive definite. It must be symmetric.
pub fn is_definite(matrix: &Dense, shift: f64) -> bool {
    let size = matrix.nrows();
    let mut rest = plus(matrix, shift * largest(matrix).max(f64::MIN_POSITIVE), &Dense::eye(size));
    (0..size).all(|step| {
        for row in step + 1..size {
            let factor = rest[[row, step]] / rest[[step, step]];
            (step..size).for_each(|column| rest[[row, column]] -= factor * rest[[step, column]]);
        }
        rest[[step, step]] > 0.0
    })
}
