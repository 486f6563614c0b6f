"""Epoch-SLUCB on the disc with a wide gap, in Numba. The answer is the mean regret."""

import math
from collections.abc import Callable

import numpy as np
from numba import prange
from numpy.typing import NDArray

from bench.common.maths import ONE, ZERO, compiled, f32, i32, inlined, larger, log, normal, threaded

SEEDS, HORIZON, RAYS, DESIGN = 1024, 1 << 20, 512, 8
BOUND, SIGMA, ROOT_LAMBDA, DELTA, HOLD = f32(0.7), f32(0.1), f32(0.1), f32(0.01), f32(0.05)
THETA, TURN = (0.64, 0.48), math.pi / 3
# Fast maths may leave c / c a little under 1.
WHOLE_RAY = f32(0.999999)

# The estimate of theta, and the lower triangle that maps a direction to its confidence width.
Ellipse = tuple[f32, f32, f32, f32, f32]
# Rows: each ray's tip x and y, and those of its image under B.
Rays = NDArray[f32]


@inlined
def bound(ellipse: Ellipse, x: f32, y: f32, side: f32) -> f32:
    """The highest (side 1) or lowest (side -1) product with (x, y) over the ellipse."""
    first, second = ellipse[2] * x, ellipse[3] * x + ellipse[4] * y
    return ellipse[0] * x + ellipse[1] * y + side * np.sqrt(first * first + second * second)


@inlined
def leader(scores: NDArray[f32]) -> int:
    """The first highest of scores that are not negative. Their bits order alike, and integer maxima vectorise."""
    words = scores.view(i32)
    highest, place = i32(0), i32(RAYS)
    for ray in range(RAYS):
        highest = max(highest, words[ray])
    for ray in range(RAYS):
        place = min(place, i32(ray if words[ray] == highest else RAYS))
    return int(place)


@compiled
def is_certified(rays: Rays, ellipse: Ellipse, proved: NDArray[f32], scores: NDArray[f32]) -> bool:
    for ray in range(RAYS):
        scores[ray] = larger(proved[ray] * bound(ellipse, rays[0, ray], rays[1, ray], ZERO), ZERO)
    best = leader(scores)
    best_x, best_y, blockers = proved[best] * rays[0, best], proved[best] * rays[1, best], 0
    for ray in range(RAYS):
        hoped = BOUND / larger(bound(ellipse, rays[2, ray], rays[3, ray], -ONE), BOUND)
        gain = bound(ellipse, hoped * rays[0, ray] - best_x, hoped * rays[1, ray] - best_y, ONE)
        blockers += (proved[ray] < WHOLE_RAY) & (gain >= ZERO)
    return blockers == 0


@compiled
def play(rays: Rays, best_reward: float, seed: int) -> tuple[float, int]:
    """One run's regret and unsafe rounds. V = R'R is kept as the triangle r11, r12, r22."""
    tip_x, tip_y, probe_x, probe_y = rays[0], rays[1], rays[2], rays[3]
    proved, scores, pulls = np.full(RAYS, BOUND), np.empty(RAYS, f32), np.zeros(DESIGN, np.int64)
    r11, r12, r22, guess_x, guess_y = ROOT_LAMBDA, ZERO, ROOT_LAMBDA, ZERO, ZERO
    played, epoch, epoch_end, quota, certified = 0, 3, 0, 0, False
    regret, unsafe, counter = 0.0, 0, seed * HORIZON
    while played < HORIZON:
        information = log(r11 * r22 / (ROOT_LAMBDA * ROOT_LAMBDA * DELTA))
        beta = SIGMA * np.sqrt(information + information) + ROOT_LAMBDA
        ellipse = (guess_x, guess_y, beta / r11, -beta * r12 / (r11 * r22), beta / r22)
        for ray in range(RAYS):
            reach = larger(
                proved[ray], BOUND / larger(bound(ellipse, probe_x[ray], probe_y[ray], ONE), BOUND)
            )
            proved[ray] = reach
            scores[ray] = larger(reach * bound(ellipse, tip_x[ray], tip_y[ray], ONE), ZERO)
        chosen = leader(scores)
        scale = proved[chosen] if scores[chosen] > ZERO else ZERO
        if played == epoch_end:
            epoch += 1
            epoch_end = 1 << epoch
            certified = certified or is_certified(rays, ellipse, proved, scores)
            quota = 0 if certified else math.ceil(2 ** (2 * epoch / 3) / DESIGN - 1e-9)

        slot = 0 if certified else int(pulls.argmin())
        exploring = pulls[slot] < quota
        if exploring:
            chosen, scale = slot * (RAYS // DESIGN), BOUND
        x, y = scale * tip_x[chosen], scale * tip_y[chosen]
        if exploring:
            rounds = min(epoch_end - played, quota - pulls[slot], 1 + played // 16)
            pulls[slot] += rounds
        else:
            novelty = (x / r11) ** 2 + ((y - r12 * x / r11) / r22) ** 2
            rounds = min(epoch_end - played, max(int(HOLD / larger(novelty, f32(1e-12))), 1))
        reward = THETA[0] * x + THETA[1] * y
        regret += rounds * (best_reward - reward)
        unsafe += rounds * (scale * (THETA[0] * probe_x[chosen] + THETA[1] * probe_y[chosen]) > BOUND + 1e-6)
        played += rounds
        counter += 1

        root = np.sqrt(f32(rounds))
        surprise = f32(rounds) * (f32(reward) - guess_x * x - guess_y * y) + SIGMA * root * normal(counter)
        grown = np.sqrt(r11 * r11 + f32(rounds) * x * x)
        left_over = root * (r11 * y - x * r12) / grown
        r11, r12, r22 = (
            grown,
            (r11 * r12 + f32(rounds) * x * y) / grown,
            np.sqrt(r22 * r22 + left_over * left_over),
        )
        towards_y = (y - r12 * x / r11) / (r22 * r22)
        guess_x += surprise * (x / r11 - r12 * towards_y) / r11
        guess_y += surprise * towards_y
    return regret, unsafe


@threaded
def play_all(rays: Rays, best_reward: float) -> tuple[float, int]:
    regret, unsafe_runs = 0.0, 0
    for seed in prange(SEEDS):
        outcome = play(rays, best_reward, int(seed))
        regret += outcome[0]
        unsafe_runs += int(outcome[1] > 0)
    return regret / SEEDS, unsafe_runs


def prepare() -> Callable[[], float]:
    angles = np.arange(RAYS) * 2 * math.pi / RAYS
    rays = np.array([np.cos(angles), np.sin(angles), np.cos(angles + TURN), np.sin(angles + TURN)], f32)
    rewards, loads = np.array(THETA) @ rays[:2], np.array(THETA) @ rays[2:]
    best_reward = float(np.max(rewards * BOUND / np.maximum(loads, BOUND)))

    def run() -> float:
        regret, unsafe_runs = play_all(rays, best_reward)
        if unsafe_runs > DELTA * SEEDS:
            raise ArithmeticError("more runs were unsafe than the guarantee allows")
        return regret

    return run
