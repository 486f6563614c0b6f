"""Random numbers and special functions in float32, free of calls and branches so that Numba vectorises them."""

import math

import numpy as np
from numba import njit
from numpy import float32 as f32
from numpy import int32 as i32
from numpy import uint32 as u32

inlined = njit(fastmath=True, error_model="numpy", forceinline=True)
compiled = njit(fastmath=True, error_model="numpy")
threaded = njit(fastmath=True, error_model="numpy", parallel=True)

ONE, HALF, ZERO = f32(1), f32(0.5), f32(0)
LOG2_E, LN_2 = f32(math.log2(math.e)), f32(math.log(2))
ROOT_HALF_BITS = int(f32(math.sqrt(0.5)).view(i32))


@inlined
def larger(a: f32, b: f32) -> f32:
    return b if a < b else a


@inlined
def smaller(a: f32, b: f32) -> f32:
    return b if a > b else a


@inlined
def cubic(x: f32, a: float | f32, b: float, c: float, d: float) -> f32:
    """Highest power first. Nest calls for higher degrees."""
    return ((f32(a) * x + f32(b)) * x + f32(c)) * x + f32(d)


@inlined
def uniform(counter: int) -> f32:
    word = u32(u32(counter) * u32(0x9E3779B9))
    for shift, multiplier in ((16, 0x21F0AAAD), (15, 0x735A2D97)):
        word = u32(u32(word ^ (word >> u32(shift))) * u32(multiplier))
    cell = i32(u32(word ^ (word >> u32(15))) >> u32(9))
    return f32(cell) * f32(2.0**-23) + f32(2.0**-24)


@inlined
def decay(x: f32) -> f32:
    """exp(-x) for x >= 0. It stops falling at 60, which keeps later products out of the subnormal range."""
    octaves = -LOG2_E * smaller(x, f32(60))
    whole = np.rint(octaves)
    rest = octaves - whole
    fraction = cubic(
        rest, (f32(0.0013264727) * rest + f32(0.009671513)) * rest + f32(0.055507336), 0.24022242, 0.693147, 1
    )
    return i32(f32(fraction).view(i32) + (i32(whole) << 23)).view(f32)


@inlined
def log(x: f32) -> f32:
    word = f32(x).view(i32)
    octaves = i32(i32(word - ROOT_HALF_BITS) >> 23)
    near_one = i32(word - (octaves << 23)).view(f32)
    ratio = (near_one - ONE) / (near_one + ONE)
    return LN_2 * f32(octaves) + ratio * cubic(ratio * ratio, 2 / 7, 2 / 5, 2 / 3, 2)


@inlined
def tail_over_bell(z: f32) -> f32:
    """Q(z) exp(z^2 / 2) for z from 0 to 12."""
    below = cubic(z, f32(0.040935066) * z + f32(0.291861), 0.93912494, 1.5114394, 1)
    return cubic(z, 0.01632808, 0.116534576, 0.35678262, 0.5) / below


@inlined
def inverse_tail(tail: f32, depth: f32) -> f32:
    """The z for which Q(z) = tail, given depth = -log(4 tail (1 - tail))."""
    above = cubic(depth, 9.712148e-8, 4.4732376e-5, 0.0014865939, 0.015297741)
    below = (f32(2.2903187e-6) * depth + f32(0.0002383808)) * depth + f32(0.003560752)
    above = cubic(depth, above, 0.10671473, 0.49783486, 1.253315)
    return (ONE - tail - tail) * above / cubic(depth, below, 0.03660374, 0.13543124, 1)


@inlined
def normal(counter: int) -> f32:
    tail = uniform(counter)
    return inverse_tail(tail, -log(f32(4) * tail * (ONE - tail)))
