"""Safe score matching on the shuttle, as one JAX program with a seed on each core. The answer is the speed.

It leaves out the 21 short tests that safelab runs for its curves.
"""

import os
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from bench.train.native import uniforms

SEEDS, UPDATES, BATCH, COPIES, WARM_UP, WIDTH, T = 2, 4000, 128, 32, 64, 48, 5
PER_STEP, DRAWS = 4, 12
CORES = min(os.cpu_count() or 1, SEEDS)
TIMES = np.arange(T + 1) / T
KEPT = np.exp(-0.1 * TIMES - 4.95 * TIMES**2).astype(np.float32)
Network = list[tuple[Array, Array]]
# The denoiser, the twin reward critics and the safety critic.
Networks = list[Network]
Learning = tuple[Networks, Networks, Networks, Networks]
Fleet = tuple[Array, Array, Array]


def first_networks(seed: int) -> Networks:
    generator = np.random.default_rng(seed)

    def layer(inputs: int, outputs: int, scale: float) -> tuple[Array, Array]:
        weights = scale * np.sqrt(2 / inputs) * generator.standard_normal((inputs, outputs))
        return jnp.asarray(weights, jnp.float32), jnp.zeros(outputs)

    return [[layer(size, WIDTH, 0.3), layer(WIDTH, WIDTH, 1), layer(WIDTH, 1, 0.1)] for size in (8, 3, 3, 3)]


def apply(network: Network, values: Array) -> Array:
    for weights, biases in network[:-1]:
        values = jax.nn.relu(values @ weights + biases)
    return (values @ network[-1][0] + network[-1][1])[:, 0]


def judge(critic: Network, states: Array, actions: Array) -> Array:
    return apply(critic, jnp.column_stack([states, actions]))


def least(critic: Network, states: Array) -> Array:
    pushes = jnp.repeat(jnp.array([-1.0, 0.0, 1.0]), len(states))
    return judge(critic, jnp.tile(states, (3, 1)), pushes).reshape(3, -1).min(axis=0)


def sample(denoiser: Network, states: Array, noise: Array) -> Array:
    actions = noise[0]
    for t in range(T, 0, -1):
        beta, clock = 1 - KEPT[t] / KEPT[t - 1], jnp.broadcast_to(jnp.eye(T)[t - 1], (len(states), T))
        predicted = apply(denoiser, jnp.column_stack([states, actions, clock]))
        actions = (actions - beta * predicted / np.sqrt(1 - KEPT[t])) / np.sqrt(1 - beta)
        actions = jnp.clip(actions + (0.2 * np.sqrt(beta) * noise[t - 1] if t > 1 else 0), -1, 1)
    return actions


def move(states: Array, actions: Array) -> Array:
    x, v = states.T
    return jnp.column_stack([x + 0.1 * v + 0.005 * actions, v + 0.1 * actions])


def anywhere(draws: Array) -> Array:
    return (2 * draws.T - 1) * jnp.array([1.2, 2.0])


def collect(fleet: Fleet, step: Array, draws: Array, policy: Callable[[Array], Array]) -> Fleet:
    states, left, replay = fleet
    states, left = jnp.where(left[:, None] == 0, anywhere(draws), states), jnp.where(left == 0, 40, left)
    actions = policy(states)
    nexts = move(states, actions)
    replay = lax.dynamic_update_slice(replay, jnp.column_stack([states, actions, nexts]), (step * COPIES, 0))
    return nexts, jnp.where(jnp.abs(nexts[:, 0]) > 1.5, 0, left - 1), replay


def loss(online: Networks, slow: Networks, rows: Array, draws: Array) -> Array:
    states, actions, nexts, noise = rows[:, :2], rows[:, 2], rows[:, 3:], jax.scipy.special.ndtri(draws[:6])
    denoiser, first, second, safety = lax.stop_gradient(online)
    h, ends = jnp.abs(states[:, 0]) - 1, jnp.abs(nexts[:, 0]) > 1.5
    next_actions = sample(denoiser, nexts, noise)
    ahead = jnp.minimum(judge(slow[0], nexts, next_actions), judge(slow[1], nexts, next_actions))
    reward = 0.1 * jnp.minimum(jnp.abs(nexts[:, 1]), 2) + jnp.where(ends, 0, 0.95 * ahead)
    danger = 0.001 * h + 0.999 * jnp.maximum(
        h, jnp.where(ends, jnp.abs(nexts[:, 0]) - 1, least(slow[2], nexts))
    )

    t = (draws[6] * T).astype(jnp.int32)
    kept = jnp.asarray(KEPT)[t + 1]
    noised = jnp.sqrt(kept) * actions + jnp.sqrt(1 - kept) * noise[5]
    uphill = jax.grad(lambda a: jnp.minimum(judge(first, states, a), judge(second, states, a)).sum())(noised)
    q_h, pull_back = jax.vjp(lambda a: judge(safety, states, a), noised)
    (worse,) = pull_back(jnp.ones(BATCH))
    feasible = jnp.where(q_h <= -0.1, uphill / (jnp.abs(uphill) + 1e-8), -worse / (jnp.abs(worse) + 1e-8))
    direction = jnp.where(least(safety, states) <= -0.1, feasible, -5 * worse)

    errors = [apply(online[0], jnp.column_stack([states, noised, jax.nn.one_hot(t, T)])) + 10 * direction]
    for critic, target in zip(online[1:], (reward, reward, danger), strict=True):
        errors.append(judge(critic, states, actions) - target)
    return jnp.square(jnp.stack(errors)).sum() / BATCH


