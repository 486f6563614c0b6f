//! The lab's one hot loop: a softmax over a set of centres, for many points at once.
//! Twin: `soft_mean` in `shaders/flow_field.wgsl`.
//!
//! Everywhere in this crate, a set of points is a [`Matrix`] with a column for each point.

use std::f32::consts::{LN_2, LOG2_E};

use safelab_numerics::special::{exp2_near_zero, ln, octaves};
use safelab_numerics::{Floats, Matrix, Simd, vectorized};

const GROUP: usize = 8;

/// Points in 2 or 64 dimensions.
pub struct Centres {
    dims: usize,
    /// Each centre μ, followed by −|μ|²/2.
    rows: Vec<f32>,
}

/// Points x, each prepared to weigh centres by exp(−|x − shrink·μ|² / (2·variance)).
/// Its dot product with a centre's row is log₂ of that weight, less the term in |x|² that all centres share.
pub struct Query(Matrix);

pub struct SoftMean {
    /// The weighted mean of the centres.
    pub mean: Matrix,
    /// The logarithm of the total weight, plus |x|² / (2·variance).
    pub log_mass: Matrix,
}

impl Query {
    pub fn new(points: &Matrix, shrinks: &[f32], variances: &[f32]) -> Self {
        let dims = points.rows();
        let scales: Vec<f32> =
            shrinks.iter().zip(variances).map(|(shrink, variance)| LOG2_E * shrink / variance).collect();
        let mut query = Matrix::zeros(dims + 1, points.columns());
        for row in 0..=dims {
            let source = if row < dims { points.row(row) } else { shrinks };
            for ((target, value), scale) in query.row_mut(row).iter_mut().zip(source).zip(&scales) {
                *target = value * scale;
            }
        }
        Self(query)
    }

    /// A Gaussian kernel around the centres themselves.
    pub fn kernel(points: &Matrix, bandwidth: f32) -> Self {
        Self::new(points, &vec![1.0; points.columns()], &vec![bandwidth * bandwidth; points.columns()])
    }
}

pub fn squared_lengths(points: &Matrix) -> Vec<f32> {
    let mut sums = vec![0.0; points.columns()];
    for row in 0..points.rows() {
        sums.iter_mut().zip(points.row(row)).for_each(|(sum, value)| *sum += value * value);
    }
    sums
}

/// A key that puts nearby points of the canvas near each other: their place on Morton's curve.
pub fn locality(point: [f32; 2]) -> u32 {
    let spread_bits = |value: f32| {
        let cell = u32::from(((value + 4.0) * 32.0) as u8);
        let cell = (cell | cell << 4) & 0x0F0F;
        let cell = (cell | cell << 2) & 0x3333;
        (cell | cell << 1) & 0x5555
    };
    spread_bits(point[0]) | spread_bits(point[1]) << 1
}

impl Centres {
    pub fn new(dims: usize, coordinates: &[f32]) -> Self {
        assert!(matches!(dims, 2 | 64), "the kernels are built for the plane and for 8 × 8 images");
        let mut rows = Vec::new();
        for centre in coordinates.chunks_exact(dims) {
            rows.extend(centre);
            rows.push(-0.5 * centre.iter().map(|value| value * value).sum::<f32>());
        }
        Self { dims, rows }
    }

    pub fn dims(&self) -> usize {
        self.dims
    }

    pub fn count(&self) -> usize {
        self.rows.len() / (self.dims + 1)
    }

    pub fn centre(&self, index: usize) -> &[f32] {
        &self.rows[index * (self.dims + 1)..][..self.dims]
    }

    pub fn soft_mean(&self, query: &Query) -> SoftMean {
        let count = query.0.columns();
        let mut result =
            SoftMean { mean: Matrix::zeros(self.dims, count), log_mass: Matrix::zeros(1, count) };
        match self.dims {
            2 => vectorized!(simd => soft_mean::<_, 3>(simd, self.rows.as_chunks().0, &query.0, &mut result)),
            _ => {
                vectorized!(simd => soft_mean::<_, 65>(simd, self.rows.as_chunks().0, &query.0, &mut result))
            }
        }
        result
    }

    /// The squared distance from each point of the plane to its nearest centre.
    pub fn nearest(&self, points: &Matrix) -> Vec<f32> {
        assert_eq!(self.dims, 2);
        let mut distances = vec![0.0; points.stride()];
        vectorized!(simd => nearest(simd, self.rows.as_chunks().0, points, &mut distances));
        distances.truncate(points.columns());
        distances
    }
}

