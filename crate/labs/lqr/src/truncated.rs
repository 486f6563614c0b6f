//! A Gaussian conditioned on an interval: its draws and its score, in `f32`, however far out the interval lies.
//!
//! The interval is mirrored so that its midpoint is above the mean, and measured in standard deviations:
//! it starts at `a` and has width `w`. Only upper tails are then needed, and they keep their precision.
//! Twin: `shaders/lqr_truncated.wgsl`.

use safelab_numerics::special::{exp, ln, normal_quantile};
use safelab_numerics::{Floats, Mask, Simd};

/// Beyond this `a`, or below this `w`, the density on the interval is treated as exponential.
const FAR: f32 = 8.0;
const NARROW: f32 = 0.05;
const DENSITY_AT_ZERO: f32 = 0.398_942_3;

/// Q(z) = 1 − Φ(z) to a relative error of 1e-5, and exp(−z²/2). Both stop falling at |z| = 12.
#[inline(always)]
pub fn upper_tail<S: Simd>(z: Floats<S>) -> (Floats<S>, Floats<S>) {
    let size = z.abs().min(12.0);
    let bell = exp(-0.5 * size * size);
    // A minimax fit to Q(z) exp(z²/2) on [0, 12], with a relative error of 3.2e-7.
    let above = size.polynomial([0.016_328_08, 0.116_534_576, 0.356_782_62, 0.5]);
    let below = size.polynomial([0.040_935_066, 0.291_861, 0.939_124_94, 1.511_439_4, 1.0]);
    let tail = bell * (above / below);
    (z.lt(0.0).select(1.0 - tail, tail), bell)
}

/// A draw in the making. It takes three calls, so that a caller can interleave independent vectors.
#[derive(Clone, Copy)]
pub struct Draw<S: Simd> {
    /// σ, or −σ if the interval was mirrored.
    unit: Floats<S>,
    /// The end of the interval that is nearer to the mean.
    edge: Floats<S>,
    a: Floats<S>,
    w: Floats<S>,
    /// The share of the interval's mass that lies between the edge and the draw.
    share: Floats<S>,
}

/// The draw's upper tail, and the truncated mean in standard deviations.
pub type Located<S> = [Floats<S>; 2];

impl<S: Simd> Draw<S> {
    #[inline(always)]
    pub fn new(mean: Floats<S>, sigma: f32, [low, high]: [Floats<S>; 2], uniform: Floats<S>) -> Self {
        let mirrored = (low + high).lt(mean + mean);
        let precision = 1.0 / sigma;
        Self {
            unit: mirrored.select(-sigma, sigma),
            edge: mirrored.select(high, low),
            a: mirrored.select(mean - high, low - mean) * precision,
            w: (high - low) * precision,
            share: mirrored.select(1.0 - uniform, uniform),
        }
    }

    #[inline(always)]
    fn is_exponential(&self) -> Mask<S> {
        self.a.gt(FAR) | self.w.lt(NARROW)
    }

    #[inline(always)]
    pub fn locate(&self) -> Located<S> {
        let ((tail_a, bell_a), (tail_b, bell_b)) = (upper_tail(self.a), upper_tail(self.a + self.w));
        let tail = (1.0 - self.share) * tail_a + self.share * tail_b;
        // Half keeps the lanes that will be discarded out of the quantile's slow branches.
        let tail = self.is_exponential().select(0.5, tail.min(1.0 - f32::EPSILON / 2.0));
        [tail, DENSITY_AT_ZERO * (bell_a - bell_b) / (tail_a - tail_b)]
    }

    /// The draw, before it is clamped against rounding, and the score ∂ ln π / ∂ mean.
    ///
    /// The score is (draw − truncated mean) / σ². Using the plain mean would drop the normaliser's derivative.
    #[inline(always)]
    pub fn finish(&self, [tail, centre]: Located<S>, sigma: f32) -> [Floats<S>; 2] {
        let z = -normal_quantile(tail);
        let (mut depth, mut centred) = (z - self.a, z - centre);
        let exponential = self.is_exponential();
        if exponential.any() {
            let [draw, mean] = self.exponential();
            (depth, centred) = (exponential.select(draw, depth), exponential.select(draw - mean, centred));
        }
        [self.edge + self.unit * depth, self.unit * centred * (1.0 / (sigma * sigma))]
    }

    /// A draw from an exponential on `0..w`, and its mean. Series take over where the closed forms cancel.
    #[inline(always)]
    fn exponential(&self) -> [Floats<S>; 2] {
        let Self { a, w, share, .. } = *self;
        let half = 0.5 * w;
        let rate = (a + w.lt(NARROW).select(half, half.min(2.0 / a.max(FAR)))).max(1e-6);
        let (fall, scale) = (rate * w, 1.0 / rate);
        let left = exp(-fall.min(40.0));
        let draw = -ln(1.0 - share + share * left) * scale;
        [
            fall.lt(0.02).select(w * share * (1.0 - 0.5 * fall * (1.0 - share)), draw),
            fall.lt(0.3).select(w * (0.5 - fall * (1.0 / 12.0)), scale - w * left / (1.0 - left)),
        ]
    }
}
