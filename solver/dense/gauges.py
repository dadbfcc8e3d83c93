"""Observations that are no whole vector: pressure taps, and probes of one component."""

import math

import numpy as np
import torch
from torch import Tensor

from attn_pinn.solver.dense.loss import Loss
from attn_pinn.solver.dense.pools import Pool
from attn_pinn.solver.dense.settings import Settings
from attn_pinn.solver.dense.terms import DATA, PullBack, Term
from attn_pinn.solver.equations.state import FLOW
from attn_pinn.solver.physics.observations import Observations
from attn_pinn.solver.runtime.types import Array

PRESSURE = FLOW.index("p")
SHARES = (0.1, 1.0)
"""Of the vectors' weight. Each reading counts as a vector does, but a few must not drown in a million."""
SAMPLE = 4096


def readings_of(table: Observations) -> Array:
    """A column of x, y, t, the value, its field and its dataset for each number that is no part of a whole vector."""
    pressure = np.full(len(table.t), np.nan) if table.pressure is None else table.pressure
    values = np.column_stack([np.where(table.is_vector[:, None], np.nan, table.velocity), pressure])
    row, field = np.nonzero(np.isfinite(values))
    source = np.zeros(len(row)) if table.source is None else table.source[row]
    return np.vstack([table.xy[row].T, table.t[row], values[row, field], field, source])


class Gauged(Term):
    derivatives, parts = False, (DATA,)

    def __init__(self, levels: Tensor) -> None:
        self.levels = levels
        """Each dataset's reference pressure."""

    def linearised(self, out: Tensor, table: Tensor, viscosity: Tensor) -> tuple[Tensor, PullBack]:
        value, field, source = table[3], table[4].long(), table[5].long()
        is_read = torch.arange(len(out), device=out.device)[:, None] == field

        def pull_back(gradient: Tensor) -> tuple[Tensor, None]:
            by_out = torch.zeros_like(out)
            by_out[:, 0] = is_read * gradient
            return by_out, None

        level = self.levels.index_select(0, source) * is_read[PRESSURE]
        return (out[:, 0] * is_read).sum(0, keepdim=True) + level - value, pull_back


class Gauges:
    def __init__(self, readings: Array, vectors: int, settings: Settings, loss: Loss, steps: int) -> None:
        self.loss, theta, count = loss, loss.network.theta, readings.shape[1]
        self.term = Gauged(theta.new_zeros(int(readings[5].max()) + 1))

        def some(number: int, rng: np.random.Generator) -> Array:
            return readings[:, np.resize(rng.permutation(count), number)]

        self.pool = Pool(self.term, some, min(count, settings.data_points), steps, theta)
        self.pool.share.fill_(float(np.clip(count / vectors, *SHARES)))
        self.pool.register_buffer("levels", self.term.levels)
        self._sample = torch.from_numpy(some(min(count, SAMPLE), np.random.default_rng(0))).to(theta)

    def level(self) -> None:
        """Move each reference pressure to where its taps are met on average."""
        [misfit], (field, source) = self.loss.residual(self.term, self._sample), self._sample[4:]
        for index in source[field == PRESSURE].unique().long():
            self.term.levels[index] -= misfit[(field == PRESSURE) & (source == index)].mean()

    def misfit(self, of_pressure: bool) -> float | None:
        """The RMS, of the taps or else of the probes; None if there are none."""
        [misfit], which = (
            self.loss.residual(self.term, self._sample),
            (self._sample[4] == PRESSURE) == of_pressure,
        )
        return math.sqrt(misfit[which].square().mean()) if which.any() else None
