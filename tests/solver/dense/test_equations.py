"""What a problem adds to the equations reaches the dense network. Each flow here has an exact solution."""

from dataclasses import replace

import numpy as np
import pytest

from attn_pinn.solver.dense.training import train
from attn_pinn.solver.equations.navier_stokes import Given, Scalar
from attn_pinn.solver.results.model import Model
from benchmarks.training import relative_error
from tests.solver.flows import OUTFLOW, PERIODIC, SLIP, box, velocity

X, Y = np.random.default_rng(0).random((2, 300))
QUICK = {"optimizer": "gauss_newton", "steps": 25, "width": 10, "fourier_features": 0, "weighting": "none"}
CHANNEL = {"left": PERIODIC, "right": PERIODIC}
HEATED = {"diffusivity": 0.5, "boundaries": {"bottom": {"value": 1}, "top": {"flux": 0.5}}}
"""T = 1 + y."""


def field(model, name, t=0.0):
    xy, t = model.flow.geometry.to_scaled(np.column_stack([X, Y])), model.units.scaled_time(t + 0 * X)
    return model.units.to_user(name, model.network.values(xy, t, [name])[0])


def test_a_scalar_takes_its_value_and_its_flux_and_drives_the_flow_by_buoyancy(solve):
    model = solve(box(**CHANNEL, nu=0.1, scalars={"T": HEATED | {"buoyancy": {"x": 0.6}}}), **QUICK).model
    np.testing.assert_allclose(field(model, "T"), 1 + Y, atol=0.01)
    np.testing.assert_allclose(field(model, "u"), 4 * Y - 3 * Y**2 - Y**3, atol=0.02)


def test_a_scalar_is_carried_from_its_start_through_periodic_sides(solve):
    dye = {"dye": {"diffusivity": 0.02, "initial": "sin(2*pi*x)"}}
    problem = box(**CHANNEL, bottom=SLIP, top=SLIP, t=(0, 0.25), initial={"u": 1, "v": 0}, scalars=dye)
    exact = np.sin(2 * np.pi * (X - 0.25)) * np.exp(-0.02 * (2 * np.pi) ** 2 * 0.25)
    np.testing.assert_allclose(field(solve(problem, **QUICK).model, "dye", 0.25), exact, atol=0.02)


def test_a_shallow_channel_has_brinkmans_profile(solve):
    model = solve(box(**CHANNEL, nu=0.1, depth=1, forcing={"x": 1.2}), **QUICK).model
    exact = 1 - np.cosh(12**0.5 * (Y - 0.5)) / np.cosh(12**0.5 / 2)
    np.testing.assert_allclose(field(model, "u"), exact, atol=0.01)


def test_a_round_pipe_has_poiseuilles_profile_and_pressure_drop(solve):
    model = solve(box(velocity("1-y^2"), OUTFLOW, {"type": "axis"}, nu=0.1, axisymmetric=True), **QUICK).model
    np.testing.assert_allclose(field(model, "u"), 1 - Y**2, atol=0.01)
    np.testing.assert_allclose(field(model, "p"), 0.4 * (1 - X), atol=0.01)


def test_a_field_and_a_nonlinear_term_that_no_spec_knows_are_trained_on(prepare):
    run = prepare(box(**CHANNEL, forcing={"x": 1}), **QUICK)
    one, zero = Given(1.0, ()), Given(0.0, ())
    # c'' = 6 c², which 1 / (1 + y)² solves.
    reaction = run.flow.equations.adding(lambda s: {"c": -s.rate * s.c**2}, rate=Given(6.0, ()))
    scalar = Scalar(1.0, zero, values={"bottom": one, "top": Given(0.25, ())})
    run.flow.equations = replace(reaction, scalars={"c": scalar})
    model = Model(run.spec, run.flow, train(run.flow, run.training, run.control).network, 0.0)
    np.testing.assert_allclose(field(model, "c"), 1 / (1 + Y) ** 2, atol=0.01)


@pytest.mark.parametrize("scalars", [{}, {"T": HEATED}, {"salt": HEATED, "T": HEATED}], ids=len)
def test_a_warm_start_takes_the_fields_that_both_flows_have(solve, scalars):
    channel = box(**CHANNEL, forcing={"x": 1})
    first = solve(channel | {"scalars": {"T": HEATED}}, **QUICK).model
    then = solve(
        channel | {"scalars": scalars}, start=first, steps=1, learning_rate=1e-6, width=10, fourier_features=0
    ).model
    for name in {"u", "T"} & {"u", *scalars}:
        assert relative_error(field(then, name), field(first, name)) < 0.1
