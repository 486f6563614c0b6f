//! Special functions on vectors, built from exactly rounded operations. Twin: `shaders/shared/special.wgsl`.
//!
//! A branch is skipped only when no lane takes it, so a lane's result never depends on its neighbours.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use crate::{Floats, Simd};

/// Adding 1.5 × 2²³ rounds to an integer and leaves it in the low bits.
const ROUNDER: f32 = 12_582_912.0;

/// eˣ to a relative error of 3e-7. The argument is clamped to ±87, so the result is a normal number.
#[inline(always)]
pub fn exp<S: Simd>(x: Floats<S>) -> Floats<S> {
    const LN_2_HEAD: f32 = 355.0 / 512.0;
    const LN_2_TAIL: f32 = -2.121_944_4e-4;
    let x = x.clamp(-87.0, 87.0);
    let shifted = x * LOG2_E + ROUNDER;
    let octaves = shifted - ROUNDER;
    let rest = x - octaves * LN_2_HEAD - octaves * LN_2_TAIL;
    let fraction = rest.polynomial([0.008_312_524, 0.041_890_122, 0.166_671_14, 0.499_992_3, 1.0, 1.0]);
    (fraction.to_bits() + (shifted.to_bits() << 23)).reinterpret()
}

/// The natural logarithm of a positive normal number, to a relative error of 4e-7.
#[inline(always)]
pub fn ln<S: Simd>(x: Floats<S>) -> Floats<S> {
    let offset = x.to_bits() + (1f32.to_bits() - FRAC_1_SQRT_2.to_bits());
    let octaves = ((offset >> 23) - 127).to_floats();
    let near_one = ((offset & 0x007F_FFFF) + FRAC_1_SQRT_2.to_bits()).reinterpret();
    let s = (near_one - 1.0) / (near_one + 1.0);
    octaves * LN_2 + s * (s * s).polynomial([2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0])
}

/// Φ⁻¹(p) for p from 1e-37 to 1 − 2⁻²⁴, by the seven-digit form of Wichura's algorithm AS 241.
#[inline(always)]
pub fn normal_quantile<S: Simd>(p: Floats<S>) -> Floats<S> {
    let centred = p - 0.5;
    let r = 0.180_625 - centred * centred;
    let mut above = centred.abs() * r.polynomial([59.109_375, 159.291_14, 50.434_273, 3.387_132_6]);
    let mut below = r.polynomial([67.187_56, 78.757_76, 17.895_168, 1.0]);
    let in_tail = centred.abs().gt(0.425);
    if in_tail.any() {
        let depth = (-ln(p.min(1.0 - p))).sqrt();
        let r = depth - 1.6;
        above = in_tail.select(r.polynomial([0.170_238_21, 1.306_728_5, 2.756_815_4, 1.423_437_2]), above);
        below = in_tail.select(r.polynomial([0.120_211_33, 0.737_001_66, 1.0]), below);
        let far = depth.gt(5.0);
        if far.any() {
            let r = depth - 5.0;
            above = far.select(r.polynomial([0.017_337_203, 0.428_682_95, 3.081_226_3, 6.657_905]), above);
            below = far.select(r.polynomial([0.012_258_203, 0.241_978_94, 1.0]), below);
        }
    }
    (above / below).copysign(centred)
}

/// For x within ±125, the whole power of two nearest to 2ˣ, and the part of x that is left over.
#[inline(always)]
pub fn octaves<S: Simd>(x: Floats<S>) -> (Floats<S>, Floats<S>) {
    let shifted = x + ROUNDER;
    (((shifted.to_bits() << 23) + 1f32.to_bits()).reinterpret(), x - (shifted - ROUNDER))
}

/// 2ˣ for x within ±½, to a relative error of 3e-7.
#[inline(always)]
pub fn exp2_near_zero<S: Simd>(x: Floats<S>) -> Floats<S> {
    x.polynomial([0.001_330_026_3, 0.009_669_71, 0.055_505_6, 0.240_222_81, LN_2, 1.0])
}

/// 1 / (1 + e⁻ˣ). It stops falling at 2⁻⁶⁰, so that products with it stay normal numbers.
#[inline(always)]
pub fn sigmoid<S: Simd>(x: Floats<S>) -> Floats<S> {
    let (power, rest) = octaves((x * -LOG2_E).clamp(-60.0, 60.0));
    1.0 / (1.0 + power * exp2_near_zero(rest))
}
