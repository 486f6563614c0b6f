//! A Gaussian conditioned on an interval: its draws and its score, in `f32`, however far out the interval lies.
//!
//! The interval is mirrored so that its midpoint is above the mean, and measured in standard deviations:
//! it starts at `a` and has width `w`. Only upper tails are then needed, and they keep their precision.
//! Twin: `shaders/lqr_truncated.wgsl`.

use safelab_numerics::special::{exp, ln};
use safelab_numerics::{Floats, Mask, Simd, unrolled};

use crate::normal::{inverse_tails, upper_tails};
use crate::policy::{Action, Request};

/// Beyond this `a`, or below this `w`, the density on the interval is treated as exponential.
const FAR: f32 = 8.0;
const NARROW: f32 = 0.05;
const DENSITY_AT_ZERO: f32 = 0.398_942_3;

#[derive(Clone, Copy)]
struct Mirrored<S: Simd> {
    /// σ, or −σ if the interval was turned round.
    unit: Floats<S>,
    /// The end of the interval that is nearer to the mean.
    edge: Floats<S>,
    a: Floats<S>,
    w: Floats<S>,
    /// The share of the interval's mass that lies between the edge and the draw.
    share: Floats<S>,
}

/// Draws by inverting the distribution. Rounding may leave a push just outside its interval.
///
/// The score is (draw − truncated mean) / σ². Using the plain mean would drop the normaliser's derivative.
/// The vectors advance in step, so that the processor can overlap their long chains of arithmetic.
#[inline(always)]
pub fn draw<S: Simd, const N: usize>(sigma: f32, requests: &[Request<S>; N], actions: &mut [Action<S>; N]) {
    let zero = Floats::splat(requests[0].mean.simd(), 0.0);
    let mut intervals = [Mirrored { unit: zero, edge: zero, a: zero, w: zero, share: zero }; N];
    unrolled!(i in N => {
        intervals[i] = Mirrored::new(sigma, requests[i]);
    });
    let (mut near_ends, mut far_ends) = ([zero; N], [zero; N]);
    let mut any_exponential = intervals[0].is_exponential();
    unrolled!(i in N => {
        (near_ends[i], far_ends[i]) = (intervals[i].a.abs(), intervals[i].a + intervals[i].w);
        any_exponential = any_exponential | intervals[i].is_exponential();
    });
    let ([tails_a, bells_a], [tails_b, bells_b]) = (upper_tails(&near_ends), upper_tails(&far_ends));
    let (mut tails, mut centred) = ([zero; N], [zero; N]);
    unrolled!(i in N => {
        let (tail_a, share) =
            (intervals[i].a.lt(0.0).select(1.0 - tails_a[i], tails_a[i]), intervals[i].share);
        tails[i] = ((1.0 - share) * tail_a + share * tails_b[i]).min(1.0 - f32::EPSILON / 2.0);
        centred[i] = DENSITY_AT_ZERO * (bells_b[i] - bells_a[i]) / (tail_a - tails_b[i]);
    });
    let mut depths = inverse_tails(&tails);
    unrolled!(i in N => {
        centred[i] += depths[i];
        depths[i] -= intervals[i].a;
    });
    if any_exponential.any() {
        draw_exponentials(&intervals, &mut depths, &mut centred);
    }
    unrolled!(i in N => {
        let Mirrored { unit, edge, .. } = intervals[i];
        actions[i] =
            Action { push: edge + unit * depths[i], score: unit * centred[i] * (1.0 / (sigma * sigma)) };
    });
}

/// Where the density is exponential, replaces the draw's distance from the edge and from its mean.
/// Series take over where the closed forms cancel.
#[inline(always)]
fn draw_exponentials<S: Simd, const N: usize>(
    intervals: &[Mirrored<S>; N],
    depths: &mut [Floats<S>; N],
    centred: &mut [Floats<S>; N],
) {
    let (mut falls, mut scales, mut lefts, mut logs) = (*depths, *depths, *depths, *depths);
    unrolled!(i in N => {
        let Mirrored { a, w, .. } = intervals[i];
        let rate = (a + w.lt(NARROW).select(0.5 * w, (0.5 * w).min(2.0 / a.max(FAR)))).max(1e-6);
        (falls[i], scales[i]) = (rate * w, 1.0 / rate);
    });
    unrolled!(i in N => {
        lefts[i] = exp(-falls[i].min(40.0));
    });
    unrolled!(i in N => {
        logs[i] = ln(1.0 - intervals[i].share + intervals[i].share * lefts[i]);
    });
    unrolled!(i in N => {
        let (Mirrored { w, share, .. }, fall, scale, left) = (intervals[i], falls[i], scales[i], lefts[i]);
        let draw = fall.lt(0.02).select(w * share * (1.0 - 0.5 * fall * (1.0 - share)), -logs[i] * scale);
        let mean = fall.lt(0.3).select(w * (0.5 - fall * (1.0 / 12.0)), scale - w * left / (1.0 - left));
        let exponential = intervals[i].is_exponential();
        (depths[i], centred[i]) =
            (exponential.select(draw, depths[i]), exponential.select(draw - mean, centred[i]));
    });
}

impl<S: Simd> Mirrored<S> {
    #[inline(always)]
    fn new(sigma: f32, Request { mean, safe: [low, high], uniform }: Request<S>) -> Self {
        let (mirrored, precision) = ((low + high).lt(mean + mean), 1.0 / sigma);
        Self {
            unit: mirrored.select(-sigma, sigma),
            edge: mirrored.select(high, low),
            a: (low - mean).max(mean - high) * precision,
            w: (high - low) * precision,
            share: mirrored.select(1.0 - uniform, uniform),
        }
    }

    #[inline(always)]
    fn is_exponential(&self) -> Mask<S> {
        self.a.gt(FAR) | self.w.lt(NARROW)
    }
}
