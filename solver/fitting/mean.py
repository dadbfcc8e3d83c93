"""The pressure of a time mean, from its balance of momentum:

    ∇p = f − (u·∇)u − ∇·⟨u′u′⟩ + ν∇²u.

The velocity and each stress are first smoothed on their own. The balance, linearised about that velocity, then joins
them and the pressure in one regression. Noise whose force has a curl cannot be a pressure gradient, and so drops out.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from attn_pinn.solver.equations.state import VELOCITY, State, slopes
from attn_pinn.solver.fitting.estimate import Estimate
from attn_pinn.solver.fitting.network import SplineNetwork
from attn_pinn.solver.fitting.pressure import PRESSURE_DECADES, integrator, regional_signs
from attn_pinn.solver.fitting.readings import STRESSES, Readings
from attn_pinn.solver.fitting.regression import DRAWS, Regression, Rows, interleaved
from attn_pinn.solver.fitting.smooth import (
    Smoothed,
    along,
    by_field,
    data_rows,
    on_splines,
    penalties,
    smoothed,
    weighted,
)
from attn_pinn.solver.fitting.splines import Splines
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.types import Array
from attn_pinn.solver.spec.boundaries.slip import Slip
from attn_pinn.solver.spec.boundaries.wall import Wall

FIELDS = (*VELOCITY, *STRESSES, "p")
NEIGHBOURHOOD = 2.0
"""In cells: over which the imbalance is averaged, to tell where the data is less to be trusted."""
WALL_DECADES = -4.0
"""Of the change to the pressure beside a wall: it then meets its value on the wall to about 1%."""
UNBALANCED = (
    "Check the sign of uv, that the flow is 2-D in the mean, and that the domain ends where the data does; `p_std` "
    "shows where the trouble lies."
)
FEW = "Average more snapshots, over a longer time."
SHEAR = (
    "The wall shear, and the friction in each force, are the slope of the fitted velocity. They are too low unless "
    "the vectors reach into the viscous sublayer, and the uncertainties do not cover that."
)


def balance(flow: Flow, velocity: Smoothed, xy: Array) -> Rows:
    """The momentum along x at each point, and then along y."""
    names, t = (*VELOCITY, *slopes(*VELOCITY)), np.zeros(len(xy))
    s = State(zip(names, velocity.network.values(xy, t, names), strict=True))
    value, by_x, by_y, laplacian = (velocity.splines.at(xy, each) for each in ("", "x", "y", "laplacian"))
    carried = weighted(s.u, by_x) + weighted(s.v, by_y) - flow.viscosity * laplacian
    along_x = {"u": carried + weighted(s.u_x, value), "v": weighted(s.u_y, value), "uu": by_x, "uv": by_y}
    along_y = {"u": weighted(s.v_x, value), "v": carried + weighted(s.v_y, value), "uv": by_x, "vv": by_y}
    force_x, force_y = flow.forcing(xy, t)
    return Rows.joined(
        [
            Rows(interleaved(FIELDS, along_x | {"p": by_x}), force_x + s.u * s.u_x + s.v * s.u_y),
            Rows(interleaved(FIELDS, along_y | {"p": by_y}), force_y + s.u * s.v_x + s.v * s.v_y),
        ]
    )


def local_size(splines: Splines, xy: Array, residual: Array) -> Array:
    """The RMS of the residuals round each of the points, and at least that which is typical of all.

    Each component has its own: a thin layer that spoils the balance along it leaves that across it intact.
    """
    squares = np.concatenate([splines.around(xy, each**2, NEIGHBOURHOOD) for each in residual.reshape(2, -1)])
    return np.sqrt(squares + np.median(squares) + 1e-20)


def at_walls(flow: Flow, splines: Splines, found: dict[str, Array]) -> Array:
    """What the pressure gains between the data and a wall, as the least change to its coefficients.

    Across a thin layer p + ⟨u′ₙu′ₙ⟩ is constant, and on the wall the stress is zero. Measurements seldom reach into
    that layer, so whatever normal stress the fit has left at the wall is pressure there.
    """
    walls = [along(flow, splines, edge) for edge in flow.edges if isinstance(edge.condition, Wall | Slip)]
    if not walls:
        return np.zeros(len(splines))
    xy, normal = map(np.concatenate, zip(*walls, strict=True))
    (nx, ny), value = normal.T, splines.at(xy)
    uu, uv, vv = (value @ found[name] for name in STRESSES)
    rows = Rows(value, (nx * nx * uu + 2 * nx * ny * uv + ny * ny * vv).clip(0))
    size = Rows.zero(sparse.eye_array(len(splines), format="csr"))
    return Regression(rows, {"size": size}, {"size": WALL_DECADES}).coefficients


def with_sampling_error(
    found: dict[str, Array], changes: dict[str, Array], snapshots: float
) -> dict[str, Array]:
    """With one more draw. The error of a mean is as smooth as the eddies are, so the residuals do not show it.

    The snapshots are taken to be independent, and the pressure to fluctuate by about (uu + vv)/2.
    """
    uu, vv = found["uu"].clip(0), found["vv"].clip(0)
    sizes = {"u": np.sqrt(uu), "v": np.sqrt(vv), "p": (uu + vv) / 2}
    return {c: np.column_stack([changes[c], size / math.sqrt(snapshots)]) for c, size in sizes.items()}


def mean_flow(
    flow: Flow, velocity: Smoothed, readings: Readings, tick: Callable[[], None], rng: np.random.Generator
) -> Estimate:
    splines, count = velocity.splines, len(FIELDS)
    parts = [velocity, *(smoothed(flow, splines, readings, [name], tick) for name in STRESSES)]
    apart = {name: each for part in parts for name, each in part.coefficients.items()}
    xy, _ = splines.points(flow.geometry)
    momentum = balance(flow, velocity, xy)
    force = momentum.residual(np.column_stack([*apart.values(), np.zeros(len(splines))]).ravel())
    gradient, error = momentum.matrix[:, count - 1 :: count], np.ones(len(force))
    for _ in range(2):
        pressure = integrator(splines, gradient, 1 / error)(force)
        error = local_size(splines, xy, force - gradient @ pressure)

    # Each part keeps its own weights, and counts by its noise.
    data, expected = [], []
    for part in parts:
        scale = 1 / max(float(np.median(part.noise)), 1e-7)
        data.append(
            data_rows(splines, FIELDS, part.readings).times(np.sqrt(part.counts) / part.noise.clip(1e-7))
        )
        for name, rows in penalties(flow, splines, part.fields, FIELDS).items():
            expected.append(rows.times(scale * 10 ** (part.regression.decades[name] / 2)))
    taps = readings.only("p")
    if len(taps):
        levels, at_taps = taps.levels(), splines.at(taps.xy)
        taps = replace(
            taps, value=taps.value - levels @ np.linalg.lstsq(levels, taps.value - at_taps @ pressure)[0]
        )
        noise, counts = taps.weighed(taps.value - at_taps @ pressure, 1 - levels.shape[1] / len(taps))
        factors = np.sqrt(counts) / np.where(taps.stated, taps.stated, noise)
        data.append(data_rows(splines, FIELDS, taps).times(factors))
    momentum = momentum.times(1 / error)
    steepness = float(np.median(abs(gradient).max(1).toarray() / error))
    roughness = Rows.zero(interleaved(FIELDS, {"p": splines.roughness(3)}))
    terms = {"expected": Rows.joined(expected), "momentum": momentum}
    terms["pressure"] = roughness.times(steepness * 10 ** (PRESSURE_DECADES / 2))
    joint = Regression(Rows.joined(data), terms, dict.fromkeys(terms, 0.0)).tuned(["momentum"], tick, [1.5])

    signs = regional_signs(xy, DRAWS, rng)
    left = momentum.residual(joint.coefficients)
    errors = {"momentum": signs * left[:, None], "pressure": np.zeros((len(roughness.target), DRAWS))}
    found, changes = by_field(FIELDS, joint.coefficients), by_field(FIELDS, joint.draws(errors, rng))
    found["p"] = found["p"] + at_walls(flow, splines, found)
    for each in (found, changes):
        each["p"] -= (splines.at(xy) @ each["p"]).mean(0)
    snapshots = flow.observations and flow.observations.snapshots
    if snapshots is not None:
        changes = with_sampling_error(found, changes, float(np.nanmedian(snapshots)))
    network = SplineNetwork(splines, {name: each[None] for name, each in found.items()})
    estimate = on_splines(velocity, network, changes)
    imbalance = np.abs(force - gradient @ pressure).mean() / max(np.abs(force).mean(), 1e-9)
    estimate.trained.metrics["residuals"] = {"momentum": imbalance, "momentum_balance": math.nan}
    estimate.figures["method"], estimate.mend = "mean", UNBALANCED if snapshots is None else FEW
    if any(isinstance(edge.condition, Wall) for edge in flow.edges):
        estimate.trained.notes.append(SHEAR)
    if len(taps):
        missed = data[-1].residual(joint.coefficients) / factors
        estimate.figures["pressure_misfit"] = math.sqrt(np.mean(missed**2)) * flow.units.pressure
    return estimate
