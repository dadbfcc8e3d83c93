"""The entry points of a fit. It takes the strongest equations that the data bears out."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from attn_pinn.solver.equations.state import FLOW, VELOCITY
from attn_pinn.solver.fitting import series
from attn_pinn.solver.fitting.estimate import Estimate
from attn_pinn.solver.fitting.findings import DIVERGENT, POINTS, divergence_share, finished
from attn_pinn.solver.fitting.frames import lack
from attn_pinn.solver.fitting.laminar import laminar_flow
from attn_pinn.solver.fitting.layers import layered
from attn_pinn.solver.fitting.mean import mean_flow
from attn_pinn.solver.fitting.readings import STRESSES, Readings
from attn_pinn.solver.fitting.smooth import Smoothed, held_back_misfit, smoothed, without_pressure
from attn_pinn.solver.fitting.splines import Splines
from attn_pinn.solver.patches import trainer as patches
from attn_pinn.solver.patches.linear.device import own_threads
from attn_pinn.solver.physics.comparison import rms
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.solved import Solved
from attn_pinn.solver.physics.trained import Trained
from attn_pinn.solver.runtime.control import Control, Halt
from attn_pinn.solver.runtime.host import InputError
from attn_pinn.solver.spec import Training

TOLERANCE = 1e-3
"""Of the patches. Few measurements fix a flow more closely."""
MAX_PATCHES = 1500
DENSE_SECONDS = 60
"""From this budget on, the dense network makes more of a noisy series."""
MOST_USED = 100_000
"""Of more points, a random choice is used: many times what the splines can follow."""
CELLS = (2000, 5000)
"""The most that the splines have: at first, and if that leaves detail out."""
DETAIL = 1e-3
"""Of the data's spread: a misfit that neighbours share, and that is worth more cells."""
MOST_REYNOLDS = 5000
"""On the scaled length and velocity. A measured flow beyond it is not steady and laminar."""
DENSE = 500
"""With so many readings, a smooth fit shows the divergence."""
WORSE = 1.3
"""Times what a smooth fit misses unseen data by, or than the stated noise: a misfit that is not noise."""
UNEXPLAINED = 0.03
"""Of the data's spread: the most that may be a misfit which is not noise."""
MOST_NOISE = 0.3
"""Of the data's spread. Sparse readings cannot tell more noise than this from a flow that is simply another."""

NO_STRESSES = (
    "A time mean gives them only with its Reynolds stresses: add uu, uv and vv, or give the snapshots."
)
NOT_PLANAR = "The balance of a mean flow is written only for a plane flow without a depth or scalars."
DISAGREE = (
    "The observations and the steady equations disagree{}. For a time mean, give `averaged: true` with its stresses; "
    "for a snapshot of an unsteady flow, give a series. Otherwise check the units, the viscosity and the boundaries."
)
THREE_D = ": {:.0%} of the velocity's gradient is divergence, as in a cut through a 3-D flow"
FAST = ": at a Reynolds number of {:,.0f} a flow is seldom steady"
UNFINISHED = "The budget ended before the equations were fitted. Raise training.{}."


def suits(flow: Flow, training: Training) -> bool:
    """Whether a fit serves observations better than the dense network would."""
    return flow.steady or ((training.max_seconds or 0) < DENSE_SECONDS and lack(flow) is None)


def defaults(flow: Flow, training: Training) -> dict[str, Any]:
    if not flow.steady:
        if why := lack(flow):
            raise InputError(f"a fit of an unsteady flow needs {why}; leave training.network out")
        return {}
    training = training.model_copy(update={"tolerance": training.tolerance or TOLERANCE})
    return patches.defaults(flow, training) | {"max_patches": MAX_PATCHES}


def train(flow: Flow, training: Training, control: Control, start: Solved | None) -> Trained:
    if control.restored:
        control.start_over()
    try:
        with own_threads():
            if flow.steady:
                trained = _steady(flow, training.model_copy(update={"device": "cpu"}), control)
            else:
                trained = series.fitted(flow, control, np.random.default_rng(training.seed))
    except Halt as halt:
        return Trained(None, halt.stop)
    if start:
        trained.notes.append("init_from has no effect on a fit, which starts from its observations.")
    return trained


