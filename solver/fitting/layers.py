"""More smoothing along a shear layer than across it, so that it stays sharp and gaps in it are bridged."""

from collections.abc import Callable

import numpy as np

from attn_pinn.solver.fitting.regression import Regression, Rows, interleaved
from attn_pinn.solver.fitting.smooth import STRIDES, Smoothed, data_rows, weighted
from attn_pinn.solver.physics.flow import Flow

NEIGHBOURHOOD = 1.5
"""In cells: over which the gradients are pooled to find a layer's direction."""
FIRST_DECADE = -1.0


def curvature_along_layers(flow: Flow, fit: Smoothed) -> Rows:
    """Of each field, across its gradient. It counts as far as the gradients nearby agree on one direction."""
    splines = fit.splines
    xy, size = splines.points(flow.geometry)
    gradient = splines.at(xy, "x") + 1j * splines.at(xy, "y")
    slopes = np.array([gradient @ each for each in fit.coefficients.values()])
    # As a complex number, a squared gradient points the same way on both sides of a jet.
    squared, total = (splines.around(xy, (each**2).sum(0), NEIGHBOURHOOD) for each in (slopes, abs(slopes)))
    along = 1j * size * np.sqrt(squared / (total + 1e-300))
    x, y = along.real, along.imag
    parts = {"xx": x * x, "xy": 2 * x * y, "yy": y * y}
    first, *others = (weighted(factor, splines.at(xy, name)) for name, factor in parts.items())
    return Rows.joined([Rows.zero(interleaved(fit.fields, {c: sum(others, first)})) for c in fit.fields])


def layered(flow: Flow, fit: Smoothed, tick: Callable[[], None]) -> Smoothed:
    plain = fit.regression
    terms = {"layers": curvature_along_layers(flow, fit), **plain.penalties}
    regression = Regression(plain.data, terms, plain.decades | {"layers": FIRST_DECADE})
    regression = regression.tuned(list(terms), tick, STRIDES[1:])
    if not regression.score < plain.score:
        return fit
    residual = data_rows(fit.splines, fit.fields, fit.readings).residual(regression.coefficients)
    noise, counts = fit.readings.weighed(residual, regression.freedom)
    return fit._replace(regression=regression, noise=noise, counts=counts)
