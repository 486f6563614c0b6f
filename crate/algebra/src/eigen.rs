//! Symmetric eigenproblems, by Householder's reduction and implicit QR steps; and singular values from them.

use crate::{Dense, dot, product, transpose};

/// Each eigenvalue takes two or three steps. The limit only ends a search among numbers that are not finite.
const MOST_STEPS_EACH: usize = 60;

#[derive(Clone, Debug)]
pub struct Eigen {
    /// From the largest down.
    pub values: Vec<f64>,
    /// A row for each value, of length 1.
    pub vectors: Dense,
}

fn subtract(target: &mut [f64], factor: f64, values: &[f64]) {
    target.iter_mut().zip(values).for_each(|(target, value)| *target -= factor * value);
}

/// The sum of the rows from column `start` on, each times its weight.
fn combine(rows: &[Vec<f64>], weights: &[f64], start: usize) -> Vec<f64> {
    let mut sum = vec![0.0; rows[0].len() - start];
    rows.iter().zip(weights).for_each(|(row, weight)| subtract(&mut sum, -weight, &row[start..]));
    sum
}

/// The diagonal and the entries beside it, after reflections that are also applied to the rows of `basis`.
fn tridiagonal(matrix: &Dense, basis: &mut [Vec<f64>]) -> [Vec<f64>; 2] {
    let size = matrix.nrows();
    let mut rows: Vec<Vec<f64>> = matrix.rows().into_iter().map(|row| row.to_vec()).collect();
    let mut beside = vec![0.0; size];
    for next in 1..size {
        let mut mirror = rows[next - 1][next..].to_vec();
        beside[next - 1] = -dot(&mirror, &mirror).sqrt().copysign(mirror[0]);
        mirror[0] -= beside[next - 1];
        let scale = 2.0 / dot(&mirror, &mirror);
        if !scale.is_finite() {
            continue;
        }
        let weights: Vec<f64> = mirror.iter().map(|entry| scale * entry).collect();
        let mut image = combine(&rows[next..], &weights, next);
        let overlap = 0.5 * dot(&image, &weights);
        subtract(&mut image, overlap, &mirror);
        for (index, row) in rows[next..].iter_mut().enumerate() {
            subtract(&mut row[next..], mirror[index], &image);
            subtract(&mut row[next..], image[index], &mirror);
        }
        if let Some(rest) = basis.get_mut(next..) {
            let image = combine(rest, &weights, 0);
            rest.iter_mut().zip(&mirror).for_each(|(row, &entry)| subtract(row, entry, &image));
        }
    }
    [(0..size).map(|index| rows[index][index]).collect(), beside]
}

/// The eigenvalues in no order. The rows of `basis`, if it has any, become their vectors.
fn diagonalise(matrix: &Dense, basis: &mut [Vec<f64>]) -> Vec<f64> {
    let [mut diagonal, mut beside] = tridiagonal(matrix, basis);
    let negligible =
        f64::EPSILON * diagonal.iter().chain(&beside).fold(0.0, |most: f64, entry| most.max(entry.abs()));
    let mut last = diagonal.len().saturating_sub(1);
    for _ in 0..MOST_STEPS_EACH * diagonal.len() {
        while last > 0 && beside[last - 1].abs() <= negligible {
            last -= 1;
        }
        if last == 0 {
            break;
        }
        let first =
            (0..last).rev().take_while(|&index| beside[index].abs() > negligible).last().unwrap_or(last);
        // Wilkinson's shift: the eigenvalue of the last 2 × 2 block that is nearer to its corner.
        let (half, edge) = (0.5 * (diagonal[last - 1] - diagonal[last]), beside[last - 1]);
        let shift = diagonal[last] - edge * edge / (half + libm::hypot(half, edge).copysign(half));
        let (mut lead, mut bulge) = (diagonal[first] - shift, beside[first.min(last - 1)]);
        for index in first..last {
            let length = libm::hypot(lead, bulge);
            let (cos, sin) = if length > 0.0 { (lead / length, bulge / length) } else { (1.0, 0.0) };
            if index > first {
                beside[index - 1] = length;
            }
            let (upper, lower, between) = (diagonal[index], diagonal[index + 1], beside[index]);
            diagonal[index] = cos * cos * upper + 2.0 * cos * sin * between + sin * sin * lower;
            diagonal[index + 1] = sin * sin * upper - 2.0 * cos * sin * between + cos * cos * lower;
            beside[index] = cos * sin * (lower - upper) + (cos * cos - sin * sin) * between;
            if index + 1 < last {
                (lead, bulge) = (beside[index], sin * beside[index + 1]);
                beside[index + 1] *= cos;
            }
            if let Some([upper, lower, ..]) = basis.get_mut(index..) {
                upper
                    .iter_mut()
                    .zip(lower)
                    .for_each(|(a, b)| (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a));
            }
        }
    }
    diagonal
}

fn descending(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[b].total_cmp(&values[a]).then(a.cmp(&b)));
    order
}

impl Eigen {
    /// The matrix must be symmetric.
    pub fn of(matrix: &Dense) -> Self {
        let size = matrix.nrows();
        let mut basis: Vec<Vec<f64>> = Dense::eye(size).rows().into_iter().map(|row| row.to_vec()).collect();
        let values = diagonalise(matrix, &mut basis);
        let order = descending(&values);
        let vectors = Dense::from_shape_fn((size, size), |(row, column)| basis[order[row]][column]);
        Self { values: order.iter().map(|&index| values[index]).collect(), vectors }
    }
}

/// Of a symmetric matrix, from the largest down.
pub fn eigenvalues(matrix: &Dense) -> Vec<f64> {
    let values = diagonalise(matrix, &mut []);
    descending(&values).into_iter().map(|index| values[index]).collect()
}

/// From the largest down. They come from their squares, so those under 10⁻⁷ of the largest are noise.
pub fn singular_values(matrix: &Dense) -> Vec<f64> {
    let turned = transpose(matrix);
    let gram =
        if matrix.nrows() <= matrix.ncols() { product(matrix, &turned) } else { product(&turned, matrix) };
    eigenvalues(&gram).into_iter().map(|square| square.max(0.0).sqrt()).collect()
}

/// The leading singular values and vectors: the nearest matrix of that rank is `leftᵀ · diag(values) · right`.
#[derive(Clone, Debug)]
pub struct Singular {
    pub values: Vec<f64>,
    /// A row for each value. Where the value is zero, so may a row be.
    pub left: Dense,
    pub right: Dense,
}

impl Singular {
    pub fn leading(matrix: &Dense, rank: usize) -> Self {
        if matrix.nrows() > matrix.ncols() {
            let Self { values, left, right } = Self::leading(&transpose(matrix), rank);
            return Self { values, left: right, right: left };
        }
        let vectors = Eigen::of(&product(matrix, &transpose(matrix))).vectors;
        let left = crate::part(&vectors, rank.min(matrix.nrows()), 0..matrix.nrows());
        let mut right = product(&left, matrix);
        let values: Vec<f64> = right
            .rows()
            .into_iter()
            .map(|row| row.iter().map(|entry| entry * entry).sum::<f64>().sqrt())
            .collect();
        right.indexed_iter_mut().for_each(|((row, _), entry)| *entry /= values[row].max(f64::MIN_POSITIVE));
        Self { values, left, right }
    }
}
