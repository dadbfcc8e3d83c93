"""A plain PINN's Adam step on the Taylor–Green vortex in JAX: forward-mode derivatives, all under one `jit`."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp

VISCOSITY = 0.01
EXTENT = (2 * jnp.pi, 2 * jnp.pi, 2.0)


def _network(layers: Any, point: jax.Array) -> jax.Array:
    for weight, bias in layers[:-1]:
        point = jnp.tanh(point @ weight + bias)
    return point @ layers[-1][0] + layers[-1][1]


def _residual(layers: Any, point: jax.Array) -> jax.Array:
    def along(direction: jax.Array) -> Callable[[jax.Array], tuple[jax.Array, jax.Array]]:
        return lambda at: jax.jvp(lambda p: _network(layers, p), (at,), (direction,))

    x, y, t = jnp.eye(3)
    (out, by_x), (_, by_xx) = jax.jvp(along(x), (point,), (x,))
    (_, by_y), (_, by_yy) = jax.jvp(along(y), (point,), (y,))
    transport = along(t)(point)[1] + out[0] * by_x + out[1] * by_y - VISCOSITY * (by_xx + by_yy)
    return jnp.stack([transport[0] + by_x[2], transport[1] + by_y[2], by_x[0] + by_y[1]])


def _loss(layers: Any, inside: jax.Array, edge: jax.Array) -> jax.Array:
    x, y, t = edge.T
    exact = jnp.stack([-jnp.cos(x) * jnp.sin(y), jnp.sin(x) * jnp.cos(y)]) * jnp.exp(-2 * VISCOSITY * t)
    misfit = _network(layers, edge)[:, :2] - exact.T
    return jnp.mean(jax.vmap(_residual, (None, 0))(layers, inside) ** 2) + 10 * jnp.mean(misfit**2)


def adam_step(layers: int, width: int, interior: int, boundary: int) -> Callable[[], None]:
    """A function that takes one step on fresh points and waits for it. Products are in full float32, as ours."""
    jax.config.update("jax_default_matmul_precision", "highest")
    key, extent = jax.random.key(0), jnp.array(EXTENT)
    draw = jax.nn.initializers.glorot_normal()
    shapes = enumerate(pairwise([3, *[width] * layers, 3]))
    weights = [(draw(jax.random.fold_in(key, i), shape), jnp.zeros(shape[1])) for i, shape in shapes]
    zeros = jax.tree.map(jnp.zeros_like, weights)

    @jax.jit
    def update(weights: Any, mean: Any, square: Any, count: jax.Array) -> tuple[Any, ...]:
        points = jax.random.uniform(jax.random.fold_in(key, count), (interior + 2 * boundary, 3))
        inside, sides, start = jnp.split(points, [interior, interior + boundary])
        sides = sides.at[::2, 0].set(sides[::2, 0].round()).at[1::2, 1].set(sides[1::2, 1].round())
        edge = jnp.concatenate([sides, start.at[:, 2].set(0)])
        gradient = jax.grad(_loss)(weights, inside * extent, edge * extent)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
        square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
        rate = 1e-3 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        weights = jax.tree.map(lambda w, m, s: w - rate * m / (jnp.sqrt(s) + 1e-8), weights, mean, square)
        return weights, mean, square, count + 1

    state = (weights, zeros, zeros, jnp.array(1))

    def step() -> None:
        nonlocal state
        state = jax.block_until_ready(update(*state))

    return step
