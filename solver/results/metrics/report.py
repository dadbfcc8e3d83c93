"""Puts metrics.json together."""

import math
import platform
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from attn_pinn.solver.physics.trained import Trained
from attn_pinn.solver.results.metrics import verdict
from attn_pinn.solver.results.metrics.balances import lost_mass, lost_momentum
from attn_pinn.solver.results.metrics.boundaries import boundaries, forces
from attn_pinn.solver.results.metrics.cost import cost
from attn_pinn.solver.results.metrics.errors import errors
from attn_pinn.solver.results.metrics.loads import history_times, integrated, levelled
from attn_pinn.solver.results.metrics.probes import probes
from attn_pinn.solver.results.metrics.residuals import residuals
from attn_pinn.solver.results.metrics.scales import scales_of
from attn_pinn.solver.results.metrics.second_opinion import second_opinion
from attn_pinn.solver.results.metrics.surfaces import surfaces
from attn_pinn.solver.results.model import Model
from attn_pinn.solver.runtime.control import Control
from attn_pinn.solver.spec import Training

if TYPE_CHECKING:
    from attn_pinn.solver.datasets import Dataset

FORMAT = 1
PLAUSIBLE = 0.3
"""A dense network whose residuals are above this is wrong without a second opinion."""
IMPULSIVE = (
    "The start contradicts the boundaries or has divergence, so it is taken as an impulsive start: "
    "the flow begins from its projection onto a divergence-free field."
)


def measure(
    model: Model, trained: Trained, training: Training, control: Control, reference: "Dataset | None"
) -> dict[str, Any]:
    flow, spent, began = model.flow, cost(control, training.device), control.seconds
    rng = np.random.default_rng([training.seed, 2**32])  # No trainer draws from this stream.
    equations = replace(flow.equations, viscosity=trained.viscosity or flow.viscosity)
    user_viscosity = equations.viscosity * flow.units.viscosity
    found = residuals(model, equations, rng)
    loads = levelled(model, trained.loads) if trained.loads else integrated(model, equations)
    rough = verdict.from_residuals(model, found, equations.viscosity)
    is_plausible = rough.errors["velocity"] < PLAUSIBLE or found.relative["momentum"] < PLAUSIBLE
    has_second_opinion = False
    if not trained.check and flow.observations is None and trained.stop != "cancel" and is_plausible:
        trained = second_opinion(model, trained, loads, control)
        has_second_opinion = trained.check is not None
    check = trained.check or rough
    check = check._replace(loads=check.loads and levelled(model, check.loads))
    scales = scales_of(flow, loads, found.speed)
    balances = lost_mass(model, loads, found.speed), lost_momentum(model, equations, loads, found.speed)
    # Integrals of the stresses are poor beside a singular corner, and a second opinion has no need of them.
    unbalanced = None if has_second_opinion else balances[1]
    evidence = verdict.Evidence(check, found, balances[0], unbalanced, scales.viscosity / user_viscosity)
    reasons = verdict.reasons(model, trained, training, evidence)
    spent["check_seconds"] = control.check_seconds + control.seconds - began
    loads = loads.at(history_times(model))
    wrong = errors(model, reference, rng)
    notes = trained.notes + [IMPULSIVE] * flow.starts_impulsively
    if model.truth and not wrong:
        notes.append("No point of the reference lies in the domain, so there are no errors. Check its units.")
    sections: dict[str, Any] = {
        "format": FORMAT,
        "verdict": "not_converged" if reasons else "converged",
        "reasons": reasons,
        "notes": notes,
        "stop": trained.stop,
        "t_reached": model.t_reached,
        "error_estimate": check.errors["velocity"],
        "error_estimates": check.errors,
        "errors": wrong,
        "residuals": found.relative | dict(zip(("mass_balance", "momentum_balance"), balances, strict=True)),
        "stability": _stability(model, trained.growth),
        "bound": {
            "sqrt_loss": math.hypot(found.momentum, found.divergence, found.boundary),
            "exponent": None if flow.steady else found.steepness * model.end,
        },
        "scales": {
            "length": scales.length,
            "velocity": scales.velocity,
            "reynolds": evidence.reynolds,
        },
        "inferred": {"kinematic_viscosity": user_viscosity} if flow.viscosity_is_unknown else {},
        "cost": spent,
        "training": training.model_dump(exclude_none=True) | {"versions": _versions()},
        "forces": forces(flow, loads, check, scales),
        "boundaries": boundaries(flow, loads, check),
        "probes": probes(model),
        "surfaces": surfaces(model, equations, scales),
    }
    for name, entries in trained.metrics.items():
        sections[name] = sections.get(name, {}) | entries
    for quantity in sections.get("quantities", {}).values():
        quantity["verdict"] = quantity["verdict"] or ("rough" if reasons else "good")
    return _plain(sections)


def _stability(model: Model, growth: complex | None) -> dict[str, float] | None:
    if growth is None:
        return None
    rate = growth / model.units.time
    return {"growth_rate": rate.real, "frequency": abs(rate.imag) / 2 / math.pi}


@cache
def _versions() -> dict[str, str]:
    return {
        "python": platform.python_version(),
        **{name: version(name) for name in ("attn-pinn", "torch", "numpy")},
    }


def _plain(value: Any) -> Any:
    """As JSON holds it: lists for arrays, and null for what is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
