//! Row-wise operations on matrices.

use safelab_numerics::{Matrix, stats};

pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

pub fn map_rows(mut matrix: Matrix, mut change: impl FnMut(usize, &mut [f32])) -> Matrix {
    (0..matrix.rows()).for_each(|row| change(row, matrix.row_mut(row)));
    matrix
}

/// Every row at length 1. A row of zeros stays so.
pub fn unit_rows(matrix: Matrix) -> Matrix {
    map_rows(matrix, |_, row| {
        let square: f64 = row.iter().map(|&value| f64::from(value) * f64::from(value)).sum();
        let factor = if square > 0.0 { 1.0 / square.sqrt() } else { 0.0 };
        row.iter_mut().for_each(|value| *value = (f64::from(*value) * factor) as f32);
    })
}

pub fn softmax(logits: Matrix) -> Matrix {
    map_rows(logits, |_, row| {
        let top = row[argmax(row)];
        // The floor keeps products of probabilities clear of slow subnormal numbers.
        row.iter_mut().for_each(|value| *value = libm::expf((*value - top).clamp(-30.0, 0.0)));
        let sum: f32 = row.iter().sum();
        row.iter_mut().for_each(|value| *value /= sum);
    })
}

fn argmax(row: &[f32]) -> usize {
    stats::argmax(row.len(), |place| row[place])
}

pub fn hard_predictions(probabilities: &Matrix) -> Vec<usize> {
    (0..probabilities.rows()).map(|row| argmax(probabilities.row(row))).collect()
}

/// Gives `share` of each row to all classes evenly, and the rest to its label.
pub fn smoothed(labels: &[usize], classes: usize, share: f32) -> Matrix {
    Matrix::from_fn(labels.len(), classes, |row, class| {
        share / classes as f32 + if labels[row] == class { 1.0 - share } else { 0.0 }
    })
}
