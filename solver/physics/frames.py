"""Time-resolved vectors on shared positions, read from the dataset's own arrays a few frames at a time."""

from typing import NamedTuple, Self

import numpy as np

from attn_pinn.solver.equations.units import Units
from attn_pinn.solver.physics.geometry import Geometry
from attn_pinn.solver.runtime.types import Array, Indices


def within_span(geometry: Geometry, t: Array) -> np.ndarray:
    """Which of the user's times lie in the domain."""
    start, end = geometry.problem.domain.t or (-np.inf, np.inf)
    slack = 1e-9 * (end - start)
    return (t >= start - slack) & (t <= end + slack)


class Frames(NamedTuple):
    times: Array
    """Rising."""
    sites: Array
    """(sites, 2)"""
    components: tuple[Array, Array]
    """u and v, with NaN for a missing vector. They are never copied whole."""
    rows: Indices
    columns: Indices
    """Of those arrays, for each time and for each site."""
    unit: float = 1.0

    @classmethod
    def whole(cls, times: Array, sites: Array, u: Array, v: Array) -> Self:
        rows = np.argsort(times)
        return cls(times[rows], sites, (u, v), rows, np.arange(len(sites)))

    def within(self, geometry: Geometry) -> Self:
        """Those in the domain, at positions that have a vector at some time."""
        when = within_span(geometry, self.times)
        where = geometry.contains(geometry.to_scaled(self.sites))
        where &= np.isfinite(np.fmax.reduce(self.components[0]))[self.columns]
        return self._replace(
            times=self.times[when], rows=self.rows[when], sites=self.sites[where], columns=self.columns[where]
        )

    def scaled(self, geometry: Geometry, units: Units) -> Self:
        times, sites = units.scaled_time(self.times), geometry.to_scaled(self.sites)
        return self._replace(times=times, sites=sites, unit=units.velocity)

    def velocities(self, some: slice) -> Array:
        """(frames, 2 × sites): u at each site, and then v."""
        return (
            np.hstack([each[np.ix_(self.rows[some], self.columns)] for each in self.components]) / self.unit
        )

    @property
    def vectors(self) -> int:
        return sum(int(np.isfinite(self.components[0][row, self.columns]).sum()) for row in self.rows)

    def sample(self, most: int) -> tuple[Array, Array, Array]:
        """The positions, times and velocities of a random choice of the vectors, or of all if there are no more."""
        rng, count = np.random.default_rng(0), len(self.sites)
        each = min(count, max(most // max(len(self.times), 1), 1))
        site = np.array([rng.choice(count, each, replace=False) for _ in self.rows], np.int64).ravel()
        frame = np.arange(len(self.times)).repeat(each)
        velocity = np.column_stack([part[self.rows[frame], self.columns[site]] for part in self.components])
        given = np.isfinite(velocity[:, 0])
        return self.sites[site[given]], self.times[frame[given]], velocity[given] / self.unit
