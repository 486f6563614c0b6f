//! Counter-based random streams. Twin: `shaders/shared/random.wgsl`.

use serde::{Deserialize, Serialize};

use crate::special::normal_quantile;
use crate::{Bits, Floats, Simd};

const WEYL: u32 = 0x9E37_79B9;
// Low-bias multipliers from Wellons's search of 32-bit hash functions.
const MULTIPLIERS: [u32; 2] = [0x21F0_AAAD, 0x735A_2D97];

/// A sequence of 2³² random words, any of which can be read directly.
///
/// A draw depends only on the stream and its counter, so results do not change with how work is split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stream {
    /// What a shader needs to draw the same bits.
    pub key: [u32; 2],
}

impl Stream {
    /// The stream that `seed` gives to one purpose, such as `"reward noise"`.
    pub fn new(seed: u32, purpose: &str) -> Self {
        let root = Self { key: [0x243F_6A88, 0x85A3_08D3] };
        purpose.bytes().fold(root.child(seed), |stream, byte| stream.child(byte.into()))
    }

    /// An independent stream for one run, iteration or particle.
    pub fn child(self, index: u32) -> Self {
        let swapped = Self { key: [self.key[1], !self.key[0]] };
        Self { key: [self.bits(index), swapped.bits(index)] }
    }

    /// The second key enters halfway, so that no stream is a shifted copy of another.
    pub fn bits(self, counter: u32) -> u32 {
        let x = counter.wrapping_mul(WEYL).wrapping_add(self.key[0]);
        let x = (x ^ (x >> 16)).wrapping_mul(MULTIPLIERS[0]);
        let x = (x ^ (x >> 15) ^ self.key[1]).wrapping_mul(MULTIPLIERS[1]);
        x ^ (x >> 15)
    }

    /// Uniform on (0, 1), at the midpoints of 2²³ cells.
    pub fn uniform(self, counter: u32) -> f32 {
        ((self.bits(counter) >> 9) as f32 + 0.5) * f32::EPSILON
    }

    /// Uniform on `0..count`.
    pub fn index(self, counter: u32, count: u32) -> u32 {
        ((u64::from(self.bits(counter)) * u64::from(count)) >> 32) as u32
    }

    /// `0..count` in a random order.
    pub fn shuffled(self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        (1..count as u32).for_each(|last| order.swap(last as usize, self.index(last, last + 1) as usize));
        order
    }

    /// [`Self::uniform`] at the counters from `first` on.
    #[inline(always)]
    pub fn uniforms<S: Simd>(self, simd: S, first: u32) -> Floats<S> {
        let x = Bits::counting_from(simd, 0) * WEYL + first.wrapping_mul(WEYL).wrapping_add(self.key[0]);
        let x = (x ^ (x >> 16)) * MULTIPLIERS[0];
        let x = (x ^ (x >> 15) ^ self.key[1]) * MULTIPLIERS[1];
        let one_to_two = (((x ^ (x >> 15)) >> 9) | 1f32.to_bits()).reinterpret();
        one_to_two - (1.0 - f32::EPSILON / 2.0)
    }

    /// Standard normal draws at the counters from `first` on.
    #[inline(always)]
    pub fn normals<S: Simd>(self, simd: S, first: u32) -> Floats<S> {
        normal_quantile(self.uniforms(simd, first))
    }

    /// `count` standard normal draws, at the counters from `first` on.
    pub fn normal_vec(self, first: u32, count: usize) -> Vec<f32> {
        let mut draws = vec![0.0; count.next_multiple_of(crate::MAX_WIDTH)];
        crate::vectorized!(simd => self.fill_normals(simd, first, &mut draws));
        draws.truncate(count);
        draws
    }

    /// Fills a slice whose length is a multiple of [`MAX_WIDTH`](crate::MAX_WIDTH).
    #[inline(always)]
    pub fn fill_normals<S: Simd>(self, simd: S, first: u32, draws: &mut [f32]) {
        for start in (0..draws.len()).step_by(Floats::<S>::WIDTH) {
            self.normals(simd, first.wrapping_add(start as u32)).store(draws, start);
        }
    }
}
