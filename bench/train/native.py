"""MeanFlow training on the ring, as one JAX program split over two cores. The answer is the final loss."""

import os
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

STEPS, BATCH, STRETCH, SPREAD = 2000, 256, 100, 0.15
SIZES = (5, 64, 64, 64, 2)
CORES = min(os.cpu_count() or 1, 2)
SHARE = BATCH // CORES
ANGLES = np.arange(8) * np.pi / 4
RING = (2 * np.array([np.cos(ANGLES), np.sin(ANGLES)])).astype(np.float32)
State = tuple[Array, Array, Array]


def network(weights: Array, values: Array) -> Array:
    start = 0
    for inputs, outputs in zip(SIZES, SIZES[1:], strict=False):
        biases = start + inputs * outputs
        entering = jax.nn.silu(values) if start else values
        values = (
            entering @ weights[start:biases].reshape(inputs, outputs) + weights[biases : biases + outputs]
        )
        start = biases + outputs
    return values


def first_weights() -> Array:
    generator, parts = np.random.default_rng(1), []
    for inputs, outputs in zip(SIZES, SIZES[1:], strict=False):
        scale = np.sqrt(2 / inputs) * (0.1 if outputs == SIZES[-1] else 1)
        parts += [scale * generator.standard_normal(inputs * outputs), np.zeros(outputs)]
    return jnp.asarray(np.concatenate(parts), jnp.float32)


def uniforms(first: Array, rows: int, columns: int) -> Array:
    """A hashed counter, since JAX's own generators are slow on a CPU."""
    word = (first.astype(jnp.uint32) + jnp.arange(rows * columns, dtype=jnp.uint32)) * np.uint32(0x9E3779B9)
    for shift, multiplier in ((16, 0x21F0AAAD), (15, 0x735A2D97)):
        word = (word ^ (word >> shift)) * np.uint32(multiplier)
    return ((((word ^ (word >> 15)) >> 9).astype(jnp.int32) + 0.5) * 2.0**-23).reshape(rows, columns)


def examples(stretch: Array) -> tuple[Array, Array]:
    """The inputs of many batches, and the direction in which each moves."""
    draws = uniforms(stretch * (7 * STRETCH * SHARE), 7, STRETCH * SHARE)
    prompt = jnp.where(draws[0] < 1 / 3, 0.0, jnp.where(draws[0] < 2 / 3, 0.5, 0.8))
    mode = jnp.where(draws[1] < prompt, 2 * draws[2], 2 + 6 * draws[2]).astype(jnp.int32)
    t = jnp.minimum(1.1 * draws[3], 1)
    variance = jnp.square((1 - t) * SPREAD) + t * t
    x = (1 - t) * jnp.asarray(RING)[:, mode] + jnp.sqrt(variance) * jax.scipy.special.ndtri(draws[5:])
    prior = jnp.where(np.arange(8)[:, None] < 2, jnp.log(3 * prompt / (1 - prompt) + 1e-30), 0)
    mean = RING @ jax.nn.softmax(prior + (1 - t) / variance * (RING.T @ x), axis=0)
    v = (t - (1 - t) * SPREAD**2) / variance * (x - (1 - t) * mean) - mean
    inputs = jnp.stack([x[0], x[1], t, t * jnp.clip(1.6 * draws[4] - 0.4, 0, 1), prompt], axis=1)
    directions = jnp.concatenate([v.T, jnp.broadcast_to(jnp.array([1.0, 1.0, 0.0]), (len(t), 3))], axis=1)
    return inputs.reshape(STRETCH, SHARE, 5), directions.reshape(STRETCH, SHARE, 5)


def loss(weights: Array, inputs: Array, directions: Array) -> Array:
    u, change = jax.jvp(lambda values: network(weights, values), (inputs,), (directions,))
    error = u - directions[:, :2] + inputs[:, 3:4] * lax.stop_gradient(change)
    return jnp.sqrt(jnp.square(error).sum(axis=1) + 0.01).sum() / BATCH


def step(state: State, batch: State) -> tuple[State, Array]:
    (weights, mean, square), (number, inputs, directions) = state, batch
    value, gradient = jax.value_and_grad(loss)(weights, inputs, directions)
    gradient = lax.psum(gradient, "cores")
    mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient * gradient
    size = 6e-3 * (1 - (number - 1) / STEPS) * jnp.sqrt(1 - 0.99**number) / (1 - 0.9**number)
    return (weights - size * mean / (jnp.sqrt(square) + 1e-8), mean, square), value


def train(weights: Array) -> Array:
    def stretch(state: State, index: Array) -> tuple[State, Array]:
        numbers = index * STRETCH + jnp.arange(1.0, STRETCH + 1)
        return lax.scan(step, state, (numbers, *examples(index * CORES + lax.axis_index("cores"))))

    zeros = jnp.zeros_like(weights)
    losses = lax.scan(stretch, (weights, zeros, zeros), jnp.arange(STEPS // STRETCH))[1]
    return jnp.asarray(lax.psum(losses[-1].mean(), "cores"))


def prepare() -> Callable[[], float]:
    # XLA uses a second core well only when it is a device of its own.
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", CORES)
    mesh, whole = jax.sharding.Mesh(np.array(jax.devices()), ("cores",)), jax.sharding.PartitionSpec()
    program = jax.jit(jax.shard_map(train, mesh=mesh, in_specs=whole, out_specs=whole, check_vma=False))
    weights = first_weights()
    return lambda: float(program(weights))
