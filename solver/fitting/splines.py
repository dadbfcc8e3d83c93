"""Tensor-product B-splines over the domain's box, with knots that crowd where the data does."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline, PchipInterpolator
from scipy.ndimage import gaussian_filter
from scipy.sparse import csr_array

from attn_pinn.solver.physics.geometry import Geometry, gauss
from attn_pinn.solver.runtime.types import Array

DEGREE = 3
FEWEST_CELLS = 400
"""Sparse data leaves it to the smoothing how much of them is used."""
FEWEST_ACROSS = 6
EVEN_SHARE = 0.25
"""Of the knots: those that are spread evenly, wherever the data lies."""
QUANTILES = 9
"""Of the data's positions along an axis: enough to follow a stretched grid, and too few to follow chance."""


@dataclass(frozen=True, eq=False)
class Splines:
    knots: tuple[Array, Array]
    """Along x and y. They run on past the box, so that the splines at its edges are like the others."""

    @classmethod
    def over(cls, geometry: Geometry, xy: Array, most: int) -> Self:
        """With about a cell for each of the points `xy`, and at most so many."""
        counts = _counts(geometry.size, xy)
        cells = np.clip(counts.prod(), FEWEST_CELLS, most)
        counts = (counts * math.sqrt(cells / counts.prod())).clip(FEWEST_ACROSS, cells / FEWEST_ACROSS)
        x, y = (_knots(xy[:, k], geometry.size[k], round(counts[k])) for k in (0, 1))
        return cls((x, y))

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(knots) - DEGREE - 1 for knots in self.knots)

    def __len__(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def _numbers(self) -> np.ndarray:
        """Of the splines. They count along the shorter axis first, which keeps a matrix's band narrow."""
        return np.arange(len(self)).reshape(self.shape, order="C" if self.shape[0] > self.shape[1] else "F")

    @property
    def finest(self) -> float:
        """The wavenumber of the finest detail that they can follow."""
        return math.pi / math.sqrt(math.prod(np.median(np.diff(knots)) for knots in self.knots))

    def at(self, xy: Array, derivative: str = "") -> csr_array:
        """(points, splines): their values, or a derivative such as `x`, `xy` or `laplacian`."""
        if derivative == "laplacian":
            return self.at(xy, "xx") + self.at(xy, "yy")
        (i, across), (j, up) = (
            _along(knots, xy[:, k], derivative.count("xy"[k])) for k, knots in enumerate(self.knots)
        )
        values, columns = across[:, :, None] * up[:, None], self._numbers[i[:, :, None], j[:, None]]
        starts = np.arange(len(xy) + 1) * (DEGREE + 1) ** 2
        return csr_array((values.ravel(), columns.ravel(), starts), (len(xy), len(self)))

    def roughness(self, order: int) -> csr_array:
        """The differences of this order between neighbouring coefficients, alike in all directions."""
        x, y = (np.eye(count) for count in self.shape)
        blocks = [
            math.sqrt(math.comb(order, k))
            * sparse.kron(csr_array(np.diff(x, k, axis=0)), csr_array(np.diff(y, order - k, axis=0)))
            for k in range(order + 1)
        ]
        return sparse.vstack(blocks, format="csr")[:, np.argsort(self._numbers.ravel())]

    def centres(self) -> Array:
        """Where each spline peaks, or the nearest point of the box."""
        x, y = (
            np.convolve(knots[1:-1], np.ones(DEGREE) / DEGREE, "valid").clip(0, knots[-DEGREE - 1])
            for knots in self.knots
        )
        return _grid(x, y)[np.argsort(self._numbers.ravel())]

    def around(self, xy: Array, values: np.ndarray, cells: float) -> np.ndarray:
        """At each of the points, the mean of their `values` within about so many cells."""
        cell = tuple(np.searchsorted(knots, xy[:, k]) for k, knots in enumerate(self.knots))
        sums = np.zeros((2, *(len(knots) for knots in self.knots)), values.dtype)
        np.add.at(sums[0], cell, values)
        np.add.at(sums[1], cell, 1)
        total, count = (gaussian_filter(each, cells)[cell] for each in sums)
        return total / count

    def points(self, geometry: Geometry) -> tuple[Array, Array]:
        """Four in each cell, as far as they are in the fluid; and the size of the cell at each."""
        cuts = [knots[DEGREE:-DEGREE] for knots in self.knots]
        xy = _grid(*((each[:-1, None] + np.diff(each)[:, None] * gauss(2)[0]).ravel() for each in cuts))
        size = np.sqrt(_grid(*(np.diff(each).repeat(2) for each in cuts)).prod(1))
        inside = geometry.contains(xy)
        return xy[inside], size[inside]


def _grid(x: Array, y: Array) -> Array:
    return np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1).reshape(-1, 2)


def _counts(size: Array, xy: Array) -> Array:
    """Of the points along each axis: those of their grid or their columns, or else of an even spread."""
    lines = np.array([len(np.unique(each.round(6))) for each in xy.T], float)
    if lines.prod() > 4 * len(xy) and 2 < lines.min() < len(xy) / 8:
        lines[lines.argmax()] = len(xy) / lines.min()
    is_grid = lines.prod() <= 4 * len(xy) and lines.min() >= FEWEST_ACROSS
    return lines if is_grid else size * math.sqrt(max(len(xy), 1) / size.prod())


def _knots(positions: Array, length: float, cells: int) -> Array:
    shares = np.linspace(0, 1, QUANTILES)
    marks = np.quantile(np.unique(np.r_[0, positions.clip(0, length), length].round(9)), shares)
    shares = (1 - EVEN_SHARE) * shares + EVEN_SHARE * marks / length
    inner = PchipInterpolator(shares, marks)(np.linspace(0, 1, cells + 1))
    return np.pad(inner, DEGREE, "reflect", reflect_type="odd")


def _along(knots: Array, x: Array, order: int) -> tuple[np.ndarray, Array]:
    """The splines that reach each point, and their derivatives of this order there."""
    count, span = len(knots) - DEGREE - 1, DEGREE + 1
    first = np.clip(np.searchsorted(knots, x, "right") - span, 0, count - span)
    # Of every `span`-th spline only one reaches a point, so their sum gives its value.
    sums = BSpline(knots, np.eye(span)[np.arange(count) % span], DEGREE)(x, order)
    numbers = first[:, None] + np.arange(span)
    return numbers, np.take_along_axis(sums, numbers % span, 1)
