"""The truncated policy gradient on the discounted cart, in Numba. The answer is the final gain's cost."""

from collections.abc import Callable

import numpy as np
from numba import prange
from numpy.typing import NDArray

from bench.common.maths import (
    HALF,
    ONE,
    ZERO,
    compiled,
    decay,
    f32,
    inlined,
    inverse_tail,
    larger,
    log,
    smaller,
    tail_over_bell,
    threaded,
    uniform,
)

PAIRS, ITERATIONS, HORIZON, BLOCK = 2048, 100, 80, 256
EXAM_POSITIONS, EXAM_VELOCITIES = 256, 32
DT, SIGMA, V_MAX, KICK = f32(0.2), f32(0.3), f32(2.5), f32(0.05)
ROOM = f32(V_MAX - KICK - 1e-5)
# Each block of each batch owns this many counters.
DRAWS = 3 * BLOCK * (HORIZON + 1)


@inlined
def truncated(mean: f32, low: f32, high: f32, draw: f32) -> tuple[f32, f32]:
    """A push and its score. Far or narrow intervals are exponential, and reuse the same exp and log."""
    mirrored = low + high < mean + mean
    unit, share = (-SIGMA if mirrored else SIGMA), (ONE - draw if mirrored else draw)
    a, w = larger(low - mean, mean - high) * f32(1 / SIGMA), (high - low) * f32(1 / SIGMA)
    narrow, b = w < f32(0.05), a + w
    exponential = narrow | (a > f32(8))
    bend = smaller(HALF * w, f32(2) / larger(a, f32(8)))
    rate = larger(a + (HALF * w if narrow else bend), f32(1e-6))
    fall, scale = rate * w, ONE / rate

    bell_a, bell_b = decay(HALF * a * a), decay(fall if exponential else HALF * b * b)
    outer = bell_a * tail_over_bell(abs(a))
    tail_a, tail_b = (ONE - outer if a < ZERO else outer), bell_b * tail_over_bell(b)
    tail = smaller((ONE - share) * tail_a + share * tail_b, f32(1 - 2.0**-24))
    depth = -log(ONE - share + share * bell_b if exponential else f32(4) * tail * (ONE - tail))
    z = inverse_tail(tail, depth)
    moment = w * bell_b if exponential else f32(0.3989423) * (bell_a - bell_b)
    centre = moment / (ONE - bell_b if exponential else tail_a - tail_b)

    inward = w * share * (ONE - HALF * fall * (ONE - share)) if fall < f32(0.02) else depth * scale
    usual = w * (HALF - fall * f32(1 / 12)) if fall < f32(0.3) else scale - centre
    push = (high if mirrored else low) + unit * (inward if exponential else z - a)
    score = unit * (inward - usual if exponential else z - centre) * f32(1 / SIGMA**2)
    return smaller(larger(push, low), high), score


@compiled
def roll_out(k1: f32, k2: f32, starts: NDArray[f32], counter: int) -> tuple[f32, f32, f32, int]:
    """Sums over a block of pairs: the gradient, the cost and the violations. Twins are BLOCK apart."""
    p, v = np.concatenate((starts[0], starts[0])), np.concatenate((starts[1], starts[1]))
    trace_p, trace_v = np.zeros(2 * BLOCK, f32), np.zeros(2 * BLOCK, f32)
    costs, kicks = np.empty(2 * BLOCK, f32), np.empty(2 * BLOCK, f32)
    slope_p, slope_v, total, violations, weight = ZERO, ZERO, ZERO, 0, HALF
    for _ in range(HORIZON):
        counter += 3 * BLOCK
        for i in range(BLOCK):
            kicks[i] = kicks[BLOCK + i] = KICK * (f32(2) * uniform(counter + 2 * BLOCK + i) - ONE)
        for i in range(2 * BLOCK):
            position, velocity = p[i], v[i]
            low = larger((-ROOM - velocity) * f32(1 / DT), -ONE)
            high = smaller((ROOM - velocity) * f32(1 / DT), ONE)
            push, score = truncated(-k1 * position - k2 * velocity, low, high, uniform(counter + i))
            trace_p[i] -= score * position
            trace_v[i] -= score * velocity
            costs[i] = position * position + f32(0.01) * (velocity * velocity + push * push)
            p[i] = position + DT * (velocity + HALF * DT * push)
            v[i] = faster = velocity + DT * push + kicks[i]
            violations += (abs(push) > ONE) | (abs(faster) > V_MAX)
        for i in range(BLOCK):
            gap = weight * (costs[i] - costs[BLOCK + i])
            slope_p += gap * (trace_p[i] - trace_p[BLOCK + i])
            slope_v += gap * (trace_v[i] - trace_v[BLOCK + i])
            total += weight * (costs[i] + costs[BLOCK + i])
        weight *= f32(0.98)
    return slope_p, slope_v, total, violations


@threaded
def batch(k1: f32, k2: f32, first_block: int, exam: bool) -> tuple[float, float, float, int]:
    pairs = EXAM_POSITIONS * EXAM_VELOCITIES if exam else PAIRS
    slope_p, slope_v, cost, violations = 0.0, 0.0, 0.0, 0
    for block in prange(pairs // BLOCK):
        counter, starts = (first_block + int(block)) * DRAWS, np.empty((2, BLOCK), f32)
        for i in range(BLOCK):
            column, row = divmod(int(block) * BLOCK + i, EXAM_VELOCITIES)
            across = (column + 0.5) / EXAM_POSITIONS if exam else uniform(counter + i)
            up = (row + 0.5) / EXAM_VELOCITIES if exam else uniform(counter + BLOCK + i)
            starts[0, i], starts[1, i] = 12 * across - 6, 2 * up - 1
        sums = roll_out(k1, k2, starts, counter)
        slope_p += float(sums[0])
        slope_v += float(sums[1])
        cost += float(sums[2])
        violations += sums[3]
    return slope_p / pairs, slope_v / pairs, cost / pairs, violations


def train() -> float:
    gain, momentum, square = np.array([0.2, 0.4]), np.zeros(2), np.zeros(2)
    for done in range(ITERATIONS):
        *slopes, _, violations = batch(f32(gain[0]), f32(gain[1]), done * PAIRS // BLOCK, False)
        if violations:
            raise ArithmeticError("the truncated policy broke a limit")
        momentum += 0.2 * (np.array(slopes) - momentum)
        square += 0.1 * (np.square(slopes) - square)
        size = np.sqrt(square / (1 - 0.9 ** (done + 1))) + 1e-12
        gain -= 0.8 * (1 - done / ITERATIONS) * momentum / (1 - 0.8 ** (done + 1)) / size
    return batch(f32(gain[0]), f32(gain[1]), ITERATIONS * PAIRS // BLOCK, True)[2]


def prepare() -> Callable[[], float]:
    return train
