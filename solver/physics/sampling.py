"""Random points in a flow and on its boundaries, for the dense network and for the checks on fresh points."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.types import Array


class BoundarySample(NamedTuple):
    """At each point, a condition for each transported field: `coefficients @ equations.on_boundary = target`."""

    xy: Array
    t: Array
    coefficients: Array
    """(n, conditions, quantities)"""
    target: Array
    """(n, conditions)"""
    stress: NDArray[np.bool_]
    """(n, conditions): whether the condition is a stress or a flux; if not, it is a value."""


def sample_interior(flow: Flow, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Uniform points and times."""
    return flow.geometry.sample(count, rng), rng.random(count) * flow.duration


def sample_boundary(
    flow: Flow, count: int, rng: np.random.Generator, end: float | None = None, start: float = 0.0
) -> BoundarySample:
    """Points in random order on `flow.edges`; none if there are none. Short edges get more than their share."""
    share = np.sqrt([edge.length for edge in flow.edges])
    owner = rng.choice(len(share), count, p=share / share.sum()) if flow.edges else np.empty(0, int)
    names, shape = flow.equations.on_boundary, (len(owner), len(flow.equations.transported))
    t = start + rng.random(len(owner)) * ((flow.duration if end is None else end) - start)
    sample = BoundarySample(
        np.empty((len(t), 2)), t, np.zeros((*shape, len(names))), np.empty(shape), np.empty(shape, bool)
    )
    for index in np.unique(owner):
        edge, mine = flow.edges[index], np.flatnonzero(owner == index)
        sample.xy[mine], normal = flow.geometry.on_edge(edge, rng.random(len(mine)) * edge.length)
        for k, row in enumerate(flow.rows(edge, sample.xy[mine], normal, t[mine])):
            sample.target[mine, k], sample.stress[mine, k] = row.target, row.stress
            for name, coefficient in row.terms.items():
                sample.coefficients[mine, k, names.index(name)] = coefficient
    return sample


def sample_periodic(
    flow: Flow, count: int, rng: np.random.Generator, end: float | None = None
) -> tuple[Array, Array, Array]:
    """Points on the periodic sides, their images on the opposite ones, and times; none if there are none."""
    geometry = flow.geometry
    axes = np.flatnonzero(geometry.periodic)
    across = np.eye(2)[rng.choice(axes, count) if len(axes) else axes]
    xy = rng.random(across.shape) * geometry.size * (1 - across)
    keep = geometry.contains(xy)
    t = rng.random(keep.sum()) * (flow.duration if end is None else end)
    return xy[keep], (xy + across * geometry.size)[keep], t
