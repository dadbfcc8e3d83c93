"""Where velocities from a dataset or an earlier job vary quickly. They do so no more finely than their own points."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from attn_pinn.solver.physics.inputs import TIME, Data
from attn_pinn.solver.physics.resolution import Needs
from attn_pinn.solver.runtime.types import Array
from attn_pinn.solver.spec.sources import Values

NOISE = 0.01
"""What may go unseen, as a share of the largest speed. Measurements are seldom any better."""
WINDOW = 16
"""The fewest values in which a polynomial through ten points can be seen to fail."""
MAX_POINTS = 2**20
"""At which one input is read."""
UNKNOWN_CELLS = 128
"""Along the longer side, where there is no spacing to go by."""


@dataclass(frozen=True)
class Tabulated:
    """`Values` that are interpolated between points at these coordinates, which broadcast against each other."""

    values: Values
    covers: Callable[[Array, Array, Array], NDArray[np.bool_]]
    """Whether there are values at points and times."""
    x: Array
    y: Array
    t: Array | None

    def __call__(self, x: Array, y: Array, t: Array) -> dict[str, Array]:
        return self.values(x, y, t)

    def spacing(self) -> tuple[float, float]:
        """In space and in time, where the points are closest; infinite if there is only one."""
        xy = np.stack(np.broadcast_arrays(self.x, self.y), axis=-1).reshape(-1, 2)
        some = xy[np.random.default_rng(0).integers(len(xy), size=2**16)] if len(xy) > 2**16 else xy
        times = np.zeros(1) if self.t is None else self.t
        return _closest(some), _closest(np.unique(times).reshape(-1, 1))


def _closest(points: Array) -> float:
    from scipy.spatial import KDTree  # Slow to load, and most specs have no table.

    points = np.unique(points[np.isfinite(points).all(axis=1)], axis=0)
    gaps = KDTree(points).query(points, k=2)[0][:, 1]
    return float(np.percentile(gaps, 10, method="lower"))


class Table:
    """As `Features` is to a formula. Interpolated values have no jumps."""

    def __init__(self, data: Data, values: Values) -> None:
        self.input, self._values = data, values

    @cached_property
    def _counts(self) -> Array:
        """Of even cells along each coordinate, about as fine as the data."""
        extent = self.input.high - self.input.low
        steps = np.array([extent[:TIME].max() / UNKNOWN_CELLS] * 2 + [np.inf])
        if isinstance(self._values, Tabulated):
            space, time = self._values.spacing()
            steps = np.array([space / self.input.geometry.length] * 2 + [time])
        counts = np.where(extent > 0, np.clip(np.ceil(extent / steps - 1e-6), WINDOW, MAX_POINTS), 0)
        while np.prod(counts + 1) > MAX_POINTS:
            counts[counts.argmax()] //= 1.25
        return counts

    def cuts(self, axis: int) -> Array:
        """Every fourth of its points, between which a spline is as good as a polynomial."""
        return np.linspace(self.input.low[axis], self.input.high[axis], int(self._counts[axis]) // 4 + 1)

    def at_time(self, t: float) -> Self:
        return self

    @cached_property
    def _read(self) -> tuple[Array, Array]:
        """The corners of those cells, and the velocity at each, or NaN where there is no fluid or no data."""
        data, cells = self.input, self._counts.astype(int)
        nodes = data.low + (data.high - data.low) / np.maximum(cells, 1) * np.moveaxis(
            np.indices(cells + 1), 0, -1
        )
        at, wet, t = data.variables(nodes[:, :, 0]), data.holds(nodes[:, :, 0]), nodes[0, 0, :, TIME:]
        if isinstance(self._values, Tabulated):
            wet[wet] = np.atleast_2d(self._values.covers(at["x"][wet], at["y"][wet], t)).all(axis=0)
        read = self._values(at["x"][wet], at["y"][wet], t)
        velocity = np.full((*(cells + 1), 2), np.nan)
        for index, name in enumerate("uv"):
            velocity[wet, :, index] = np.broadcast_to(read[name], (len(t), wet.sum())).T
        return nodes, velocity

    @property
    def peak(self) -> float:
        """The largest component of a dataset's velocity. Zero if the data is not at hand."""
        return (
            float(np.nan_to_num(np.abs(self._read[1])).max()) if isinstance(self._values, Tabulated) else 0.0
        )

    @cached_property
    def needs(self) -> Needs:
        data, cells, (nodes, velocity) = self.input, self._counts.astype(int), self._read
        step = (data.high - data.low) / np.maximum(cells, 1)
        allowed = NOISE * np.nan_to_num(np.abs(velocity)).max()
        found = [np.empty((3, 0, 3))]
        for axis in np.flatnonzero(cells).tolist():
            for window in (WINDOW << k for k in range(int(np.log2(cells[axis] / WINDOW)) + 1)):
                low, along = nodes[_unresolved(velocity, axis, window, allowed)], np.arange(3) == axis
                lengths = np.broadcast_to(np.where(along, step * window / 2, np.inf), low.shape)
                found.append(np.stack([low, low + along * step * window, lengths]))
        return Needs(data, *np.concatenate(found, axis=1))


def _unresolved(velocity: Array, axis: int, window: int, allowed: float) -> tuple[np.ndarray, ...]:
    """The first node of each window of so many cells in which ten points do not follow the values."""
    last = velocity.shape[axis] - 1 - window
    starts = np.unique(np.r_[np.arange(0, last, window // 2), last])
    values = np.moveaxis(velocity, axis, -1)[..., starts[:, None] + np.arange(window + 1)]
    basis = _polynomials(window)
    fails = np.abs(values - values @ basis @ basis.T).max(axis=(-1, -3)) > allowed
    index = list(np.nonzero(np.moveaxis(fails, -1, axis)))
    index[axis] = starts[index[axis]]
    return tuple(index)


@cache
def _polynomials(window: int) -> Array:
    """Those up to the ninth degree, orthonormal over the nodes of a window."""
    return np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, window + 1), 9))[0]
