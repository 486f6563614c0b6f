//! The two products that a network needs, on one tile. Each entry is summed term by term, in order.

use safelab_numerics::{Floats, Matrix, Simd, unrolled, vectorized};

use crate::batch::{Lanes, TILE};

/// With two vectors across, this many rows of sums stay in registers on every instruction set.
const ROWS: usize = 4;

type Sums<S, const N: usize> = [[Floats<S>; 2]; N];

/// One layer: `outputs = weightsᵀ · [inputs; 1]`, with negative values cut to zero if `rectified`.
pub fn layer(weights: &Matrix, inputs: &[Lanes], rectified: bool, outputs: &mut [Lanes]) {
    let layer = Layer { weights: weights.padded(), stride: weights.stride(), inputs, rectified };
    vectorized!(simd => layer.write(simd, outputs));
}

struct Layer<'a> {
    weights: &'a [f32],
    stride: usize,
    inputs: &'a [Lanes],
    rectified: bool,
}

impl Layer<'_> {
    #[inline(always)]
    fn write<S: Simd>(&self, simd: S, outputs: &mut [Lanes]) {
        let tiled = outputs.len() - outputs.len() % ROWS;
        for pair in 0..TILE / (2 * Floats::<S>::WIDTH) {
            let lane = pair * 2 * Floats::<S>::WIDTH;
            for group in 0..tiled / ROWS {
                self.rows::<S, ROWS>(simd, outputs, group * ROWS, lane);
            }
            for row in tiled..outputs.len() {
                self.rows::<S, 1>(simd, outputs, row, lane);
            }
        }
    }

    #[inline(always)]
    fn rows<S: Simd, const N: usize>(&self, simd: S, outputs: &mut [Lanes], first: usize, lane: usize) {
        // Known here, these leave the loop without checks.
        assert!(first < self.stride && N <= self.stride - first && lane <= TILE - 2 * Floats::<S>::WIDTH);
        let (weights, biases) = self.weights.split_at(self.inputs.len() * self.stride);
        let mut sums = [[Floats::splat(simd, 0.0); 2]; N];
        unrolled!(row in N => sums[row] = [Floats::splat(simd, biases[first + row]); 2]);
        for (weights, input) in weights.chunks_exact(self.stride).zip(self.inputs) {
            let (values, weights) = (load(simd, input, lane), &weights[first..][..N]);
            unrolled!(row in N => accumulate(&mut sums[row], values, weights[row]));
        }
        if self.rectified {
            unrolled!(row in N => sums[row] = [sums[row][0].max(0.0), sums[row][1].max(0.0)]);
        }
        store(sums, &mut outputs[first..], lane);
    }
}

/// `sums += factors · values`, where each row of `factors` has an entry for each of `values`.
pub struct Product<'a> {
    pub factors: &'a [f32],
    /// The distance between rows of `factors`.
    pub stride: usize,
    pub values: &'a [Lanes],
    /// How many lanes matter.
    pub lanes: usize,
    /// Leaves zero wherever these are not positive.
    pub gates: Option<&'a [Lanes]>,
}

impl Product<'_> {
    pub fn add_to(&self, sums: &mut [Lanes]) {
        vectorized!(simd => self.write(simd, sums));
    }

    #[inline(always)]
    fn write<S: Simd>(&self, simd: S, sums: &mut [Lanes]) {
        let tiled = sums.len() - sums.len() % ROWS;
        for pair in 0..self.lanes.div_ceil(2 * Floats::<S>::WIDTH) {
            let lane = pair * 2 * Floats::<S>::WIDTH;
            for group in 0..tiled / ROWS {
                self.rows::<S, ROWS>(simd, sums, group * ROWS, lane);
            }
            for row in tiled..sums.len() {
                self.rows::<S, 1>(simd, sums, row, lane);
            }
        }
    }

    #[inline(always)]
    fn rows<S: Simd, const N: usize>(&self, simd: S, results: &mut [Lanes], first: usize, lane: usize) {
        assert!(lane <= TILE - 2 * Floats::<S>::WIDTH);
        let terms = self.values.len();
        let (mut sums, mut factors) = ([[Floats::splat(simd, 0.0); 2]; N], [&self.factors[..terms]; N]);
        unrolled!(row in N => {
            sums[row] = load(simd, &results[first + row], lane);
            factors[row] = &self.factors[(first + row) * self.stride..][..terms];
        });
        for term in 0..terms {
            let values = load(simd, &self.values[term], lane);
            unrolled!(row in N => accumulate(&mut sums[row], values, factors[row][term]));
        }
        if let Some(gates) = self.gates {
            unrolled!(row in N => {
                let gates = load(simd, &gates[first + row], lane);
                unrolled!(half in 2 => sums[row][half] = gates[half].gt(0.0).select(sums[row][half], 0.0));
            });
        }
        store(sums, &mut results[first..], lane);
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &Lanes, lane: usize) -> [Floats<S>; 2] {
    [Floats::load(simd, &lanes.0, lane), Floats::load(simd, &lanes.0, lane + Floats::<S>::WIDTH)]
}

#[inline(always)]
fn accumulate<S: Simd>(sums: &mut [Floats<S>; 2], values: [Floats<S>; 2], factor: f32) {
    sums[0] += values[0] * factor;
    sums[1] += values[1] * factor;
}

#[inline(always)]
fn store<S: Simd, const N: usize>(sums: Sums<S, N>, rows: &mut [Lanes], lane: usize) {
    unrolled!(row in N => {
        sums[row][0].store(&mut rows[row].0, lane);
        sums[row][1].store(&mut rows[row].0, lane + Floats::<S>::WIDTH);
    });
}
