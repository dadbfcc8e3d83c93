"""The physics-informed loss of the patch network at one time, and its linearisation."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from solver.patches.grid import Grid
from solver.patches.normal import NormalFactor
from solver.patches.rows import Rows
from solver.state import TRACE

WAVES = 4.0
"""The wavenumber of a typical error, times the size of its patch."""
VELOCITY_WEIGHT, STRESS_WEIGHT = 0.25, 16.0
VORTICITY_SHARE = 0.1
"""Keeps some weight on a jump in vorticity where the viscous stress alone would give it none."""
FLUX_BOOST, FORCE_BOOST = 30.0, 5.0
"""The further weight on the mean of a row over its patch or line, so that each patch keeps mass and momentum."""
LEFTOVER = 0.02
"""The share of its step that a linear solve may leave. Much more would grow as time steps extrapolate it."""
MAX_ITERATIONS = 30
DAMPINGS = (1e-13, 1e-10, 1e-7)
"""Relative to the diagonal; the first that rounding allows. It settles what is free, such as the pressure's level."""


@dataclass(frozen=True)
class Instant:
    """The equations at one time, with ∂u/∂t written as `rate` × u + `past`. A steady flow has neither."""

    viscosity: float
    t: float = 0.0
    rate: float = 0.0
    past: Tensor | None = None
    """(patches, 2, points)"""


class Linearised(NamedTuple):
    """Momentum, seams and edges, at some output layers."""

    rows: list[Rows]
    residuals: list[Tensor]
    """Weighted."""

    @property
    def total(self) -> float:
        return float(sum(residual.square().sum() for residual in self.residuals))

    def transposed(self, weighted: list[Tensor], like: Tensor) -> Tensor:
        result = torch.zeros_like(like)
        for rows, values in zip(self.rows, weighted, strict=True):
            rows.add_transposed(values, result)
        return result

    def descend(self, factor: NormalFactor, grid: Grid, floor: float = 0.0) -> tuple[Tensor, Self, int]:
        """The Gauss–Newton step by conjugate gradients, the residuals that it leaves, and the iterations taken.

        `factor` only preconditions, so it may come from an earlier time. A velocity below `floor` is not pursued.
        """
        step, direction, left, gain = grid.zeros(), grid.zeros(), self, 1.0
        for iteration in range(MAX_ITERATIONS):
            slope = -left.transposed(left.residuals, step)
            guess = factor.solve(slope)
            before, gain = gain, float((slope * guess).sum())
            if not iteration:
                enough = 10 * LEFTOVER**2 * gain
            if not gain > 0 or (gain < enough and grid.norm(guess) < max(floor, LEFTOVER * grid.norm(step))):
                break
            direction = guess + gain / before * direction
            change = [rows.weigh(rows.values(direction)) for rows in self.rows]
            length = gain / self._replace(residuals=change).total
            step += length * direction
            left = left._replace(
                residuals=[r + length * c for r, c in zip(left.residuals, change, strict=True)]
            )
        return step, left, iteration

    def parts(self) -> dict[str, float]:
        """For the loss curve. Seams count as boundaries, and a stream function has no divergence."""
        momentum = float(self.residuals[0].square().sum())
        return {
            "total": self.total,
            "momentum": momentum,
            "divergence": 0.0,
            "boundary": self.total - momentum,
        }