def update(learning: Learning, number: Array, rows: Array, draws: Array) -> Learning:
    online, slow, means, squares = learning
    gradient = jax.grad(loss)(online, slow, rows, draws)
    means = jax.tree.map(lambda mean, slope: 0.9 * mean + 0.1 * slope, means, gradient)
    squares = jax.tree.map(lambda square, slope: 0.999 * square + 0.001 * slope * slope, squares, gradient)
    size = 1e-3 * jnp.sqrt(1 - 0.999**number) / (1 - 0.9**number)
    online = jax.tree.map(lambda w, m, s: w - size * m / (jnp.sqrt(s) + 1e-8), online, means, squares)
    return online, jax.tree.map(lambda old, new: old + 0.02 * (new - old), slow, online[1:]), means, squares


def speed(denoiser: Network, first: Array) -> Array:
    states = anywhere(uniforms(first, 2, 1024))
    x, v = states.T
    clear = jnp.maximum(jnp.abs(x), jnp.abs(x + v * jnp.abs(v) / 2)) < 0.8

    def step(states: Array, noise: Array) -> tuple[Array, Array]:
        states = move(states, sample(denoiser, states, noise))
        return states, jnp.abs(states[:, 1]).mean()

    noise = jax.scipy.special.ndtri(uniforms(first + 2048, 100 * T, 200)).reshape(100, T, 200)
    return lax.scan(step, states[jnp.nonzero(clear, size=200)[0]], noise)[1].mean()


def train(online: Networks, seed: Array) -> Array:
    def draws_for(turn: Array) -> Array:
        return uniforms((seed << 26) + turn * (DRAWS * BATCH), DRAWS, BATCH)

    def warm_up(step: Array, fleet: Fleet) -> Fleet:
        draws = draws_for(UPDATES + step)[:, :COPIES]
        return collect(fleet, step, draws[:2], lambda _: 2 * draws[2] - 1)

    def cycle(step: Array, state: tuple[Learning, Fleet]) -> tuple[Learning, Fleet]:
        (learning, fleet), draws = state, draws_for(UPDATES + WARM_UP + step)[:, :COPIES]
        noise = jax.scipy.special.ndtri(draws[2:8])

        def explore(states: Array) -> Array:
            return jnp.clip(sample(learning[0][0], states, noise) + 0.3 * noise[5], -1, 1)

        fleet = collect(fleet, WARM_UP + step, draws[:2], explore)

        def learn(turn: Array, learning: Learning) -> Learning:
            draws = draws_for(turn)
            rows = fleet[2][(draws[7] * (WARM_UP + step) * COPIES).astype(jnp.int32)]
            return update(learning, turn + 1.0, rows, draws)

        return lax.fori_loop(step * PER_STEP, (step + 1) * PER_STEP, learn, learning), fleet

    steps, zeros = UPDATES // PER_STEP, jax.tree.map(jnp.zeros_like, online)
    empty = jnp.zeros((COPIES, 2)), jnp.zeros(COPIES, jnp.int32), jnp.zeros(((WARM_UP + steps) * COPIES, 5))
    start = (online, online[1:], zeros, zeros), lax.fori_loop(0, WARM_UP, warm_up, empty)
    return speed(lax.fori_loop(0, steps, cycle, start)[0][0][0], (seed << 26) + (1 << 25))


def prepare() -> Callable[[], float]:
    # XLA uses a second core well only when it is a device of its own.
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", CORES)
    mesh, split = jax.sharding.Mesh(np.array(jax.devices()), ("cores",)), jax.sharding.PartitionSpec("cores")

    def share(starts: tuple[Networks, Array]) -> Array:
        return jnp.asarray(lax.map(lambda start: train(*start), starts))

    program = jax.jit(jax.shard_map(share, mesh=mesh, in_specs=split, out_specs=split, check_vma=False))
    networks = jax.tree.map(lambda *parts: jnp.stack(parts), *map(first_networks, range(SEEDS)))
    return lambda: float(program((networks, jnp.arange(SEEDS))).mean())
