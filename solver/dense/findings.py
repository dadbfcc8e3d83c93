"""What a run on observations found out about them, as figures and in plain words."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from attn_pinn.solver.dense.gauges import Gauges
from attn_pinn.solver.dense.measurements import Measurements
from attn_pinn.solver.dense.stepper import Stepper
from attn_pinn.solver.dense.uncertainty import viscosity_uncertainty
from attn_pinn.solver.equations.state import VELOCITY, State, slopes
from attn_pinn.solver.physics.comparison import rms
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.trained import Trained
from attn_pinn.solver.spec.boundaries import Open

POINTS, DATA_POINTS = 2048, 5000
"""Of each kind, for the findings: they give an RMS to a few per cent, and a Jacobian that fits in memory."""
LEAST_TERM = 0.1
"""In a nearly uniform flow every term is small, and this share of the flow's own scale stands in for them."""
IMBALANCE = 0.05
"""The most of the velocity gradient that may be divergence, or of the momentum terms that may be left over."""
UNEXPLAINED = 0.05
"""The most of the data's spread that may be a misfit which is not noise."""
UNPREDICTED = 0.15
"""The most of the data's spread by which held-back observations may be missed, beyond the noise."""
LEAST_DISTINCT = 0.02
"""The least of the viscous term that no other change may make up for."""
MOST_UNCERTAIN = 0.1
"""Of the viscosity. Beyond this the linearisation that gives the figure no longer holds."""
SPARSE_MEND = "Add observations, or state the boundaries that are known."
USELESS = 0.15
"""Of any of those three shares. Up to it, short training may be the cause; beyond, the pressure is withheld."""
WORSE = 2.0
"""Times the noise: a misfit of taps or probes that is not noise."""
WITHHELD = " The pressure and the forces are withheld."


class Doubt(NamedTuple):
    words: str
    keeps_pressure: bool = False


def judge(trained: Trained, flow: Flow, measurements: Measurements, stepper: Stepper) -> None:
    """Add the findings on the observations to `trained`."""
    misfit, held_back = measurements.misfit(), measurements.held_back_misfit()

    def speed(mean_square: float | None) -> float | None:
        return None if mean_square is None else math.sqrt(mean_square) * flow.units.velocity

    trained.metrics["observations"] = {
        "used": measurements.count,
        "misfit": speed(misfit.total),
        "noise": speed(min(misfit.noise, misfit.typical) / 2),
        "held_back_misfit": speed(held_back),
        "held_back_misfit_of_interpolation": speed(
            measurements.interpolation_misfit() if held_back else None
        ),
        "weight": measurements.balance.weight,
    }
    if measurements.given > measurements.count:
        trained.notes.append(
            f"A random {measurements.count:,} of the {measurements.given:,} vectors were used."
        )
    if doubt := _doubt(trained, flow, measurements):
        trained.withheld = () if doubt.keeps_pressure else ("p",)
        trained.doubts.append(doubt.words + WITHHELD * bool(trained.withheld))
    if measurements.gauges:
        _judge_gauges(trained, flow, measurements.gauges, measurements)
    is_known = {"velocity": True, "vorticity": True, "pressure": not trained.withheld}
    if flow.viscosity_is_unknown and trained.stop != "cancel":
        is_known["kinematic_viscosity"] = _judge_viscosity(trained, flow, measurements, stepper)
    # One that is known is as good as the run, whose verdict is still to come.
    trained.metrics["quantities"] = {
        name: {"verdict": None if known else "unknown", "uncertainty": None}
        for name, known in is_known.items()
    }


def _judge_gauges(trained: Trained, flow: Flow, gauges: Gauges, measurements: Measurements) -> None:
    gauges.level()
    probes, taps = gauges.misfit(of_pressure=False), gauges.misfit(of_pressure=True)
    trained.metrics["observations"]["pressure_misfit"] = taps and taps * flow.units.pressure
    stated = [each.noise or 0.0 for each in flow.problem.observed().values()]
    for name, misfit, unit in (("probes", probes, flow.units.velocity), ("taps", taps, flow.units.pressure)):
        noise = max(math.sqrt(measurements.misfit().noise), max(stated) / unit)
        if misfit and misfit > WORSE * noise + UNEXPLAINED * measurements.spread:
            trained.doubts.append(
                f"The {name} are missed by {misfit * unit:.3g}, which is more than noise. Check their units, places "
                "and times against the vectors', give their `noise`, or allow more time."
            )


