"""One time step of the patch network: a backward difference in time, and one Gauss–Newton step."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from solver.patches.grid import Grid
from solver.patches.linearised import Linearised
from solver.patches.loss import Instant, Loss
from solver.patches.normal import NormalFactor
from solver.patches.session import Session
from solver.patches.window import lagrange
from solver.state import Array

ORDER = 3
HISTORY = ORDER + 1
REFACTOR_AFTER = 30
"""The extra conjugate-gradient iterations that cost as much as a new factor."""
SUDDEN = 1e8
"""The rate of a step so short that only the pressure acts in it."""


class Step(NamedTuple):
    layers: Tensor
    loss: Loss
    at: Linearised
    drift: float
    """The L2 norm of the corrector less the predictor, which is the term that the backward difference leaves out."""


class Stepper:
    """Keeps a factor of the normal equations for as long as it is a good preconditioner."""

    def __init__(self, session: Session, grid: Grid) -> None:
        self.session, self.grid = session, grid
        self._emphasis = session.emphasis(grid)
        self._loss: Loss | None = None
        self._factor: NormalFactor | None = None
        self._wasted, self._rate = 0, math.inf

    def step(self, times: Array, history: Tensor, t: float, tolerance: float) -> Step:
        """From output layers at up to HISTORY earlier times, to `t`."""
        grid = self.grid
        order = max(len(times) - 1, 1)
        guess = torch.tensordot(grid.tensor(lagrange(times, np.array(t))[0]), history, 1)
        slope = lagrange(np.append(times[-order:], t), np.array(t))[1]
        past = grid.velocity(torch.tensordot(grid.tensor(slope[:-1]), history[-order:], 1))
        instant = Instant(grid.flow.viscosity, t, float(slope[-1]), past)

        if self._loss is None or abs(math.log(instant.rate / self._loss.rate)) > 0.35:
            self._loss, self._factor = Loss(grid, instant, self._emphasis), None
        at = self._loss.linearise(guess, instant)
        # The pressure balances rate × u, so a factor made for another rate misjudges what is left to solve.
        if self._factor is None or self._wasted > REFACTOR_AFTER or abs(instant.rate / self._rate - 1) > 0.02:
            self._factor, self._wasted, self._rate = None, 0, instant.rate
            self._factor = self._loss.factor(at, self.session.go_on)
        correction, at, iterations = at.descend(self._factor, grid, 1e-4 * tolerance)
        self._wasted += max(iterations - 2, 0)
        drift = grid.norm(correction) if len(times) > 1 else 0.0
        return Step(grid.levelled(guess + correction), self._loss, at, drift)

    def project(self, t: float, velocity: Callable[[Array], Array], impulsive: bool) -> Step:
        """The nearest field to `velocity` that has no divergence and passes the right flow through each edge."""
        grid = self.grid
        given = grid.tensor(velocity(grid.xy)).unflatten(0, grid.area.shape).mT
        instant = Instant(grid.flow.viscosity, t, SUDDEN, -SUDDEN * given)
        loss = Loss(grid, instant, sliding=impulsive)
        at = loss.linearise(grid.zeros(), instant)
        layers, at, _ = at.descend(loss.factor(at, self.session.go_on), grid, leftover=1e-10)
        layers[:, 1] = 0
        return Step(layers, loss, at, 0.0)
