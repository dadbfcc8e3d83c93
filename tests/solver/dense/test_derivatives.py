"""The channels and the backward pass, against plain autograd on equations written out again, in float64."""

import threading
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from attn_pinn.solver.dense import channels, network
from attn_pinn.solver.dense.axis import CORE
from attn_pinn.solver.dense.loss import Loss, stacked
from attn_pinn.solver.dense.terms import Conditions, Interior
from attn_pinn.solver.equations.state import State
from attn_pinn.solver.physics.flow import Observations
from attn_pinn.solver.runtime.control import Halt
from tests.solver.flows import OUTFLOW, box, velocity

MIXED = {
    "domain": {"x": [0, 2], "y": [0, 1]},
    "fluid": {"kinematic_viscosity": {"guess": 0.05}},
    "boundaries": {
        "left": {"type": "velocity", "u": "y*(2-y)", "v": 0},
        "right": {"type": "outflow", "p": "0.1*y"},
        "bottom": {"type": "wall"},
        "top": {"type": "slip"},
    },
    "forcing": {"x": "sin(y)", "y": "x"},
    "observations": {"dataset": "samples"},
}
UNSTEADY = MIXED | {"domain": MIXED["domain"] | {"t": [0, 1]}, "initial": {"u": "y*(2-y)", "v": 0}}
HEAT = {
    "diffusivity": 0.03,
    "source": "x*y",
    "buoyancy": {"x": 0.4},
    "boundaries": {"left": {"value": "y"}, "top": {"flux": 0.3}},
}
SHALLOW = UNSTEADY | {"depth": 0.7, "scalars": {"T": HEAT | {"initial": "y"}}}
ROUND = MIXED | {"axisymmetric": True, "scalars": {"T": HEAT}}
ROUND["boundaries"] = MIXED["boundaries"] | {"bottom": {"type": "axis"}}


def plain_state(net, theta, xyt):
    xyt = xyt.clone().requires_grad_()
    waves, straight, _, axis, _ = net.embedding
    seen = torch.stack([xyt[0], (xyt[1] ** 2 + CORE**2).sqrt(), xyt[2]]) if axis else xyt
    phase = waves[:, :3] @ seen + waves[:, 3:]
    out = torch.cat([phase[:straight], phase[straight:].sin()])
    for index, matrix in enumerate(net.matrices(theta)):
        out = matrix[:, :-1] @ (out.tanh() if index else out) + matrix[:, -1:]
    if axis:
        out = [out[0], out[1] * xyt[1] / seen[1], *out[2:]]

    def slopes(value):
        return torch.autograd.grad(value.sum(), xyt, create_graph=True)[0]

    state = State()
    for c, value in zip(net.fields, out, strict=True):
        x, y, t = slopes(value)
        state |= {
            c: value,
            f"{c}_x": x,
            f"{c}_y": y,
            f"{c}_t": t,
            f"{c}_laplacian": slopes(x)[0] + slopes(y)[1],
        }
    return state


def plain_equations(flow, s, viscosity, given):
    problem, units = flow.problem, flow.units
    curvature = 1 / given.radius if problem.axisymmetric else 0
    friction = 12 * viscosity * (units.length / problem.depth) ** 2 if problem.depth else 0

    def transport(c, diffusivity):
        advection = s.u * s[f"{c}_x"] + s.v * s[f"{c}_y"]
        return s[f"{c}_t"] + advection - diffusivity * (s[f"{c}_laplacian"] + curvature * s[f"{c}_y"])

    rows = [
        transport("u", viscosity) + s.p_x - given.forcing_x + friction * s.u,
        transport("v", viscosity) + s.p_y - given.forcing_y + (friction + viscosity * curvature**2) * s.v,
    ]
    if problem.scalars:
        rows[0] = rows[0] - 0.4 * units.to_user("T", s.T) * units.time / units.velocity
        rows.append(transport("T", 0.03 / units.viscosity) - given.T_source)
    return torch.stack([*rows, s.u_x + s.v_y + curvature * s.v])


def plain_residual(made, theta, term, table):
    flow, s, viscosity = made.flow, plain_state(made.network, theta, table[:3]), theta[-1].exp()
    if isinstance(term, Interior):
        given = flow.given(table[:2].T.numpy(), table[2].numpy())
        return plain_equations(flow, s, viscosity, State({k: torch.tensor(v) for k, v in given.items()}))
    if isinstance(term, Conditions):
        viscous = {"u_x", "u_y", "v_x", "v_y"}
        target, *coefficients = table[3:].split(len(term.parts))
        trace = [s[name] * (viscosity / flow.viscosity if name in viscous else 1) for name in term.names]
        return sum(a * quantity for a, quantity in zip(coefficients, trace, strict=True)) - target
    misfit = torch.stack([s.T] if len(term.parts) == 1 else [s.u, s.v]) - table[3:]
    return term.tolerance * torch.asinh(misfit / term.tolerance) if hasattr(term, "tolerance") else misfit


