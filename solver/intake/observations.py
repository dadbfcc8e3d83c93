"""Turns the datasets that a problem observes into one table, and refuses those that do not suit it."""

from collections.abc import Callable, Sequence

import numpy as np

from attn_pinn.solver.datasets import Dataset
from attn_pinn.solver.intake.recipe import require_vectors
from attn_pinn.solver.physics.frames import Frames
from attn_pinn.solver.physics.geometry import Geometry
from attn_pinn.solver.physics.observations import OUTSIDE, Observations
from attn_pinn.solver.runtime.host import InputError
from attn_pinn.solver.runtime.types import Array
from attn_pinn.solver.spec import Problem, Spec, SpecError
from attn_pinn.solver.spec.boundaries import Open
from attn_pinn.solver.spec.problem import Place
from attn_pinn.solver.spec.sources import Observed

LEAST_SHARE = 0.02
"""Of the domain's width or height. Observations that span less are in other units."""
MOST_ROWS = 1_000_000
"""A longer series stays as its frames: as a table it would take ten times the memory."""
FEWEST_SNAPSHOTS = 10
"""At one position. The covariance of fewer is uncertain by half its size."""
SPURIOUS = 6.0
"""In standard deviations at a position. Turbulence hardly reaches this, and one bad vector would swamp a stress."""


def observations_of(problem: Problem, dataset: Callable[[Observed], Dataset]) -> Observations | None:
    """In the user's units. Raises SpecError."""
    tables = list(_tables(problem, dataset).values())
    if len(tables) < 2:
        return tables[0] if tables else None

    def joined(name: str, *width: int) -> Array | None:
        columns = [getattr(table, name) for table in tables]
        if all(column is None for column in columns):
            return None
        gaps = (np.full((len(table.t), *width), np.nan) for table in tables)
        return np.concatenate([gap if c is None else c for c, gap in zip(columns, gaps, strict=True)])

    xy, t, velocity = (np.concatenate([table[index] for table in tables]) for index in range(3))
    source = np.repeat(np.arange(len(tables)), [len(table.t) for table in tables])
    return Observations(
        xy, t, velocity, joined("pressure"), joined("stresses", 3), source, joined("snapshots")
    )


def check_observations(spec: Spec, dataset: Callable[[str], Dataset]) -> None:
    """Raise the SpecError that a run would."""
    if tables := _tables(spec.problem, lambda source: dataset(source.dataset)):
        require_vectors(spec, tables.values())


def _tables(problem: Problem, dataset: Callable[[Observed], Dataset]) -> dict[Place, Observations]:
    tables, geometry = {}, Geometry(problem)
    for place, source in problem.observed().items():
        data = dataset(source).for_density(problem.fluid.density)
        try:
            _check_span(problem, data)
            tables[place] = _table(geometry, source, data)
            if not len(tables[place].placed(geometry).t):
                raise InputError(OUTSIDE)
        except InputError as error:
            raise SpecError([(("problem", *place), str(error))]) from None
    return tables


def _check_span(problem: Problem, data: Dataset) -> None:
    ranges = data.summary["ranges"]
    shares = [
        (min(ranges[axis][1], high) - max(ranges[axis][0], low)) / (high - low)
        for axis, (low, high) in (("x", problem.domain.x), ("y", problem.domain.y))
    ]
    stands_alone = len(problem.observed()) == 1 and any(isinstance(c, Open) for _, c in problem.conditions())
    if min(shares) < -LEAST_SHARE or (max(shares) < LEAST_SHARE and stands_alone):
        raise InputError(
            f"the observations span x = {ranges['x']} and y = {ranges['y']}, which is hardly any of the domain; "
            "give both in the same units (a dataset whose file states its units is in metres)"
        )


def _frames(data: Dataset) -> Frames | None:
    """If every time has the same positions."""
    x, y, t, u, v = (data.arrays[name] for name in "xytuv")
    if u.ndim < 2 or len(x) > 1 or len(y) > 1 or not t.size == len(t) == len(u) or len(np.unique(t)) < t.size:
        return None
    sites = np.column_stack([np.broadcast_to(each[0], u.shape[1:]).ravel() for each in (x, y)])
    return Frames.whole(t.ravel(), sites, u.reshape(len(u), -1), v.reshape(len(v), -1))


