//! The upper tail Q(z) = 1 − Φ(z) of the standard normal, and its inverse.
//! Twin: `shaders/lqr_truncated.wgsl`.
//!
//! Both are minimax fits with no branches, because a truncated policy is often far out in a tail.
//! They take several vectors, since one alone would leave the processor waiting on each result.

use std::f32::consts::LOG2_E;

use safelab_numerics::special::ln;
use safelab_numerics::{Floats, Simd, unrolled};

/// Horner's rule on every vector in step, with the highest power first.
#[inline(always)]
fn polynomials<S: Simd, const N: usize, const TERMS: usize>(
    x: &[Floats<S>; N],
    coefficients: [f32; TERMS],
) -> [Floats<S>; N] {
    let mut sums = [Floats::splat(x[0].simd(), coefficients[0]); N];
    unrolled!(term in TERMS - 1 => {
        unrolled!(i in N => {
            sums[i] = sums[i] * x[i] + coefficients[term + 1];
        });
    });
    sums
}

/// exp(−z²/2), for |z| up to 12.
#[inline(always)]
#[expect(clippy::approx_constant, reason = "a fitted coefficient happens to be near ln 2")]
fn bells<S: Simd, const N: usize>(z: &[Floats<S>; N]) -> [Floats<S>; N] {
    // Adding 1.5 × 2²³ rounds to an integer and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let (mut shifted, mut rest) = (*z, *z);
    unrolled!(i in N => {
        let octaves = z[i] * z[i] * (-0.5 * LOG2_E);
        shifted[i] = octaves + ROUNDER;
        rest[i] = octaves - (shifted[i] - ROUNDER);
    });
    let mut bells =
        polynomials(&rest, [0.001_326_472_7, 0.009_671_513, 0.055_507_336, 0.240_222_42, 0.693_147, 1.0]);
    unrolled!(i in N => {
        bells[i] = (bells[i].to_bits() + (shifted[i].to_bits() << 23)).reinterpret();
    });
    bells
}

/// Q(z), to a relative error of 1e-5, and exp(−z²/2), for z that is not negative. Both stop falling at 12.
#[inline(always)]
pub fn upper_tails<S: Simd, const N: usize>(z: &[Floats<S>; N]) -> [[Floats<S>; N]; 2] {
    let mut z = *z;
    unrolled!(i in N => {
        z[i] = z[i].min(12.0);
    });
    let mut tails = polynomials(&z, [0.016_328_08, 0.116_534_576, 0.356_782_62, 0.5]);
    let below = polynomials(&z, [0.040_935_066, 0.291_861, 0.939_124_94, 1.511_439_4, 1.0]);
    unrolled!(i in N => {
        tails[i] = tails[i] / below[i];
    });
    let bells = bells(&z);
    unrolled!(i in N => {
        tails[i] *= bells[i];
    });
    [tails, bells]
}

/// Q⁻¹, for tails from 1e-24 to 1 − 2⁻²⁴, to a relative error of 2e-6.
///
/// The quotient Q⁻¹(q) / (1 − 2q) is a smooth function of −ln 4q(1 − q), which is what is fitted.
#[inline(always)]
pub fn inverse_tails<S: Simd, const N: usize>(tails: &[Floats<S>; N]) -> [Floats<S>; N] {
    const ABOVE: [f32; 7] =
        [9.712_148e-8, 4.473_237_6e-5, 0.001_486_593_9, 0.015_297_741, 0.106_714_73, 0.497_834_86, 1.253_315];
    const BELOW: [f32; 6] = [2.290_318_7e-6, 0.000_238_380_8, 0.003_560_752, 0.036_603_74, 0.135_431_24, 1.0];
    let mut depths = *tails;
    unrolled!(i in N => {
        depths[i] = -ln(4.0 * tails[i] * (1.0 - tails[i]));
    });
    let (mut results, below) = (polynomials(&depths, ABOVE), polynomials(&depths, BELOW));
    unrolled!(i in N => {
        results[i] = (1.0 - 2.0 * tails[i]) * results[i] / below[i];
    });
    results
}