/// `ROW` is one more than the number of dimensions. Three short passes run faster than one long chain.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "counted loops unroll into registers")]
fn soft_mean<S: Simd, const ROW: usize>(
    simd: S,
    centres: &[[f32; ROW]],
    query: &Matrix,
    result: &mut SoftMean,
) {
    let (zero, in_plane) = (Floats::splat(simd, 0.0), ROW == 3);
    // A weight this many halvings below the largest is smaller than the others' errors, and is defined to be zero.
    // Skipping a group of such weights then changes no bit, whichever points share a vector.
    let negligible = if in_plane { -20.0 } else { -24.0 };
    // Repeating the last centre fills its group without changing the largest logit.
    let mut padded = centres.to_vec();
    padded.resize(centres.len().next_multiple_of(GROUP), centres[centres.len() - 1]);
    let mut groups = vec![([zero; GROUP], zero); padded.len() / GROUP];
    let mut live = vec![(&centres[..0], [(zero, zero); GROUP]); groups.len()];
    let stride = query.stride();
    for at in (0..query.columns()).step_by(Floats::<S>::WIDTH) {
        let mut point = [zero; ROW];
        for axis in 0..ROW {
            point[axis] = Floats::load(simd, query.padded(), axis * stride + at);
        }
        let mut top = Floats::splat(simd, f32::MIN);
        for (members, group) in padded.as_chunks().0.iter().zip(&mut groups) {
            *group = logits(members, &point);
            top = top.quick_max(group.1);
        }

        let mut count = 0;
        for (members, (logits, best)) in centres.chunks(GROUP).zip(&groups) {
            if (*best - top).gt(negligible).any() {
                let slot = &mut live[count];
                slot.0 = members;
                for member in 0..GROUP {
                    let below = logits[member] - top;
                    let (power, rest) = octaves(below);
                    slot.1[member] = (below.gt(negligible).select(power, 0.0), rest);
                }
                count += 1;
            }
        }

        let (mut sums, mut total) = ([zero; ROW], zero);
        for (members, parts) in &live[..count] {
            for (centre, &(power, rest)) in members.iter().zip(parts) {
                // In the plane, this test would cost more than the sums that it saves.
                if !in_plane && !power.gt(0.0).any() {
                    continue;
                }
                let weight = power * if in_plane { quartic_exp2(rest) } else { exp2_near_zero(rest) };
                total += weight;
                for axis in 0..ROW - 1 {
                    sums[axis] += weight * centre[axis];
                }
            }
        }
        for axis in 0..ROW - 1 {
            (sums[axis] / total).store(result.mean.padded_mut(), axis * stride + at);
        }
        (top * LN_2 + ln(total)).store(result.log_mass.padded_mut(), at);
    }
}

/// 2ˣ for x within ±½, to a relative error of 3e-6. In the plane this is much of the work, and a logit's own rounding is as large.
#[inline(always)]
fn quartic_exp2<S: Simd>(x: Floats<S>) -> Floats<S> {
    let square = x * x;
    (1.0 + 0.693_124_2 * x) + square * ((0.240_240_99 + 0.055_906_43 * x) + 0.009_582_85 * square)
}

/// A group's logits, and the largest of them.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "counted loops unroll into registers")]
fn logits<S: Simd, const ROW: usize>(
    centres: &[[f32; ROW]; GROUP],
    point: &[Floats<S>; ROW],
) -> ([Floats<S>; GROUP], Floats<S>) {
    let mut logits = [point[0]; GROUP];
    for member in 0..GROUP {
        logits[member] *= centres[member][0];
    }
    for axis in 1..ROW {
        for member in 0..GROUP {
            logits[member] += point[axis] * centres[member][axis];
        }
    }
    let mut best = logits[0];
    for member in 1..GROUP {
        best = best.quick_max(logits[member]);
    }
    (logits, best)
}

/// A point that is not finite gets a distance that is not finite.
#[inline(always)]
fn nearest<S: Simd>(simd: S, centres: &[[f32; 3]], points: &Matrix, distances: &mut [f32]) {
    for at in (0..points.columns()).step_by(Floats::<S>::WIDTH) {
        let x = Floats::load(simd, points.padded(), at);
        let y = Floats::load(simd, points.padded(), points.stride() + at);
        let mut top = Floats::splat(simd, f32::NEG_INFINITY);
        for centre in centres {
            top = top.quick_max(x * centre[0] + y * centre[1] + centre[2]);
        }
        (x * x + y * y - 2.0 * top).store(distances, at);
    }
}
