"""Least squares on splines, with the weight of each penalty chosen by generalised cross-validation."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.sparse import csr_array

from attn_pinn.solver.runtime.types import Array, Indices

PROBES = 4
"""Random vectors from which the degrees of freedom are estimated (Hutchinson 1989)."""
CAUTION = 1.2
"""On the degrees of freedom. Plain cross-validation now and then smooths far too little (Kim and Gu 2004)."""
DECADES = (-7.0, 6.0)
"""Of a weight. Beyond them, the weaker terms are lost to rounding."""
WORTHWHILE = 0.998
"""A weight moves only for a score below this share of the last."""
RIDGE = 1e-12
"""Relative. It holds what nothing else does, such as the level of the pressure."""
DRAWS = 24
"""They give a standard deviation to 15%."""


def interleaved(fields: Sequence[str], blocks: Mapping[str, csr_array]) -> csr_array:
    """Rows on the coefficients of all `fields`, which lie spline by spline, from a block for some of them."""
    first, *others = (
        csr_array(
            (block.data, block.indices * len(fields) + fields.index(name), block.indptr),
            (block.shape[0], block.shape[1] * len(fields)),
        )
        for name, block in blocks.items()
    )
    return sum(others, first)


@dataclass(frozen=True, eq=False)
class Rows:
    """matrix × coefficients ≈ target."""

    matrix: csr_array
    target: Array

    @classmethod
    def zero(cls, matrix: csr_array) -> Self:
        return cls(matrix, np.zeros(matrix.shape[0]))

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> Self:
        matrix = sparse.vstack([part.matrix for part in parts], format="csr")
        return cls(matrix, np.concatenate([part.target for part in parts]))

    def times(self, factors: ArrayLike) -> Self:
        factors = np.broadcast_to(factors, self.target.shape)
        return replace(self, matrix=sparse.diags_array(factors) @ self.matrix, target=factors * self.target)

    def residual(self, coefficients: Array) -> Array:
        return self.target - self.matrix @ coefficients

    @cached_property
    def gram(self) -> tuple[Indices, Indices, Array]:
        """The upper half of matrixᵀ × matrix: each entry's row, distance from the diagonal, and value."""
        product = (self.matrix.T.tocsr() @ self.matrix).tocoo()
        row, column = product.coords
        upper = column >= row
        return row[upper].astype(np.int64), (column - row)[upper], product.data[upper]


def cross_validated(mean_square: Array | float, freedom: float) -> Array | float:
    """From that of the residuals, about the mean square by which a row would be missed if it were left out."""
    return mean_square / max(1 - CAUTION * (1 - freedom), freedom / 10) ** 2


class Regression:
    """The coefficients that fit `data`, beside `penalties` whose squares count by 10 to the power of `decades`."""

    def __init__(self, data: Rows, penalties: Mapping[str, Rows], decades: Mapping[str, float]) -> None:
        self.data, self.penalties, self.decades = data, penalties, dict(decades)
        terms = [(data, 1.0), *((rows, 10.0 ** decades[name]) for name, rows in penalties.items())]
        width = 1 + max(int(rows.gram[1].max(initial=0)) for rows, _ in terms)
        band = np.zeros((data.matrix.shape[1], width))
        for rows, weight in terms:
            row, distance, values = rows.gram
            np.add.at(band.ravel(), row * width + distance, weight * values)
        band[:, 0] *= 1 + RIDGE
        self._factor = cholesky_banded(band.T, overwrite_ab=True, lower=True, check_finite=False)
        self.coefficients = self.solve(np.sum([w * (rows.target @ rows.matrix) for rows, w in terms], axis=0))
        self.residual = data.residual(self.coefficients)

    def solve(self, right: Array) -> Array:
        return cho_solve_banded((self._factor, True), right, check_finite=False)

    @cached_property
    def freedom(self) -> float:
        """The share of the data's rows that is left over to show their noise."""
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (len(self.residual), PROBES))
        pulls = self.data.matrix.T @ signs
        return float(np.clip(1 - np.vdot(pulls, self.solve(pulls)) / max(signs.size, 1), 1e-3, 1))

    @property
    def noise(self) -> float:
        return math.sqrt(self.residual @ self.residual / max(len(self.residual), 1) / self.freedom)

    @property
    def score(self) -> float:
        return float(cross_validated(self.noise**2 * self.freedom, self.freedom))

    def tuned(self, names: Sequence[str], tick: Callable[[], None], strides: Sequence[float]) -> "Regression":
        """With the weights of these penalties moved, by `strides` of decades, for as long as the score falls."""
        best = self
        for stride in strides:
            for name in names:
                start = best
                for step in (stride, -stride):
                    while DECADES[0] <= (moved := best.decades[name] + step) <= DECADES[1]:
                        tick()
                        trial = Regression(self.data, self.penalties, best.decades | {name: moved})
                        if not trial.score < WORTHWHILE * best.score:
                            break
                        best = trial
                    if best is not start:
                        break
        return best

    def draws(self, errors: Mapping[str, Array], rng: np.random.Generator) -> Array:
        """(coefficients, DRAWS): changes whose squares add up to the variance.

        The data is disturbed by its own residuals, with random signs. A penalty is disturbed by its `errors`, or else
        by as much as its weight supposes, which stands for the detail that smoothing has taken out.
        """
        signs = rng.choice([-1.0, 1.0], (len(self.residual), DRAWS))
        right = self.data.matrix.T @ (signs * self.residual[:, None]) / math.sqrt(self.freedom)
        for name, rows in self.penalties.items():
            weight = 10.0 ** self.decades[name]
            supposed = self.noise / math.sqrt(weight) * rng.standard_normal((len(rows.target), DRAWS))
            right += weight * (rows.matrix.T @ errors.get(name, supposed))
        return self.solve(right) / math.sqrt(DRAWS)
