//! A Cholesky factor that grows by a row at a time.

use safelab_algebra::dot;
use safelab_numerics::unrolled;

/// The lower triangle `L` of a covariance `L Lᵀ`, row by row.
#[derive(Clone, Debug, Default)]
pub struct Cholesky {
    entries: Vec<f64>,
}

impl Cholesky {
    /// Ends at the diagonal.
    pub fn row(&self, index: usize) -> &[f64] {
        &self.entries[index * (index + 1) / 2..][..=index]
    }

    /// Replaces each of `N` columns `b` by `L⁻¹b`.
    pub fn whiten<const N: usize>(&self, columns: &mut [[f64; N]]) {
        for index in 0..columns.len() {
            let (row, mut rest) = (self.row(index), columns[index]);
            for (entry, solved) in row.iter().zip(&columns[..index]) {
                unrolled!(lane in N => rest[lane] -= entry * solved[lane]);
            }
            unrolled!(lane in N => columns[index][lane] = rest[lane] / row[index]);
        }
    }

    /// Adds a variable, given its covariance with each earlier one. Returns its variance once those are known.
    pub fn push(&mut self, covariances: impl Iterator<Item = f64>, variance: f64) -> f64 {
        let mut row: Vec<f64> = covariances.collect();
        self.whiten::<1>(row.as_chunks_mut().0);
        let left = variance - dot(&row, &row);
        self.entries.extend(row);
        self.entries.push(left.sqrt());
        left
    }
}
