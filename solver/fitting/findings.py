"""How well a fit knows each quantity, as figures and in plain words. A pressure that it does not know is withheld."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.spatial import KDTree

from attn_pinn.solver.equations.state import FLOW, VELOCITY, State, slopes
from attn_pinn.solver.fitting.estimate import Estimate
from attn_pinn.solver.physics.comparison import least_pressure, rms
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.loads import FIRST_FLUX, FLOW_RATE, FORCE, by_name, parts_of
from attn_pinn.solver.physics.loads import uncertainties as load_uncertainties
from attn_pinn.solver.physics.trained import Check, Trained
from attn_pinn.solver.runtime.types import Array, Network

POINTS = 2048
"""They give an RMS to a few per cent."""
GOOD = {"velocity": 0.02, "vorticity": 0.1}
"""The largest relative uncertainty that passes. A derivative magnifies noise, and is read for its pattern."""
GOOD_OTHERWISE = 0.05
USELESS = {"velocity": 0.5, "vorticity": 0.8}
USELESS_OTHERWISE = 0.3
"""Beyond this, two deviations span most of the quantity itself."""
LEAST_VORTICITY = 0.1
"""Of U/L. It stands in for that of a flow which has hardly any."""
AROUND = 4
"""The distance from an observation to the last of so many others is their spacing, as it is on a grid."""
MASKED = 0.05
"""Of the domain. Chance leaves up to this much farther than a spacing from scattered observations."""
DIVERGENT = 0.1
"""Of the velocity gradient: a divergence that noise does not explain."""
VISCOSITY_MEND = (
    "Give its value, or add pressure taps, or observations where vorticity spreads, as near a body."
)


def grade(name: str, uncertainty: float) -> str:
    if uncertainty <= GOOD.get(name, GOOD_OTHERWISE):
        return "good"
    return "rough" if uncertainty <= USELESS.get(name, USELESS_OTHERWISE) else "unknown"


def divergence_share(flow: Flow, network: Network, xy: Array, t: Array) -> float:
    names = (*VELOCITY, *slopes(*VELOCITY))
    s = State(zip(names, network.values(xy, t, names), strict=True), **flow.given(xy, t))
    return rms(flow.equations.divergence(s)) / rms(*s.stack(slopes(*VELOCITY)), LEAST_VORTICITY)


def uncertainties(flow: Flow, estimate: Estimate, xy: Array) -> dict[str, float]:
    """Of each field: its RMS standard deviation at these points, relative to its own RMS."""
    assert estimate.trained.network and flow.observations
    names = (*FLOW, "u_y", "v_x")
    s = State(zip(names, estimate.trained.network.values(xy, np.zeros(len(xy)), names), strict=True))
    draws = State({name: estimate.draws(xy, name) for name in names})
    speed = max(rms(s.u, s.v), 1e-9)
    errors = {"velocity": [draws.u, draws.v], "vorticity": draws.vorticity, "pressure": draws.p}
    sizes = speed, max(rms(s.vorticity), LEAST_VORTICITY * speed), max(s.p.std(), least_pressure(flow, speed))
    return {
        name: math.hypot(np.linalg.norm(each) / math.sqrt(len(xy)), estimate.lost.get(name, 0)) / size
        for (name, each), size in zip(errors.items(), sizes, strict=True)
    }


def wall_scatter(flow: Flow, estimate: Estimate) -> Array:
    """(draws, parts, quantities): of the flow rates and the forces, from the draws of a fit on splines."""
    (parts, part_of), each = parts_of(flow), []
    for edge in flow.geometry.edges:
        xy, normal, weight = flow.geometry.quadrature(edge, 32)
        s = State({name: estimate.draws(xy, name) for name in (*FLOW, *slopes(*VELOCITY))})
        (nx, ny), shear = (normal * (weight * flow.breadth(xy))[:, None]).T, flow.viscosity * (s.u_y + s.v_x)
        each.append(np.zeros((s.u.shape[1], FIRST_FLUX)))
        each[-1][:, FLOW_RATE] = nx @ s.u + ny @ s.v
        normal_x, normal_y = s.p - 2 * flow.viscosity * s.u_x, s.p - 2 * flow.viscosity * s.v_y
        each[-1][:, FORCE] = np.column_stack([nx @ normal_x - ny @ shear, ny @ normal_y - nx @ shear])
    return np.stack(
        [np.sum(each, 0, where=np.equal(part_of, k)[:, None, None]) for k in range(len(parts))], 1
    )


def judge(trained: Trained, sizes: Mapping[str, float], no_pressure: str | None, mend: str) -> None:
    """Add the verdict on each quantity. `sizes` are their relative uncertainties, NaN for those that have none."""
    grades = {name: grade(name, size) for name, size in sizes.items()}
    trained.metrics["quantities"] = {
        name: {"verdict": grades[name], "uncertainty": size} for name, size in sizes.items()
    }
    good = [name for name in GOOD if grades[name] == "good"]
    if no_pressure:
        usable = f" The {' and the '.join(good)} can be used." if good else ""
        trained.doubts.append(f"The pressure and the forces are withheld. {no_pressure}{usable}")
    faults = {name: _fault(name, size) for name, size in sizes.items() if grades[name] != "good"}
    if no_pressure:
        faults = {name: fault for name, fault in faults.items() if not math.isnan(sizes[name])}
    if viscosity := faults.pop("kinematic_viscosity", None):
        trained.doubts.append(f"{viscosity} {VISCOSITY_MEND}")
    if faults:
        trained.doubts.append(" ".join([*faults.values(), mend]))


def _fault(name: str, size: float) -> str:
    words = name.replace("_", " ")
    if grade(name, size) == "rough":
        return f"The {words} is uncertain by {size:.0%}."
    return f"The observations cannot determine the {words}{', so it is withheld' * (name == 'pressure')}."


def _force_uncertainty(flow: Flow, estimate: Estimate) -> float:
    """The worst over the obstacles, relative to the force on each."""
    trained = estimate.trained
    assert trained.check and trained.check.scatter is not None and trained.network
    spread, shares = load_uncertainties(flow, trained.check.scatter), []
    for name in spread.keys() & flow.geometry.obstacles:
        if trained.loads:
            force = by_name(flow, trained.loads.values)[name][0, FORCE]
        else:
            rules = (flow.geometry.quadrature(edge, 32) for edge in flow.geometry.edges if edge.name == name)
            force = np.sum(
                [w * trained.network.values(xy, 0 * w, ["p"])[0] @ n for xy, n, w in rules], axis=0
            )
        shares.append(np.linalg.norm(spread[name][FORCE]) / max(float(np.linalg.norm(force)), 1e-9))
    return math.hypot(np.max(shares, initial=0), trained.check.errors.get("force", 0))


def _judged(flow: Flow, estimate: Estimate, rng: np.random.Generator) -> Array:
    """Points all over the fluid. A fit without equations claims nothing for a masked region, so that is left out."""
    xy, places = flow.geometry.sample(POINTS, rng), np.unique(estimate.readings.xy, axis=0)
    if not estimate.no_pressure or len(places) <= AROUND:
        return xy
    tree = KDTree(places)
    distance, nearest = tree.query(xy)
    is_near = distance <= np.median(tree.query(places[nearest], [AROUND + 1])[0])
    if is_near.mean() > 1 - MASKED or not is_near.any():
        return xy
    estimate.trained.notes.append(
        f"{1 - is_near.mean():.0%} of the domain has no observation near. The fields there are only a smooth "
        "continuation, and the verdicts leave them out."
    )
    return xy[is_near]


def finished(flow: Flow, estimate: Estimate, rng: np.random.Generator) -> Trained:
    """With the standard deviations, the verdict on each quantity, and the figures of the observations."""
    trained, readings, units = estimate.trained, estimate.readings, flow.units
    assert trained.network
    trained.check = trained.check or Check({}, scatter=wall_scatter(flow, estimate))
    sizes = {
        name: math.hypot(size, trained.check.errors.get(name, 0))
        for name, size in uncertainties(flow, estimate, _judged(flow, estimate, rng)).items()
    }
    errors = {name: sizes[name] for name in ("velocity", "pressure")}
    trained.check = trained.check._replace(errors=trained.check.errors | errors)
    is_withheld = grade("pressure", sizes["pressure"]) == "unknown"
    if flow.geometry.obstacles:
        sizes["force"] = math.nan if is_withheld else _force_uncertainty(flow, estimate)
    if flow.viscosity_is_unknown and trained.viscosity is None:
        sizes["kinematic_viscosity"] = math.nan
        trained.metrics["inferred"] = dict.fromkeys(
            ("kinematic_viscosity", "kinematic_viscosity_uncertainty")
        )
    judge(trained, sizes | estimate.parameters, estimate.no_pressure, estimate.mend)
    trained.extras["std"] = estimate.mapped(
        lambda xy: {name: np.linalg.norm(estimate.draws(xy, name), axis=1) for name in FLOW}
    )
    if is_withheld:
        trained.withheld, trained.loads = ("p",), None

    def figure(values: Array, which: np.ndarray, unit: float) -> float | None:
        return rms(values[which]) * unit if which.any() else None

    is_velocity, is_pressure = np.isin(readings.field, VELOCITY), readings.field == "p"
    trained.metrics["observations"] = {
        "misfit": figure(estimate.residual, is_velocity, math.sqrt(2) * units.velocity),
        "noise": figure(estimate.noise, is_velocity, units.velocity),
        "pressure_misfit": figure(estimate.residual, is_pressure, units.pressure),
        "outliers": int(np.count_nonzero(estimate.counts < 0.5)),
    } | estimate.figures
    return trained
