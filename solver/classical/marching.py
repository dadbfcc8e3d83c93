"""Third-order time stepping of the vorticity: implicit diffusion and no slip, extrapolated advection."""

from collections import deque
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from attn_pinn.solver.classical.operators import Elliptic, Operators
from attn_pinn.solver.runtime.types import Array


class Scheme(NamedTuple):
    """A backward difference formula: the weights of the new level, of earlier ones, and of their advection."""

    new: float
    earlier: tuple[float, ...]
    advection: tuple[float, ...]


EULER = Scheme(1, (1,), (1,))
SECOND_ORDER = Scheme(3 / 2, (2, -1 / 2), (2, -1))
THIRD_ORDER = Scheme(11 / 6, (3, -3 / 2, 1 / 3), (3, -3, 1))


class Level(NamedTuple):
    vorticity: Tensor
    advection: Tensor


class Step:
    """One step of a scheme. The wall's vorticity is whatever leaves no slip, found for each mode separately."""

    def __init__(self, operators: Operators, scheme: Scheme, dt: float) -> None:
        self._operators, self._scheme, self._mass = operators, scheme, operators.mass / dt
        grid = operators.grid
        matrix = grid.radial.stiffness(operators.viscosity)
        matrix += np.diag(grid.radial.weights * grid.r**2 * scheme.new / dt)
        self._diffuse = Elliptic(operators, matrix, grid.radial.weights * operators.viscosity, slice(1, -1))
        self._wall_vorticity = self._diffuse.solve(operators.tensor(-matrix[:, :1]).expand(-1, grid.angles))
        self._wall_vorticity[0] = 1
        self._wall_stream = operators.stream(self._wall_vorticity)
        self._wall_slip = operators.induced_slip(self._wall_vorticity, self._wall_stream)

    def __call__(self, *levels: Level) -> Level:
        """The next level, from the latest ones, newest first."""
        load = torch.zeros_like(levels[0].vorticity)
        for weight, level in zip(self._scheme.earlier, levels, strict=True):
            load.add_(level.vorticity, alpha=weight)
        load.mul_(self._mass)
        for weight, level in zip(self._scheme.advection, levels, strict=True):
            load.add_(level.advection, alpha=weight)
        vorticity = self._diffuse.solve(load)
        stream = self._operators.stream(vorticity)
        wall = -self._operators.slip(vorticity, stream) / self._wall_slip
        vorticity.addcmul_(self._wall_vorticity, wall)
        stream.addcmul_(self._wall_stream, wall)
        return Level(vorticity, self._operators.advection(vorticity, stream))


class March:
    """The flow that starts at t = 0 from the vorticity `start` at the nodes. A start that slips is impulsive."""

    def __init__(self, operators: Operators, start: Array, dt: float) -> None:
        self.operators, self.dt, self.steps = operators, dt, 0
        self._step = Step(operators, THIRD_ORDER, dt)
        self._levels = deque([self._level(operators.tensor(start) @ operators.to_modes)], maxlen=3)

    @property
    def t(self) -> float:
        return self.steps * self.dt

    @property
    def vorticity(self) -> Tensor:
        """By its modes."""
        return self._levels[0].vorticity

    def nodal_vorticity(self) -> Array:
        return (self.vorticity @ self.operators.to_nodes).cpu().double().numpy()

    def advance(self, steps: int) -> None:
        for _ in range(steps):
            self._levels.appendleft(self._step(*self._levels) if self.steps >= 2 else self._starting_step())
            self.steps += 1
        if not torch.isfinite(self.vorticity[0]).all():
            raise FloatingPointError(f"the classical solver became unstable before t = {self.t:.3g}")

    def _starting_step(self) -> Level:
        """Second-order steps: two of them leave the march third-order."""
        if self.steps == 1:
            return Step(self.operators, SECOND_ORDER, self.dt)(*self._levels)
        whole, half = (Step(self.operators, EULER, dt) for dt in (self.dt, self.dt / 2))
        start = self._levels[0]
        return self._level(2 * half(half(start)).vorticity - whole(start).vorticity)

    def _level(self, vorticity: Tensor) -> Level:
        return Level(vorticity, self.operators.advection(vorticity, self.operators.stream(vorticity)))
