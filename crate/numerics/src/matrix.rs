//! Matrices with rows padded for vectors, and their product in one fixed order.
//!
//! Vectors run along a row of the result, so every entry is summed term by term from the first to
//! the last, whatever the vector width.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::slices::apply;
use crate::{Floats, MAX_WIDTH, Simd, Stream, unrolled, vectorized};

/// With two vectors across, this many rows of sums stay in registers on every instruction set.
const TILE_ROWS: usize = 4;

/// Row-major `f32`s. Each row is followed by padding up to a multiple of [`MAX_WIDTH`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    #[serde(with = "crate::packed")]
    blocks: Vec<Block>,
}

/// Aligned, so that no vector straddles two cache lines.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
struct Block([f32; MAX_WIDTH]);

pub fn product(left: &Matrix, right: &Matrix) -> Matrix {
    let mut product = Matrix::default();
    product.set_product(left, right);
    product
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let mut matrix = Self::default();
        matrix.reshape(rows, columns);
        matrix
    }

    pub fn from_fn(rows: usize, columns: usize, mut entry: impl FnMut(usize, usize) -> f32) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for row in 0..rows {
            for (column, value) in matrix.row_mut(row).iter_mut().enumerate() {
                *value = entry(row, column);
            }
        }
        matrix
    }

    pub fn gaussian(rows: usize, columns: usize, deviation: f32, stream: Stream) -> Self {
        let draws = stream.normal_vec(0, rows * columns);
        Self::from_fn(rows, columns, |row, column| deviation * draws[row * columns + column])
    }

    /// Reuses the memory for another shape. The entries are left unspecified.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        (self.rows, self.columns) = (rows, columns);
        let count = rows * self.stride() / MAX_WIDTH;
        if self.blocks.is_empty() {
            // In one fill, where a build for size would write block by block.
            self.blocks = bytemuck::zeroed_vec(count);
        }
        self.blocks.resize(count, Block::zeroed());
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The distance between rows in [`Self::padded`].
    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.columns.max(1).next_multiple_of(MAX_WIDTH)
    }

    #[inline(always)]
    pub fn padded(&self) -> &[f32] {
        bytemuck::cast_slice(&self.blocks)
    }

    #[inline(always)]
    pub fn padded_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.blocks)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.padded()[row * self.stride()..][..self.columns]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        let (start, columns) = (row * self.stride(), self.columns);
        &mut self.padded_mut()[start..][..columns]
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f32> {
        (0..self.rows).map(move |row| self.row(row)[column])
    }

    /// The columns at these places, in this order.
    pub fn select(&self, columns: &[usize]) -> Self {
        Self::from_fn(self.rows, columns.len(), |row, column| self.row(row)[columns[column]])
    }

    /// Overwrites the columns at these places with those of `source`.
    pub fn scatter(&mut self, columns: &[usize], source: &Self) {
        for row in 0..self.rows {
            let target = self.row_mut(row);
            columns.iter().zip(source.row(row)).for_each(|(&column, &value)| target[column] = value);
        }
    }

    pub fn transposed(&self) -> Self {
        let mut result = Self::default();
        result.set_transposed(self, self.rows);
        result
    }

    /// Becomes the transpose of the first `rows` rows of `source`.
    pub fn set_transposed(&mut self, source: &Self, rows: usize) {
        self.reshape(source.columns, rows);
        let stride = self.stride();
        for row in 0..rows {
            for (target, &value) in self.padded_mut().chunks_exact_mut(stride).zip(source.row(row)) {
                target[row] = value;
            }
        }
    }

    /// Adds `factor` times a matrix of the same shape.
    pub fn add_scaled(&mut self, factor: f32, other: &Self) {
        assert_eq!((self.rows, self.columns), (other.rows, other.columns));
        vectorized!(simd => add_scaled(simd, self.padded_mut(), factor, other.padded()));
    }

    /// `self + factor · other`
    pub fn plus(&self, factor: f32, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.add_scaled(factor, other);
        sum
    }

    pub fn times(mut self, factor: f32) -> Self {
        apply(self.padded_mut(), |value| value * factor);
        self
    }

    /// Becomes `left · right`. Rows of `right` beyond the columns of `left` are ignored.
    pub fn set_product(&mut self, left: &Self, right: &Self) {
        self.multiply::<false>(left, right, None);
    }

    /// Becomes `[left 1] · right`: the last row of `right` starts every sum.
    pub fn set_affine(&mut self, left: &Self, right: &Self) {
        assert_eq!(left.columns + 1, right.rows);
        self.multiply::<false>(left, right, Some(&right.padded()[left.columns * right.stride()..]));
    }

    /// Becomes `[left 1]ᵀ · right`, whose last row is the sum of the rows of `right`.
    pub fn set_affine_transposed(&mut self, left: &Self, right: &Self) {
        self.multiply::<true>(left, right, None);
        let used = self.padded().len();
        self.reshape(left.columns + 1, right.columns);
        vectorized!(simd => sum_rows(simd, right, &mut self.padded_mut()[used..]));
    }

    fn multiply<const TRANSPOSED: bool>(&mut self, left: &Self, right: &Self, start: Option<&[f32]>) {
        let (rows, terms) = if TRANSPOSED { (left.columns, left.rows) } else { (left.rows, left.columns) };
        self.reshape(rows, right.columns);
        let product = Product::<TRANSPOSED> { left, right: &right.padded()[..terms * right.stride()], start };
        vectorized!(simd => product.write(simd, self));
    }
}