@pytest.fixture(
    params=[(MIXED, 1), (UNSTEADY, 3), (SHALLOW, 2), (ROUND, 2)],
    ids=["steady", "unsteady", "shallow", "round"],
)
def setup(request, trainer, monkeypatch):
    monkeypatch.setattr(network, "BLOCK_BYTES", 1)
    rng = np.random.default_rng(0)
    measured = Observations(rng.random((40, 2)), rng.random(40), rng.standard_normal((40, 2)))
    problem, layers = request.param
    made = trainer(problem, measured, layers=layers, width=7, precision="float64", collocation_points=601)
    made.network.theta += 0.2 * torch.from_numpy(rng.standard_normal(len(made.network.theta)))
    made.advance(made.stepper, 0.0)
    return made, made.stepper.batches(made.stepper.factors)


def test_the_state_is_that_of_autograd(setup):
    made, batches = setup
    xyt = batches[0].table[:3]
    names, plain = made.flow.equations.quantities, plain_state(made.network, made.network.theta, xyt)
    found = made.network.values(xyt[:2].T.numpy(), xyt[2].numpy(), names)
    np.testing.assert_allclose(found, [plain[name].detach() for name in names], atol=1e-11)


def test_residuals_gradient_and_jacobian_are_those_of_autograd(setup):
    made, batches = setup
    theta = made.network.theta.clone().requires_grad_()
    plain = stacked(batches, [plain_residual(made, theta, term, table) for term, table, _ in batches])

    gradient, residuals = made.loss.gradient(batches)
    close = {"rtol": 1e-10, "atol": 1e-9}
    torch.testing.assert_close(stacked(batches, residuals), plain, **close)
    torch.testing.assert_close(
        gradient, torch.autograd.grad(plain @ plain, theta, retain_graph=True)[0], **close
    )

    jacobian, values = map(
        torch.cat, zip(*(rows for b in batches for rows in made.loss.jacobian(b)), strict=True)
    )
    probe = torch.randn(len(plain), generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    torch.testing.assert_close(values, plain, **close)
    torch.testing.assert_close(probe @ jacobian, torch.autograd.grad(probe @ plain, theta)[0], **close)


def test_the_gradient_with_corners_and_a_stream_function_is_that_of_finite_differences(trainer):
    made = trainer(box(velocity(1), OUTFLOW, x=(0, 2)), precision="float64")
    theta, batches = made.network.theta, made.stepper.batches(made.stepper.factors)
    step = 1e-6 * torch.from_numpy(np.random.default_rng(0).standard_normal(len(theta)))
    losses = []
    for moved in (Loss(made.network.with_theta(theta + sign * step)) for sign in (1, -1)):
        losses.append(stacked(batches, [moved.residual(b.term, b.table) for b in batches]).square().sum())
    torch.testing.assert_close(
        made.loss.gradient(batches)[0] @ step, (losses[0] - losses[1]) / 2, rtol=1e-6, atol=0
    )


def test_the_compiled_float32_step_agrees_with_the_eager_one_in_float64(trainer):
    sizes = {"width": 48, "collocation_points": 500}
    fast, exact = (
        trainer("taylor_green", compile=True, **sizes),
        trainer("taylor_green", precision="float64", **sizes),
    )
    fast.prepare()
    found, wanted = (t.loss.gradient(t.stepper.batches(t.stepper.factors))[0] for t in (fast, exact))
    assert torch.linalg.norm(found - wanted) < 1e-5 * torch.linalg.norm(wanted)


def test_neither_a_stop_nor_a_short_budget_waits_for_the_compiler(monkeypatch):
    release, finished = threading.Event(), threading.Event()
    monkeypatch.setattr(channels, "fused", lambda *_: release.wait(60) and finished.set())
    with pytest.raises(Halt):
        channels.fused_within(60, torch.zeros(1), 4, Mock(side_effect=Halt("cancel")))
    assert channels.fused_within(0.01, torch.zeros(1), 4, Mock()) is channels.EAGER
    assert not finished.is_set()
    release.set()
    assert finished.wait(60)


def test_a_machine_without_a_compiler_gets_the_eager_steps(caplog):
    settings = {"cpp.cxx": ("no-such-compiler",), "fx_graph_cache": False}
    with torch._inductor.config.patch(settings), torch._functorch.config.patch(enable_autograd_cache=False):
        assert channels.fused.__wrapped__(torch.device("cpu"), torch.float64, 4) is channels.EAGER
    assert "without compiled kernels" in caplog.text


def test_periodic_sides_hold_by_construction(trainer):
    sides = {"left": {"type": "periodic"}, "right": {"type": "periodic"}}
    problem = {
        "domain": {"x": [0, 3], "y": [0, 1]},
        "fluid": {"kinematic_viscosity": 0.1},
        "boundaries": sides | {"bottom": {"type": "wall"}, "top": {"type": "wall"}},
        "forcing": {"x": 1},
    }
    made = trainer(
        problem | {"scalars": {"T": {"diffusivity": 1, "boundaries": {"top": {"value": 1}}}}},
        precision="float64",
    )
    net, names = made.network, made.flow.equations.quantities
    xy, t = np.random.default_rng(0).random((20, 2)), np.zeros(20)
    np.testing.assert_allclose(
        net.values(xy, t, names), net.values(xy + np.array([3, 0]), t, names), atol=1e-10
    )
    assert not np.allclose(net.values(xy, t, "u"), net.values(xy + np.array([1, 0]), t, "u"))