def _doubt(trained: Trained, flow: Flow, measurements: Measurements) -> Doubt | None:
    misfit, held_back, spread = measurements.misfit(), measurements.held_back_misfit(), measurements.spread
    divergence, momentum = _imbalance(trained, flow, measurements)
    unexplained = math.sqrt(max(misfit.shared, 0)) / spread
    unpredicted = math.sqrt(max((held_back or 0) - 2 * misfit.noise, 0)) / spread
    figures = (
        f"{divergence:.0%} of the fitted velocity's gradient is divergence, {momentum:.0%} of the momentum terms do "
        f"not balance, and {unexplained:.0%} of the data's variation is left that is not noise."
    )
    if held_back is None and any(isinstance(edge.condition, Open) for edge in flow.geometry.edges):
        return Doubt(
            f"There are too few observations to determine or check the flow: {measurements.count}. {SPARSE_MEND}"
        )
    if max(divergence, momentum) <= IMBALANCE and unexplained <= UNEXPLAINED:
        if unpredicted <= UNPREDICTED:
            return None
        return Doubt(
            "The observations are too sparse to determine the flow between them: those held back were missed "
            f"by {unpredicted:.0%} of the data's variation. {SPARSE_MEND}"
        )
    keeps_pressure = max(divergence, momentum, unexplained) <= USELESS
    if measurements.is_strained:
        return Doubt(
            f"The observations and the equations disagree: {figures} A cut through a 3-D flow, a time average, and "
            "one snapshot of an unsteady flow all do that. Velocity and vorticity are then only a smooth fit to the "
            "data, and the pressure is not to be trusted. Otherwise check the units, the viscosity and the direction "
            "of y, or allow more time.",
            keeps_pressure,
        )
    return Doubt(
        f"The observations and the equations are not both met: {figures} Allow more time. If that does not help, "
        "they disagree, as for a cut through a 3-D flow.",
        keeps_pressure,
    )


def _imbalance(trained: Trained, flow: Flow, measurements: Measurements) -> tuple[float, float]:
    """At the observations: the divergence beside the gradient, and the momentum residual beside its terms."""
    assert trained.network
    x, y, t = np.random.default_rng(0).choice(measurements.table[:3], POINTS, axis=1)
    xy, viscosity = np.column_stack([x, y]), trained.viscosity or flow.viscosity
    s = State(
        zip(names := flow.equations.quantities, trained.network.values(xy, t, names), strict=True),
        **flow.given(xy, t),
    )
    equations = replace(flow.equations, viscosity=viscosity)
    rows, parts = equations.residuals(s), equations.parts(s)
    gradient = rms(*s.stack(slopes(*VELOCITY)), LEAST_TERM)
    terms = rms(*parts["u"], *parts["v"], LEAST_TERM * gradient)
    return rms(rows["p"]) / gradient, rms(rows["u"], rows["v"]) / terms


def _judge_viscosity(trained: Trained, flow: Flow, measurements: Measurements, stepper: Stepper) -> bool:
    """Whether the observations determine it."""
    rng, count = np.random.default_rng(0), min(measurements.count, DATA_POINTS)
    observed = measurements.columns(rng.choice(measurements.count, count, replace=False))
    batches = [pool.sample(POINTS, rng, stepper.factors) for pool in stepper.pools[:-1]]
    batches.append(measurements.pool.batch(observed, stepper.factors))
    found = viscosity_uncertainty(stepper.loss, batches)
    relative = min(math.hypot(found.scatter, found.pending), 1e6)
    assert trained.viscosity is not None
    is_determined = found.distinct >= LEAST_DISTINCT and relative <= MOST_UNCERTAIN
    if not is_determined:
        trained.doubts.append(
            "The observations cannot determine the viscosity: "
            + (
                "another value fits them as well, with another pressure or other boundary values. "
                if found.distinct < LEAST_DISTINCT
                else f"it is uncertain by {relative:.0%}. "
            )
            + "Give its value, or add observations where vorticity spreads or decays, as near a wall or over time."
        )
    uncertainty = relative * trained.viscosity * flow.units.viscosity
    trained.metrics["inferred"] = {"kinematic_viscosity_uncertainty": uncertainty}
    return is_determined