class Loss:
    """The sum of squares of momentum residuals, of jumps across seams and of misfits on edges.

    An error e in a patch of size h leaves a momentum residual of about S·e, where the stiffness S is the sum of the
    rates of time stepping, advection and diffusion. Each row is weighted so that it adds S·e²·h² to the loss, which
    holds from creeping flow to high Reynolds numbers and from whole channels to the corner of a lid.
    """

    def __init__(
        self, grid: Grid, instant: Instant, emphasis: Tensor | float = 1.0, sliding: bool = False
    ) -> None:
        """`emphasis` multiplies the momentum term. With `sliding`, edges hold only the normal velocity."""
        self.grid, self.rate = grid, instant.rate
        size, viscosity = grid.layout.size, instant.viscosity
        self._steady_stiffness = WAVES / size + viscosity * (WAVES / size) ** 2
        self._stiffness = instant.rate + self._steady_stiffness
        self._impedance = impedance = self._stiffness * size

        # A sliver of a patch still needs its share of the equations, to hold its features in check.
        area = grid.interior.weight * np.maximum(1, 0.1 * size**2 / grid.interior.weight.sum(1))[:, None]
        self._inside = (
            (grid.tensor(area / self._stiffness[:, None]) * emphasis).sqrt()[:, None].expand(-1, 2, -1)
        )

        near, far = grid.seams
        assert near.normal is not None
        nx, ny = grid.tensor(near.normal).unbind(2)
        across = np.maximum(impedance[near.patch], impedance[far.patch])
        thick = (
            viscosity + VORTICITY_SHARE * across * np.minimum(size[near.patch], size[far.patch]) / WAVES**2
        )
        spin = grid.tensor(thick)[:, None]
        terms: list[dict[str, Any]] = [
            {"u": nx, "v": ny},
            {"u": -ny, "v": nx},
            {"p": 1.0},
            {"v_x": spin, "u_y": -spin},
        ]
        stress = np.tile([False, False, True, True], (len(across), 1))
        self._seams = self._line_rows(tuple(grid.on_seams), terms, near.weight, across, stress)
        self._edges = self._edge_rows(viscosity, sliding)

    def _line_rows(self, stencils: Any, terms: Any, length: Any, impedance: Any, stress: Any) -> Rows:
        factor = np.where(stress, STRESS_WEIGHT / impedance[:, None], VELOCITY_WEIGHT * impedance[:, None])
        boost = FLUX_BOOST * (~stress & (np.arange(len(terms)) == 0)) + FORCE_BOOST * stress
        weight = np.sqrt(factor[..., None] * length[:, None])
        return Rows(stencils, terms, self.grid.tensor(weight), self.grid.tensor(boost[..., None]))

    def _conditions(self, t: float, viscosity: float) -> Any:
        grid = self.grid
        assert grid.borders.normal is not None
        for edge, blocks in zip(grid.flow.edges, grid.edge_blocks, strict=True):
            xy, normal = (part[blocks].reshape(-1, 2) for part in (grid.borders.xy, grid.borders.normal))
            for index, row in enumerate(grid.flow.rows(edge, xy, normal, np.full(len(xy), t), viscosity)):
                yield blocks, index, row, len(xy)

    def _edge_rows(self, viscosity: float, sliding: bool) -> Rows:
        borders = self.grid.borders
        count, points = borders.weight.shape
        coefficients, stress = np.zeros((count, 2, points, len(TRACE))), np.zeros((count, 2), bool)
        for blocks, index, row, size in self._conditions(0.0, viscosity):
            coefficients[blocks, index] = row.coefficients(size).reshape(-1, points, len(TRACE))
            stress[blocks, index] = row.stress
        terms = [
            {name: self.grid.tensor(row[..., k]) for k, name in enumerate(TRACE) if row[..., k].any()}
            for row in coefficients.swapaxes(0, 1)
        ]
        rows = self._line_rows(
            (self.grid.on_borders,), terms, borders.weight, self._impedance[borders.patch], stress
        )
        if sliding:
            rows.weight[:, 1] *= self.grid.tensor(stress[:, 1:])
        return rows

    def linearise(self, layers: Tensor, instant: Instant) -> Linearised:
        grid, rate, viscosity = self.grid, instant.rate, instant.viscosity
        s = grid.state(layers)
        if instant.past is not None:
            s = s._replace(u_t=rate * s.u + instant.past[:, 0], v_t=rate * s.v + instant.past[:, 1])
        forcing = (grid.tensor(part).view_as(s.u) for part in grid.flow.forcing(grid.xy, np.array(instant.t)))
        momentum = torch.stack(s.momentum(viscosity, *forcing), dim=1)
        terms = [
            {"u": rate + s.u_x, "v": s.u_y, "u_x": s.u, "u_y": s.v, "p_x": 1.0, "u_laplacian": -viscosity},
            {"u": s.v_x, "v": rate + s.v_y, "v_x": s.u, "v_y": s.v, "p_y": 1.0, "v_laplacian": -viscosity},
        ]
        target = np.zeros(self._edges.weight.shape)
        for blocks, index, row, size in self._conditions(instant.t, viscosity):
            target[blocks, index] = np.broadcast_to(row.target, size).reshape(-1, target.shape[2])
        rows = [
            Rows((grid.inside,), terms, self._inside, torch.full_like(self._inside[..., :1], FORCE_BOOST)),
            self._seams,
            self._edges,
        ]
        values = [momentum, self._seams.values(layers), self._edges.values(layers) - grid.tensor(target)]
        return Linearised(rows, [each.weigh(value) for each, value in zip(rows, values, strict=True)])

    def factor(self, at: Linearised, tick: Callable[[], None]) -> NormalFactor:
        momentum, seams, edges = at.rows
        for damping in DAMPINGS:
            with suppress(torch.linalg.LinAlgError):
                return NormalFactor([momentum, edges], seams, self.grid, damping, tick)
        raise FloatingPointError("the Gauss–Newton matrix is not finite")

    def errors(self, at: Linearised, lasting: bool = True) -> np.ndarray:
        """For each patch, roughly the L2 norm of the velocity error that arises in it.

        A `lasting` momentum residual feeds the error until the flow carries it off; otherwise it acts for one time step.
        """
        total = np.zeros(len(self._stiffness))
        for rows, residual in zip(at.rows, at.residuals, strict=True):
            share = residual.square().sum((1, 2)).cpu().numpy() / len(rows.stencils)
            if lasting and rows is at.rows[0]:
                share *= (self._stiffness / self._steady_stiffness) ** 2
            for stencil in rows.stencils:
                np.add.at(total, stencil.patch.cpu().numpy(), share)
        return np.sqrt(total / self._stiffness)

    def momentum(self, at: Linearised) -> Tensor:
        """The momentum residual (points, 2), scaled by its patch's stiffness but without area or emphasis."""
        scale = self.grid.tensor(self._steady_stiffness)[:, None, None]
        return (at.residuals[0] / self._inside / scale).mT.flatten(0, 1)
