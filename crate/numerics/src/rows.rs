//! A matrix taken a row at a time, without its padding.

use crate::Matrix;

/// These rows of a matrix, in this order.
pub fn gather(matrix: &Matrix, rows: &[usize]) -> Matrix {
    let mut chosen = Matrix::zeros(rows.len(), matrix.columns());
    rows.iter().enumerate().for_each(|(to, &from)| chosen.row_mut(to).copy_from_slice(matrix.row(from)));
    chosen
}

impl Matrix {
    /// Row by row.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = &f32> {
        (0..self.rows()).flat_map(|row| self.row(row))
    }
}
