//! The lab's one hot loop: a softmax over a set of centres, for many points at once.
//! Twin: `soft_mean` in `shaders/flow_field.wgsl`.
//!
//! Everywhere in this crate, a set of points is a [`Matrix`] with a column for each point.

use std::f32::consts::{LN_2, LOG2_E};

use safelab_numerics::special::{exp2, ln};
use safelab_numerics::{Floats, Matrix, Simd, vectorized};

/// A weight this many halvings below the largest is lost in rounding, so it is defined to be zero.
/// Skipping a group of such weights then changes no bit, whichever points share a vector.
const NEGLIGIBLE: f32 = -24.0;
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

/// `ROW` is one more than the number of dimensions.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "counted loops unroll into registers")]
fn soft_mean<S: Simd, const ROW: usize>(
    simd: S,
    centres: &[[f32; ROW]],
    query: &Matrix,
    result: &mut SoftMean,
) {
    let (zero, lowest) = (Floats::splat(simd, 0.0), Floats::splat(simd, f32::MIN));
    let mut groups = vec![([zero; GROUP], zero); centres.len().div_ceil(GROUP)];
    let stride = query.stride();
    for at in (0..query.columns()).step_by(Floats::<S>::WIDTH) {
        let mut point = [zero; ROW];
        for axis in 0..ROW {
            point[axis] = Floats::load(simd, query.padded(), axis * stride + at);
        }
        let mut top = lowest;
        for (centres, (logits, group_top)) in centres.chunks(GROUP).zip(&mut groups) {
            let mut best = lowest;
            for (centre, logit) in centres.iter().zip(logits) {
                *logit = point[0] * centre[0];
                for axis in 1..ROW {
                    *logit += point[axis] * centre[axis];
                }
                best = best.max(*logit);
            }
            (*group_top, top) = (best, top.max(best));
        }

        let (mut sums, mut total) = ([zero; ROW], zero);
        for (centres, (logits, group_top)) in centres.chunks(GROUP).zip(&groups) {
            if !(*group_top - top).gt(NEGLIGIBLE).any() {
                continue;
            }
            for (centre, &logit) in centres.iter().zip(logits) {
                let below = logit - top;
                let weight = below.gt(NEGLIGIBLE).select(exp2(below), 0.0);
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

#[inline(always)]
fn nearest<S: Simd>(simd: S, centres: &[[f32; 3]], points: &Matrix, distances: &mut [f32]) {
    distances.fill(f32::INFINITY);
    let (xs, ys) = points.padded().split_at(points.stride());
    let width = Floats::<S>::WIDTH;
    for centre in centres {
        for ((x, y), least) in
            xs.chunks_exact(width).zip(ys.chunks_exact(width)).zip(distances.chunks_exact_mut(width))
        {
            let (dx, dy) = (Floats::load(simd, x, 0) - centre[0], Floats::load(simd, y, 0) - centre[1]);
            Floats::load(simd, least, 0).min(dx * dx + dy * dy).store(least, 0);
        }
    }
}
