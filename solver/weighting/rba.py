"""Residual-based attention, after Anagnostopoulos, Toscano, Stergiopulos and Karniadakis (2024)."""

from typing import Any

import numpy as np

from attn_pinn.solver.weighting.base import Weighting

CELLS = (32, 32, 8)
"""Along x, y and t. In a steady flow a step then has about one point in each."""
RATE = 0.05
"""A cell remembers about twenty updates, which evens out its few points."""
FIXED_POINT = 1024
"""Sizes are summed as integers of this many to the unit. Such sums do not depend on the order in which a GPU adds."""


class ResidualBased(Weighting):
    """A running mean of the residual's size.

    The original keeps one for each of a fixed set of points. Ours are drawn afresh, so there is one for each
    cell of a grid in x, y and t.
    """

    pointwise = True

    def __init__(self, keys: int) -> None:
        super().__init__(keys)
        self.running: Any = np.ones(np.prod(CELLS), np.float32)

    def importance(self, places: Any) -> Any:
        return self.running[self._cells(places)]

    def learn(self, places: Any, residual: Any) -> None:
        xp, cells = self.xp, self._cells(places)
        size = xp.asarray(self._sizes(residual) * FIXED_POINT, dtype=xp.int64) + 1
        units = xp.column_stack([size, xp.full_like(cells, FIXED_POINT)])
        sums = xp.zeros((len(self.running), 2), dtype=xp.int64, device=cells.device)
        if xp is np:
            np.add.at(sums, cells, units)
        else:
            sums.index_add_(0, cells, units)
        total, count = sums.T
        self.running += RATE * (count > 0) * (total / count.clip(1) - self.running)

    def _cells(self, places: Any) -> Any:
        x, y, t = (
            self.xp.asarray((places[:, axis] + 1) * (n / 2), dtype=self.xp.int64).clip(0, n - 1)
            for axis, n in enumerate(CELLS)
        )
        return (x * CELLS[1] + y) * CELLS[2] + t
