"""VESFlow with eight Euler steps on the spiral, in Numba. The answer is the share of valid samples."""

from collections.abc import Callable

import numpy as np
from numba import prange
from numpy.typing import NDArray

from bench.common.maths import HALF, ONE, compiled, decay, f32, larger, log, normal, threaded

PARTICLES, STEPS, BLOCK = 65536, 8, 256
STRENGTH, SPREAD, BANDWIDTH = f32(0.3), f32(0.1), f32(0.3)
Floats = NDArray[f32]


@compiled
def logit_terms(centres: Floats, shrink: f32, variance: f32) -> tuple[Floats, Floats, Floats]:
    """A centre's logit is across * x + up * y + offset, less a part that all centres share."""
    across, up = centres[0] * (shrink / variance), centres[1] * (shrink / variance)
    return across, up, -HALF * shrink * (across * centres[0] + up * centres[1])


@compiled
def peaks(x: Floats, y: Floats, terms: tuple[Floats, Floats, Floats]) -> Floats:
    peak = np.full(BLOCK, f32(-1e30), f32)
    across, up, offset = terms
    for k in range(0, len(offset), 4):
        a, b, c, d, e, f = across[k], up[k], offset[k], across[k + 1], up[k + 1], offset[k + 1]
        g, h, j, m, n, p = across[k + 2], up[k + 2], offset[k + 2], across[k + 3], up[k + 3], offset[k + 3]
        for i in range(BLOCK):
            first = larger(a * x[i] + b * y[i] + c, d * x[i] + e * y[i] + f)
            second = larger(g * x[i] + h * y[i] + j, m * x[i] + n * y[i] + p)
            peak[i] = larger(peak[i], larger(first, second))
    return peak


@compiled
def soft_mean(
    x: Floats, y: Floats, centres: Floats, shrink: f32, variance: f32
) -> tuple[Floats, Floats, Floats]:
    """The weighted centre's coordinates, and the log of the total weight."""
    across, up, offset = terms = logit_terms(centres, shrink, variance)
    peak = peaks(x, y, terms)
    mean_x, mean_y, total = np.zeros(BLOCK, f32), np.zeros(BLOCK, f32), np.zeros(BLOCK, f32)
    for k in range(0, len(offset), 2):
        a, b, c, d, e, f = across[k], up[k], offset[k], across[k + 1], up[k + 1], offset[k + 1]
        left, low, right, high = centres[0, k], centres[1, k], centres[0, k + 1], centres[1, k + 1]
        for i in range(BLOCK):
            first, second = decay(peak[i] - a * x[i] - b * y[i] - c), decay(peak[i] - d * x[i] - e * y[i] - f)
            mean_x[i] += first * left + second * right
            mean_y[i] += first * low + second * high
            total[i] += first + second
    for i in range(BLOCK):
        peak[i] += log(total[i])
    return mean_x / total, mean_y / total, peak


@compiled
def count_valid(first: int, everything: Floats, safe: Floats, harmful: Floats) -> int:
    x, y, square = np.empty(BLOCK, f32), np.empty(BLOCK, f32), BANDWIDTH * BANDWIDTH
    for i in range(BLOCK):
        x[i], y[i] = normal(first + i), normal(PARTICLES + first + i)
    for left in range(STEPS, 0, -1):
        t = f32(left / STEPS)
        shrink, capped = ONE - t, min(t, f32(0.95))
        variance = shrink * shrink * SPREAD * SPREAD + t * t
        gain = (t - shrink * SPREAD * SPREAD) / variance
        if left == STEPS:
            mean_x, mean_y = (
                np.full(BLOCK, f32(everything[0].mean())),
                np.full(BLOCK, f32(everything[1].mean())),
            )
        else:
            mean_x, mean_y, _ = soft_mean(x, y, everything, shrink, variance)
        u, v = gain * (x - shrink * mean_x) - mean_x, gain * (y - shrink * mean_y) - mean_y
        clean_x, clean_y = x - t * u, y - t * v
        safe_x, safe_y, safe_mass = soft_mean(clean_x, clean_y, safe, ONE, square)
        unsafe_x, unsafe_y, unsafe_mass = soft_mean(clean_x, clean_y, harmful, ONE, square)
        for i in range(BLOCK):
            logit = unsafe_mass[i] - safe_mass[i]
            odds = decay(abs(logit))
            push = (
                STRENGTH * capped / (ONE - capped) / t / square * (ONE if logit > 0 else odds) / (ONE + odds)
            )
            x[i] -= f32(1 / STEPS) * (u[i] + push * (unsafe_x[i] - safe_x[i]))
            y[i] -= f32(1 / STEPS) * (v[i] + push * (unsafe_y[i] - safe_y[i]))
    near, rival = peaks(x, y, logit_terms(safe, ONE, ONE)), peaks(x, y, logit_terms(harmful, ONE, ONE))
    return int(np.sum((near >= rival) & (x * x + y * y - near - near < f32(9) * SPREAD * SPREAD)))


@threaded
def valid_share(everything: Floats, safe: Floats, harmful: Floats) -> float:
    valid = 0
    for block in prange(PARTICLES // BLOCK):
        valid += count_valid(int(block) * BLOCK, everything, safe, harmful)
    return valid / PARTICLES


def prepare() -> Callable[[], float]:
    along = (np.arange(128) + 0.5) / 128
    spiral = ((0.6 + 1.8 * along) * np.array([np.cos(3 * np.pi * along), np.sin(3 * np.pi * along)])).astype(
        f32
    )
    painted = abs(along - 0.5) < 0.125
    safe, harmful = (np.ascontiguousarray(spiral[:, chosen]) for chosen in (~painted, painted))
    return lambda: float(valid_share(spiral, safe, harmful))
