"""Whether a result can be trusted, judged without the reference."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from attn_pinn.solver.equations.state import VELOCITY
from attn_pinn.solver.physics.integrals import given_flux
from attn_pinn.solver.physics.trained import NEUTRAL, TRUSTED, Check, Trained
from attn_pinn.solver.results.metrics.residuals import Residuals
from attn_pinn.solver.results.model import Model
from attn_pinn.solver.spec import Training

LOST_MASS, LOST_MOMENTUM = 0.01, 0.02
UNMET = 0.6
"""Of its terms, the residual of an equation that is not being solved at all. Second derivatives are the roughest part
of a flow: one that is right to 1% leaves up to 0.4."""
TURBULENT, MAY_BE_TURBULENT = 20_000, 5000
"""Reynolds numbers past walls: above which no laminar flow is seen, and above which one is hard to find."""
BACKFLOW = 2e-3
"""Of what leaves by an outlet: the most that may come back in by it."""

MENDS = {
    "time": "Raise training.max_seconds.",
    "steps": "Raise training.steps.",
    "cancel": "It was cancelled before it had converged.",
    "failed": "Training failed before it had converged.",
    "converged": "Lower training.tolerance.",
}


@dataclass(frozen=True)
class Evidence:
    check: Check
    residuals: Residuals
    lost_mass: float
    lost_momentum: float | None
    reynolds: float


def from_residuals(model: Model, found: Residuals, viscosity: float) -> Check:
    """For a network that nothing else has checked. The factors were fitted to dense runs with known errors.

    A momentum residual is a force, which acts until the run ends, the fluid leaves, viscosity balances it, or an
    observation corrects it. Much of it changes sign within a short distance and cancels.
    """
    flow = model.flow
    times = [1 / (40 * viscosity), model.end or np.inf]
    if not flow.is_closed or given_flux(flow, model.end)[1][0] > 0.1:
        times.append(flow.geometry.size.max())
    if flow.observations is not None:
        times.append(0.1)
    error = 0.1 * (found.momentum * min(times) + found.divergence) + 0.3 * found.boundary
    return Check({"velocity": float(error) / max(found.speed, 1e-9)})


def reasons(model: Model, trained: Trained, training: Training, evidence: Evidence) -> list[str]:
    """Why the result cannot be trusted; none if it can."""
    flow, mend = model.flow, _mend(model, trained, training, evidence)
    why = [*filter(None, [trained.error]), *trained.doubts]
    if trained.t_reached is not None:
        why.append(f"The march reached only t = {model.t_reached:.6g}; the fields are NaN after it. {mend}")
    if not trained.doubts and training.network != "fit":  # A fit has judged each itself.
        why += [f"{fault} {mend}" for fault in _inaccuracies(model, evidence)][:1]
    has_walls = any(edge.condition.resists_flow for edge in flow.edges) and flow.observations is None
    if has_walls and evidence.reynolds > (
        MAY_BE_TURBULENT if why else TURBULENT if flow.steady else math.inf
    ):
        turbulent = (
            f"At a Reynolds number of {evidence.reynolds:,.0f} the real flow is "
            f"{'' if evidence.reynolds > TURBULENT else 'probably '}turbulent, which these laminar equations do not "
            "describe. Check the viscosity's units, or use a code with a turbulence model."
        )
        why = (
            [turbulent] if evidence.reynolds > TURBULENT and trained.t_reached is None else [turbulent, *why]
        )
    return [*why, *_instability(model, trained), *([] if why else _backflow(model))]


def _mend(model: Model, trained: Trained, training: Training, evidence: Evidence) -> str:
    if trained.stop in ("cancel", "failed"):
        return MENDS[trained.stop]
    if training.network == "dense":
        switch = (
            " Without its settings the patch network is used, which is far more accurate on a forward flow."
        )
        more = MENDS["steps" if trained.stop == "steps" else "time"]
        return more + switch * (model.flow.observations is None)
    if trained.stop != "stalled":
        return MENDS[trained.stop]
    if (
        trained.metrics.get("patches", {}).get("count", 0) > (training.max_patches or 0) / 2
        or model.flow.steady
    ):
        return "Raise training.max_patches."
    return (
        "Give training.max_seconds, for finer passes. If the flow starts from an unstable symmetry, disturb the start; "
        "if it is chaotic, only its statistics can be known."
    )


def _inaccuracies(model: Model, evidence: Evidence) -> Iterator[str]:
    if wrong := {name: error for name, error in evidence.check.errors.items() if not error <= TRUSTED}:
        sizes = (
            f"the {name} may be off by " + (f"about {error:.0%}" if error < 0.5 else "its whole size")
            for name, error in wrong.items()
        )
        yield f"The equations are not met well enough: {', and '.join(sizes)}."
    if model.flow.observations is not None:
        return
    if not evidence.lost_mass <= LOST_MASS:
        yield f"Mass is not conserved: {evidence.lost_mass:.1%} of the inflow is lost or gained."
    if not (evidence.lost_momentum or 0) <= LOST_MOMENTUM:
        yield f"The forces on the fluid fail to balance by {evidence.lost_momentum:.1%}."
    for name, share in evidence.residuals.relative.items():
        if not share <= UNMET:
            yield f"The equations are not met on fresh points: the {name} residual is {share:.0%} of its terms."


def _instability(model: Model, trained: Trained) -> Iterator[str]:
    if trained.growth is None or trained.growth.real <= NEUTRAL:
        return
    rate = trained.growth / model.units.time
    frequency = abs(rate.imag) / 2 / math.pi
    does = (
        f"oscillate at a frequency of {frequency:.4g}" if frequency > 1e-3 * rate.real else "move to another"
    )
    grows = f"a disturbance grows at a rate of {rate.real:.3g}, and the flow would {does}"
    if model.flow.steady:
        yield f"This steady flow is unstable: {grows}. Give domain.t and a start."
    else:
        yield f"The march sits on an unstable flow: {grows}. Make the start slightly asymmetric."


def _backflow(model: Model) -> Iterator[str]:
    """An outlet lets in whatever the stream outside does not hold back, and that stream is not known."""
    flow = model.flow
    for edge in flow.edges if flow.steady and flow.observations is None else ():
        if edge.condition.sets_flux:
            continue
        xy, normal, weight = flow.geometry.quadrature(edge, 32)
        u, v = model.state(xy, np.zeros(len(xy)), VELOCITY).stack(VELOCITY)
        out, weight = u * normal[:, 0] + v * normal[:, 1], weight * flow.breadth(xy)
        leaving, entering = out.clip(0) @ weight, -out.clip(None, 0) @ weight
        is_outlet = 2 * out**2 @ weight > (u**2 + v**2 + 1e-12) @ weight and leaving > entering / 2
        if is_outlet and entering > BACKFLOW * leaving:
            yield (
                f"The outlet {edge.label!r} cuts a recirculation: {entering / leaving:.1%} of what leaves by it comes "
                "back in, so the flow depends on what lies beyond. Move the outlet farther downstream."
            )