def _steady(flow: Flow, training: Training, control: Control) -> Trained:
    assert flow.observations
    table, rng = flow.observations, np.random.default_rng(training.seed)
    if (given := len(table.t)) > MOST_USED:
        is_tap = np.isnan(table.velocity).all(1)
        table = table.rows(np.argsort(rng.random(given) - is_tap)[:MOST_USED])
    readings = Readings.of(flow, table)
    has_stresses = len(readings.only(*STRESSES)) > 0
    positions = table.xy[np.isfinite(table.velocity).any(1)]
    for cells in CELLS:
        smooth = smoothed(
            flow, Splines.over(flow.geometry, positions, cells), readings, VELOCITY, control.heed_host
        )
        if len(smooth.splines) < cells or smooth.lost <= DETAIL * smooth.readings.spread:
            break
    missed = held_back_misfit(smooth, rng)
    control.step += 1
    control.report(data=float(np.square(smooth.residual).sum() / max(len(smooth.readings), 1)))

    def velocity_only(why: str) -> Estimate:
        return without_pressure(layered(flow, smooth, control.heed_host), why, rng)

    if not flow.problem.is_averaged:
        estimate = _laminar_or_smooth(
            flow, training, control, readings.only(*FLOW), smooth, missed, velocity_only
        )
    elif not has_stresses:
        estimate = velocity_only(NO_STRESSES)
    elif flow.equations.axisymmetric or flow.equations.depth or flow.equations.scalars:
        estimate = velocity_only(NOT_PLANAR)
    else:
        estimate = mean_flow(flow, smooth, readings, control.heed_host, rng)
    began = control.seconds
    is_smooth = estimate.figures["method"] != "laminar"
    estimate.figures |= {
        "used": len(table.t),
        "held_back_misfit": missed * flow.units.velocity if missed is not None and is_smooth else None,
    }
    trained = finished(flow, estimate, rng)
    if given > MOST_USED:
        trained.notes.append(f"A random {MOST_USED:,} of the {given:,} observations were used.")
    control.count_as_check(began)
    return trained


def _laminar_or_smooth(
    flow: Flow,
    training: Training,
    control: Control,
    readings: Readings,
    smooth: Smoothed,
    missed: float | None,
    velocity_only: Callable[[str], Estimate],
) -> Estimate:
    if len(smooth.readings) >= DENSE:
        xy = np.random.default_rng(training.seed).choice(smooth.readings.xy, POINTS)
        share = divergence_share(flow, smooth.network, xy, np.zeros(POINTS))
        if share > DIVERGENT and not flow.geometry.obstacles:
            return velocity_only(DISAGREE.format(THREE_D.format(share)))
    if 1 / flow.viscosity > MOST_REYNOLDS and not flow.viscosity_is_unknown:
        return velocity_only(DISAGREE.format(FAST.format(1 / flow.viscosity)))
    noise = math.inf if missed is None else missed / math.sqrt(2)
    try:
        found = laminar_flow(flow, training, control, readings, smooth.network, noise)
    except (FloatingPointError, np.linalg.LinAlgError):
        found = None
    except Halt as halt:
        if halt.stop not in ("time", "steps"):
            raise
        estimate = velocity_only(UNFINISHED.format({"time": "max_seconds"}.get(halt.stop, "steps")))
        estimate.trained.stop = halt.stop
        return estimate
    return found if found and _explains(found, noise) else velocity_only(DISAGREE.format(""))


def _explains(found: Estimate, smooth_noise: float) -> bool:
    """Whether what the flow leaves of each instrument's readings is noise, or too little to matter."""
    readings, velocity = found.readings, found.noise[found.readings.field != "p"]
    if len(velocity) and rms(velocity) > max(
        WORSE * smooth_noise, UNEXPLAINED * readings.only(*VELOCITY).spread
    ):
        return False
    for some in readings.instruments():
        noise, stated, spread = rms(found.noise[some]), readings.stated[some[0]], readings.spread_beside(some)
        shared = noise * math.sqrt(readings[some].shared(found.counts[some] * found.residual[some]))
        if stated:
            most = WORSE * stated * (1 + 2 / math.sqrt(len(some)))
        else:
            most = math.inf if len(some) >= DENSE else MOST_NOISE * spread
        if noise > most or shared > UNEXPLAINED * spread + stated:
            return False
    return True
