"""Developed flow past the open cylinder: D = 1 at the origin, U = 1 along x."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch

from attn_pinn.solver.classical.grid import PolarGrid
from attn_pinn.solver.classical.marching import March
from attn_pinn.solver.classical.operators import Operators
from attn_pinn.solver.classical.probes import Probe
from attn_pinn.solver.equations.navier_stokes import Equations
from attn_pinn.solver.equations.state import VELOCITY, State
from attn_pinn.solver.runtime.host import InputError
from attn_pinn.solver.runtime.types import Array

Tick = Callable[[float], None]

SPIN_UP = 200.0
"""In D/U, on a coarse grid. By then the starting vortex is far enough away to change the drag by about 0.1%."""
SPIN_UP_REYNOLDS, SPIN_UP_REFINEMENT = 200.0, 0.55
"""The most, and the coarse grid beside the fine one. It only has to shed at about the right rate."""
SETTLING = 20.0
"""In D/U, on the fine grid: long enough to carry all that the coarse grid made out of the resolved region."""
DEAR_REYNOLDS = 500.0
"""Above it the fine grid is too dear to settle on, and the flow climbs the LADDER."""
LADDER = ((0.25, 0.65, 10.0), (1.0, 0.7, 7.0))
"""Each rung's share of the Reynolds number, its refinement, and its span in D/U. The last lasts until vortices of its
own fill the window. At a refinement of 0.45, aliasing ends a march within two cycles."""
LAST_SETTLING = 0.5
"""In D/U, on the fine grid after the ladder: enough for the wall's layer to forget the coarser grid."""
INTERVAL = 0.1
"""In D/U. Every time step divides a quarter of it, so that frames fall on steps."""
MAX_REYNOLDS = 5000.0
"""As far as half an hour of one core reaches."""
MIN_REYNOLDS = 1.0
"""Below it the cylinder's influence reaches the outer edge."""
BASE_REYNOLDS = 100
BASE_RINGS, BASE_ANGLES = (7.7, 1.3), (28, 4)
"""At that Reynolds number, in eights of rings and pairs of angles: so many, and so many more for each D of reach.
They leave errors of about 10⁻⁵."""
ACCURATE_STEP = 0.00625
"""In D/U. It keeps the error in time as small."""
STABLE_STEP, STABLE_AT, STABLE_POWER = 0.0045, 200, 1.1
"""A step that is stable at that Reynolds number, and the power of the number with which it falls."""
INVISCID_STEP = 0.205
"""Over the number of angles: a step that is stable without any help from diffusion, at speeds up to 2.5 U."""
SMOOTHING_STEPS = 6
"""After so many, a march no longer shows its starting steps, or the rounding of its start."""
TICK_STEPS = 4
"""Between two reports, each of which waits for the device and lets the job be cancelled."""


@dataclass(frozen=True)
class Resolution:
    reynolds: float
    grid: PolarGrid
    steps_per_interval: int

    @classmethod
    def of(cls, reynolds: float, reach: float, refinement: float = 1.0) -> "Resolution":
        """Shear layers and vortex cores thin as the root of the Reynolds number.

        Diffusion helps to keep the extrapolated advection stable in the small cells on the cylinder, so the time
        step falls with the viscosity, as far as the Courant limit.
        """
        scale = refinement * math.sqrt(max(reynolds / BASE_REYNOLDS, 1))
        eights, pairs = (round((fixed + more * reach) * scale) for fixed, more in (BASE_RINGS, BASE_ANGLES))
        grid = PolarGrid(8 * eights, 2 * pairs + 1, reach)
        stable = max(STABLE_STEP * (STABLE_AT / reynolds) ** STABLE_POWER, INVISCID_STEP / grid.angles)
        dt = min(ACCURATE_STEP / refinement, stable)
        return cls(reynolds, grid, 4 * math.ceil(INTERVAL / dt / 4))

    @property
    def dt(self) -> float:
        return INTERVAL / self.steps_per_interval

    @property
    def cost(self) -> float:
        """In proportion to the arithmetic of one D/U."""
        rings, angles = self.grid.rings, self.grid.angles
        return rings * angles * (rings + angles) * self.steps_per_interval