#[inline(always)]
fn add_scaled<S: Simd>(simd: S, sums: &mut [f32], factor: f32, values: &[f32]) {
    let width = Floats::<S>::WIDTH;
    for (sums, values) in sums.chunks_exact_mut(width).zip(values.chunks_exact(width)) {
        (Floats::load(simd, sums, 0) + factor * Floats::load(simd, values, 0)).store(sums, 0);
    }
}

#[inline(always)]
fn sum_rows<S: Simd>(simd: S, matrix: &Matrix, sums: &mut [f32]) {
    sums.fill(0.0);
    for row in matrix.padded().chunks_exact(sums.len()) {
        for at in (0..sums.len()).step_by(Floats::<S>::WIDTH) {
            (Floats::load(simd, sums, at) + Floats::load(simd, row, at)).store(sums, at);
        }
    }
}

struct Product<'a, const TRANSPOSED: bool> {
    left: &'a Matrix,
    right: &'a [f32],
    start: Option<&'a [f32]>,
}

impl<const TRANSPOSED: bool> Product<'_, TRANSPOSED> {
    #[inline(always)]
    fn write<S: Simd>(&self, simd: S, result: &mut Matrix) {
        let width = Floats::<S>::WIDTH;
        let mut column = 0;
        while column + width < result.columns {
            self.strip::<S, 2>(simd, result, column);
            column += 2 * width;
        }
        if column < result.columns {
            self.strip::<S, 1>(simd, result, column);
        }
    }

    #[inline(always)]
    fn strip<S: Simd, const VECTORS: usize>(&self, simd: S, result: &mut Matrix, column: usize) {
        let tiled = result.rows - result.rows % TILE_ROWS;
        for row in (0..tiled).step_by(TILE_ROWS) {
            self.tile::<S, TILE_ROWS, VECTORS>(simd, result, row, column);
        }
        for row in tiled..result.rows {
            self.tile::<S, 1, VECTORS>(simd, result, row, column);
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        result: &mut Matrix,
        row: usize,
        column: usize,
    ) {
        let (width, stride) = (Floats::<S>::WIDTH, result.stride());
        let mut first = [Floats::splat(simd, 0.0); VECTORS];
        if let Some(start) = self.start {
            unrolled!(vector in VECTORS => first[vector] = Floats::load(simd, start, column + vector * width));
        }
        let mut sums = [first; ROWS];
        let terms = self.right.chunks_exact(stride);
        if TRANSPOSED {
            for (left, right) in self.left.padded().chunks_exact(self.left.stride()).zip(terms) {
                let (mut factors, left) = ([0.0; ROWS], &left[row..][..ROWS]);
                unrolled!(offset in ROWS => factors[offset] = left[offset]);
                accumulate(simd, &mut sums, factors, &right[column..][..VECTORS * width]);
            }
        } else {
            let count = self.left.columns;
            let mut lefts = [&self.left.padded()[..count]; ROWS];
            unrolled!(offset in ROWS => lefts[offset] = self.left.row(row + offset));
            for (term, right) in (0..count).zip(terms) {
                let mut factors = [0.0; ROWS];
                unrolled!(offset in ROWS => factors[offset] = lefts[offset][term]);
                accumulate(simd, &mut sums, factors, &right[column..][..VECTORS * width]);
            }
        }
        unrolled!(offset in ROWS => {
            let target = &mut result.padded_mut()[(row + offset) * stride + column..][..VECTORS * width];
            unrolled!(vector in VECTORS => sums[offset][vector].store(target, vector * width));
        });
    }
}

#[inline(always)]
fn accumulate<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut [[Floats<S>; VECTORS]; ROWS],
    factors: [f32; ROWS],
    right: &[f32],
) {
    unrolled!(vector in VECTORS => {
        let values = Floats::load(simd, right, vector * Floats::<S>::WIDTH);
        unrolled!(row in ROWS => sums[row][vector] += values * factors[row]);
    });
}
