//! ReLU on a whole matrix, forwards and backwards.

use crate::{Floats, Matrix, Simd, vectorized};

impl Matrix {
    /// Cuts negative entries to zero.
    pub fn rectify(&mut self) {
        vectorized!(simd => rectify(simd, self.padded_mut()));
    }

    /// Leaves zero wherever `gates` is not positive.
    pub fn gate(&mut self, gates: &Self) {
        vectorized!(simd => gate(simd, self.padded_mut(), gates.padded()));
    }
}

#[inline(always)]
fn rectify<S: Simd>(simd: S, values: &mut [f32]) {
    for values in values.chunks_exact_mut(Floats::<S>::WIDTH) {
        Floats::load(simd, values, 0).max(0.0).store(values, 0);
    }
}

#[inline(always)]
fn gate<S: Simd>(simd: S, values: &mut [f32], gates: &[f32]) {
    let width = Floats::<S>::WIDTH;
    for (values, gates) in values.chunks_exact_mut(width).zip(gates.chunks_exact(width)) {
        Floats::load(simd, gates, 0).gt(0.0).select(Floats::load(simd, values, 0), 0.0).store(values, 0);
    }
}