def rungs_to(fine: Resolution) -> list[tuple[Resolution, float]]:
    """The marches that lead to developed flow on the `fine` grid, each with its span in D/U."""
    reynolds, reach = fine.reynolds, fine.grid.reach
    first = Resolution.of(min(reynolds, SPIN_UP_REYNOLDS), reach, SPIN_UP_REFINEMENT), SPIN_UP
    if reynolds <= DEAR_REYNOLDS:
        return [first, (fine, SETTLING)]
    ladder = [(Resolution.of(share * reynolds, reach, finer), span) for share, finer, span in LADDER]
    return [first, *ladder, (fine, LAST_SETTLING)]


class Street:
    """The flow, marched until its start is forgotten. Time is 0 then; `frames` goes on for `duration`.

    Single precision is up to four times as quick. It serves the wake, but not the slopes on the wall that give forces.
    """

    def __init__(
        self, fine: Resolution, duration: float, device: str, tick: Tick, dtype: torch.dtype = torch.float64
    ) -> None:
        if not MIN_REYNOLDS <= fine.reynolds <= MAX_REYNOLDS:
            raise InputError(
                f"the classical solver takes Reynolds numbers from {MIN_REYNOLDS:g} to {MAX_REYNOLDS:g}, and would "
                f"not resolve {fine.reynolds:g} in reasonable time. Give a reference of your own as a dataset"
            )
        self.resolution, self._duration, self._tick = fine, duration, tick
        rungs = rungs_to(fine)
        self._work, self._total_work = 0.0, sum(rung.cost * span for rung, span in [*rungs, (fine, duration)])

        grid = rungs[0][0].grid
        x, y = grid.points
        vorticity = -3 * np.exp(-((x - 1.5) ** 2 + y**2) / 0.16)  # It starts the shedding at once.
        for index, (rung, span) in enumerate(rungs):
            # Rounding would shift the phase in the long first march, and with it all that follows.
            operators = Operators(rung.grid, rung.reynolds, device, dtype if index else torch.float64)
            self.march = March(operators, grid.resample(vorticity, rung.grid), rung.dt)
            self._advance(round(span / rung.dt), rung)
            grid, vorticity = rung.grid, self.march.nodal_vorticity()
        self.operators = Operators(fine.grid, fine.reynolds, device)
        """In double precision, for what is worked out from the vorticity."""

    def frames(self, per_interval: int) -> Iterator[float]:
        """Stop 1, 2 or 4 times an INTERVAL, at both ends too, and give the time."""
        yield 0.0
        for frame in range(1, round(self._duration / INTERVAL) * per_interval + 1):
            self._advance(self.resolution.steps_per_interval // per_interval, self.resolution)
            yield round(frame * INTERVAL / per_interval, 9)

    def sample(self, probe: Callable[[torch.Tensor], Array]) -> dict[str, Array]:
        fields = self.operators.fields(self.march.vorticity.double())
        return {name: probe(field) for name, field in fields.items()}

    def residual(self, probe: Probe) -> float:
        """The `momentum_residual` of the flow as it stands."""
        march = March(self.operators, self.march.nodal_vorticity(), self.march.dt)
        march.advance(SMOOTHING_STEPS)
        return momentum_residual(march, probe)

    def _advance(self, steps: int, resolution: Resolution) -> None:
        for done in range(0, steps, TICK_STEPS):
            self.march.advance(count := min(TICK_STEPS, steps - done))
            self._work += count * resolution.dt * resolution.cost
            self._tick(min(self._work / self._total_work, 1.0))


def momentum_residual(march: March, probe: Probe) -> float:
    """The RMS residual of the equations for u, v and p at the probe's points, as a share of the RMS of ∇p.

    The solver marches the vorticity and works at other points, so nothing makes this small but resolution.
    It takes five steps.
    """
    operators, levels = march.operators, []
    for _ in range(5):
        march.advance(1)
        levels.append(operators.fields(march.vorticity))
    values = [levels[2][name] for name in "uvp"]
    gradients = [operators.gradient(value) for value in values]
    rates = [
        (levels[0][n] - 8 * levels[1][n] + 8 * levels[3][n] - levels[4][n]) / (12 * march.dt) for n in "uv"
    ]
    laplacians = [operators.gradient(d_x)[0] + operators.gradient(d_y)[1] for d_x, d_y in gradients[:2]]
    equations = Equations(1 / operators.reynolds, given={})
    quantities = map(probe, [*values, *(d for pair in gradients for d in pair), *rates, *laplacians])
    state = State(zip(equations.quantities, quantities, strict=True), forcing_x=0.0, forcing_y=0.0)
    residual = [equations.residuals(state)[c] for c in VELOCITY]
    return float(np.linalg.norm(residual) / np.linalg.norm([state.p_x, state.p_y]))