def _table(geometry: Geometry, source: Observed, data: Dataset) -> Observations:
    problem, times = geometry.problem, data.summary["times"] or 0
    if problem.domain.t and not times:
        raise InputError(
            "the flow is unsteady, but the observations have no times; map t, or remove domain.t"
        )
    if not problem.domain.t and times > 1 and not problem.is_averaged:
        raise InputError(
            f"the flow is steady, but the observations have {times} times; give domain.t, or `averaged: true` "
            "for their mean"
        )
    stands_alone = not isinstance(problem.observations, list)
    fields: Sequence[str] = (
        source.fields or [c for c in data.measured if c != "p" or not stands_alone] or ["p"]
    )
    if missing := [name for name in fields if name not in data.measured]:
        raise InputError(f"the dataset has no {missing[0]}; map it, or take it out of `fields`")
    is_long = problem.domain.t and len(problem.observed()) == 1 and len(data) > MOST_ROWS
    if is_long and set(fields) == {"u", "v"} and (frames := _frames(data)):
        frames = frames.within(geometry)
        return Observations(*frames.sample(MOST_ROWS), frames=frames)
    u, v, p = (data.column(name) if name in fields else np.full(len(data), np.nan) for name in "uvp")
    stresses = data.stresses if problem.is_averaged and {"u", "v"} <= set(fields) else None
    table = Observations(
        np.column_stack([data.x, data.y]),
        np.zeros(len(data)) if data.t is None else data.t,
        np.column_stack([u, v]),
        p if "p" in fields else None,
        np.column_stack(list(stresses.values())) if stresses else None,
    )
    return _averaged(table) if problem.is_averaged and times > 1 else table


def _averaged(snapshots: Observations) -> Observations:
    """The mean and the Reynolds stresses at each position. Any stresses of the snapshots' own add to them."""
    places, site = np.unique(snapshots.xy @ [1, 1j], return_inverse=True)

    def mean(columns: Array, counts: Array) -> Array:
        sums = np.column_stack([np.bincount(site, counts * column) for column in columns.T])
        return sums / np.maximum(np.bincount(site, counts), 1)[:, None]

    counts, rounding = np.ones(len(site)), np.square(1e-9 * snapshots.velocity)
    for _ in range(2):  # The worst vectors hide the next worst.
        squares = (snapshots.velocity - mean(snapshots.velocity, counts)[site]) ** 2
        # A vector is held against the scatter of the others, which comes to this limit on that of all.
        number = np.bincount(site, counts)[:, None]
        limit = SPURIOUS**2 * (number - 1) / (number - 2 + SPURIOUS**2) * mean(squares, counts)
        counts[:] = ~((squares > limit[site] + rounding) & (number[site] >= FEWEST_SNAPSHOTS)).any(1)
    velocity, number = mean(snapshots.velocity, counts), np.bincount(site, counts)
    if np.median(number) < FEWEST_SNAPSHOTS:
        raise InputError(
            f"a mean needs at least {FEWEST_SNAPSHOTS} snapshots at the same positions, and most have "
            f"{np.median(number):.0f}; give more, or bin scattered vectors onto a grid first"
        )
    u, v = (snapshots.velocity - velocity[site]).T
    stresses = mean(np.column_stack([u * u, u * v, v * v]), counts)
    if snapshots.stresses is not None:
        stresses += mean(snapshots.stresses, counts)
    return Observations(
        np.column_stack([places.real, places.imag]),
        np.zeros(len(places)),
        velocity,
        None if snapshots.pressure is None else mean(snapshots.pressure[:, None], counts)[:, 0],
        stresses if np.isfinite(stresses).all() else None,
        snapshots=number,
    ).rows(number >= FEWEST_SNAPSHOTS)
