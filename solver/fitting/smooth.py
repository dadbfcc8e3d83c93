"""A smooth velocity through the data, which conserves mass and sticks to walls as far as the data bears that out."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from attn_pinn.solver.equations.state import VELOCITY
from attn_pinn.solver.fitting.estimate import Estimate
from attn_pinn.solver.fitting.network import SplineNetwork
from attn_pinn.solver.fitting.readings import Readings
from attn_pinn.solver.fitting.regression import Regression, Rows, interleaved
from attn_pinn.solver.fitting.splines import Splines
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.geometry import Edge
from attn_pinn.solver.physics.trained import Trained
from attn_pinn.solver.runtime.types import Array

ORDERS = {"roughness": 3, "tension": 1}
"""Of the differences that are penalised. A smooth flow favours the first, and the second keeps a rough one level."""
FIRST_DECADES = {"roughness": -2.0, "tension": -5.0, "divergence": 0.0, "flux": 0.0, "slip": -1.0}
STRIDES = (2.0, 1.0, 0.5)
"""In decades, by which the weights are tuned. The outliers are found anew before each but the first."""
HELD_BACK = 0.1
FEWEST_CHECKED = 20
NOISY = "The vectors are too noisy or too far apart for more; `u_std` and `v_std` show where."


class Smoothed(NamedTuple):
    splines: Splines
    fields: Sequence[str]
    readings: Readings
    regression: Regression
    noise: Array
    counts: Array

    @property
    def coefficients(self) -> dict[str, Array]:
        return by_field(self.fields, self.regression.coefficients)

    @property
    def network(self) -> SplineNetwork:
        return SplineNetwork(self.splines, {name: each[None] for name, each in self.coefficients.items()})

    @property
    def lost(self) -> float:
        """The RMS of the misfit that neighbours share: detail that is in the data, and not in the fit."""
        left = self.counts * self.residual
        return math.sqrt(left @ left / max(len(left), 1) * self.readings.shared(left))

    @property
    def residual(self) -> Array:
        return data_rows(self.splines, self.fields, self.readings).residual(self.regression.coefficients)


def by_field(fields: Sequence[str], coefficients: Array) -> dict[str, Array]:
    return {name: coefficients[index :: len(fields)] for index, name in enumerate(fields)}


def data_rows(splines: Splines, fields: Sequence[str], readings: Readings) -> Rows:
    matrix = readings.matrix(fields, lambda xy, name: interleaved(fields, {name: splines.at(xy)}))
    return Rows(matrix, readings.value)


def weighted(factors: Array | float, matrix: csr_array) -> csr_array:
    return sparse.diags_array(np.broadcast_to(factors, matrix.shape[0])) @ matrix


def along(flow: Flow, splines: Splines, edge: Edge) -> tuple[Array, Array]:
    """Points on an edge, about two in a cell, and the normals there."""
    count = math.ceil(2 * edge.length / min(np.median(np.diff(knots)) for knots in splines.knots))
    return flow.geometry.on_edge(edge, (np.arange(count) + 0.5) / count * edge.length)


def penalties(flow: Flow, splines: Splines, own: Sequence[str], fields: Sequence[str]) -> dict[str, Rows]:
    """What is expected of the fields `own`, as rows on all `fields`."""
    found = {
        name: Rows.joined([Rows.zero(interleaved(fields, {c: splines.roughness(order)})) for c in own])
        for name, order in ORDERS.items()
    }
    if tuple(own) != VELOCITY:
        return found
    xy, size = splines.points(flow.geometry)
    blocks = {"u": splines.at(xy, "x"), "v": splines.at(xy, "y")}
    if flow.equations.axisymmetric:
        blocks["v"] += weighted(1 / flow.given(xy, np.zeros(()))["radius"], splines.at(xy))
    found["divergence"] = Rows.zero(interleaved(fields, blocks)).times(size)
    given: dict[str, list[Rows]] = {"flux": [], "slip": []}
    for edge in (edge for edge in flow.edges if not edge.condition.is_guess):
        xy, normal = along(flow, splines, edge)
        for name, row in zip(given, flow.rows(edge, xy, normal, np.zeros(len(xy))), strict=False):
            if not row.stress:
                blocks = {c: weighted(row.terms[c], splines.at(xy)) for c in VELOCITY}
                given[name].append(Rows(interleaved(fields, blocks), row.target + np.zeros(len(xy))))
    return found | {name: Rows.joined(parts) for name, parts in given.items() if parts}


def smoothed(
    flow: Flow, splines: Splines, readings: Readings, fields: Sequence[str], tick: Callable[[], None]
) -> Smoothed:
    readings = readings.only(*fields)
    data, terms = data_rows(splines, fields, readings), penalties(flow, splines, fields, fields)
    regression = Regression(data, terms, FIRST_DECADES).tuned(list(terms), tick, STRIDES[:1])
    for stride in STRIDES[1:]:
        noise, counts = readings.weighed(data.residual(regression.coefficients), regression.freedom)
        factors = np.sqrt(counts) * (np.median(noise) / noise if len(noise) else 1)
        regression = Regression(data.times(factors), terms, regression.decades)
        regression = regression.tuned(list(terms), tick, [stride])
    noise, counts = readings.weighed(data.residual(regression.coefficients), regression.freedom)
    return Smoothed(splines, fields, readings, regression, noise, counts)


def held_back_misfit(fit: Smoothed, rng: np.random.Generator) -> float | None:
    """The RMS length of the misfit at positions that a second fit, with the same weights, has not seen."""
    places, site = np.unique(fit.readings.xy @ [1, 1j], return_inverse=True)
    if len(places) < FEWEST_CHECKED:
        return None
    held, whole = rng.permutation(len(places))[site] < HELD_BACK * len(places), fit.regression
    rest = Regression(whole.data.times(1.0 - held), whole.penalties, whole.decades)
    missed = data_rows(fit.splines, fit.fields, fit.readings[held]).residual(rest.coefficients)
    return math.sqrt(len(fit.fields) * np.mean(missed**2))


def lost_detail(splines: Splines, shared: float) -> dict[str, float]:
    """From the misfit of a component that neighbours share. That detail is at least as fine as the splines."""
    return {"velocity": math.sqrt(2) * shared, "vorticity": math.sqrt(2) * shared * splines.finest}


def on_splines(fit: Smoothed, network: SplineNetwork, changes: dict[str, Array]) -> Estimate:
    """`changes` are draws of each field's coefficients."""
    splines = network.splines

    def draws(xy: Array, name: str) -> Array:
        own, _, derivative = name.partition("_")
        return splines.at(xy, derivative) @ changes[own] if own in changes else np.full((len(xy), 1), np.nan)

    def mapped(values: Callable[[Array], dict[str, Array]]) -> SplineNetwork:
        found = values(splines.centres())
        return SplineNetwork(splines, {c: each[None] for c, each in found.items() if np.isfinite(each).all()})

    trained = Trained(network, "converged")
    estimate = Estimate(trained, draws, mapped, fit.readings, fit.residual, fit.noise, fit.counts)
    estimate.lost = lost_detail(splines, fit.lost)
    return estimate


def without_pressure(fit: Smoothed, why: str, rng: np.random.Generator) -> Estimate:
    estimate = on_splines(fit, fit.network, by_field(fit.fields, fit.regression.draws({}, rng)))
    estimate.no_pressure, estimate.figures["method"] = why, "smooth"
    estimate.mend = NOISY
    return estimate
