"""The corner flows and the stream function that the `auto` recipe adds."""

import numpy as np
import pytest

from attn_pinn.solver.dense.corners import corners_of
from attn_pinn.solver.dense.span import Span
from attn_pinn.solver.dense.stream import STREAM, stream_of
from attn_pinn.solver.intake.wellposed import parse_spec
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.results.model import Model
from tests.solver.flows import AXIS, OUTFLOW, PERIODIC, REST, SLIP, WALL, box, circle, polygon, velocity

LID = velocity(1)
PARABOLA = velocity("6*y*(1-y)")
JUMPS = {
    "lid": box(top=LID),
    "uniform inflow": box(velocity(1), OUTFLOW, x=(0, 2)),
    "slot": box(
        [velocity(1, 0.5) | {"range": [0.25, 0.5]}, WALL | {"range": [0, 0.25]}, WALL | {"range": [0.5, 1]}],
        OUTFLOW,
    ),
    "wedge": box(top=LID, obstacles=[polygon([[-0.1, 1.2], [-0.1, -0.2], [0.6, -0.2]])]),
}


def flow_of(problem):
    return Flow(parse_spec({"problem": problem}).problem, None)


@pytest.fixture(params=JUMPS)
def corner_flow(request, trainer):
    """A network of zeros, which leaves the corners' flows alone."""
    made = trainer(JUMPS[request.param], precision="float64")
    made.network.theta.zero_()
    assert len(made.network.corners) == 2
    return made.flow, lambda xy, *names: made.network.values(xy, np.zeros(len(xy)), names)


def test_corner_flows_solve_the_stokes_equations_by_finite_differences(corner_flow):
    flow, values = corner_flow
    xy, h = flow.geometry.sample(200, np.random.default_rng(0)), 1e-5
    east, west, north, south = (
        values(xy + step, *"uvp") for step in h * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
    )
    by_x, by_y = (east - west) / (2 * h), (north - south) / (2 * h)
    laplacian = (east + west + north + south - 4 * values(xy, *"uvp"))[:2] / h**2
    close = {"rtol": 1e-3, "atol": 1e-3}
    np.testing.assert_allclose(by_x[0], -by_y[1], **close)
    np.testing.assert_allclose(flow.viscosity * laplacian, [by_x[2], by_y[2]], **close)
    carried = values(xy, "u_x", "v_x", "p_x", "u_y", "v_y", "p_y", "u_laplacian", "v_laplacian")
    np.testing.assert_allclose(carried, [*by_x, *by_y, *laplacian], **close)


def test_they_leave_the_network_boundary_values_without_a_jump(corner_flow):
    flow, values = corner_flow
    places, remainders = [], []
    for edge in (edge for edge in flow.edges if edge.condition.sets_flux):
        xy, normal = flow.geometry.on_edge(edge, np.array([1e-5, edge.length - 1e-5]))
        across, along = (row.target for row in flow.rows(edge, xy, normal, np.zeros(2)))
        places += list(xy @ [1, 1j])
        remainders += list((across + 1j * along) * (normal @ [1, 1j]) - [1, 1j] @ values(xy, "u", "v"))
    meet = np.abs(np.subtract.outer(places, places)) < 1e-4
    assert meet.sum() >= len(places) + 4
    assert np.abs(np.subtract.outer(remainders, remainders))[meet].max() < 1e-3


@pytest.mark.parametrize(
    "problem",
    [
        box(top=velocity("16*x^2*(1-x)^2")),
        box(PARABOLA, OUTFLOW),
        box(velocity(1), OUTFLOW, SLIP, SLIP),
        box(top=LID, t=(0, 1), initial=REST),
        box(
            obstacles=[polygon([[0.4, 0.4], [0.6, 0.4], [0.5, 0.6]])],
            surface=velocity(0, 0),
            forcing={"x": "y"},
        ),
    ],
    ids=["smooth lid", "developed inflow", "slip", "unsteady", "at rest"],
)
def test_other_flows_get_no_corner(problem):
    assert corners_of(flow_of(problem)) == []


def test_a_slow_cavity_has_its_known_eddy_and_is_stored_with_its_corners(solve, tmp_path):
    run = solve({"case": "cavity", "reynolds": 10}, optimizer="gauss_newton", steps=30, fourier_features=0)
    run.model.save(tmp_path / "model")
    model = Model.load(tmp_path / "model")
    # The value of Stokes flow, which by symmetry holds to second order in the Reynolds number.
    assert model.evaluate([0.5], [0.5])["u"] == pytest.approx([-0.2052], abs=0.004)
    assert np.isfinite(list(model.evaluate([0, 1], [1, 1]).values())).all()


@pytest.mark.parametrize(
    ("problem", "psi"),
    [
        (
            box(PARABOLA, OUTFLOW, x=(0, 3), obstacles=[circle([1, 0.5], 0.2)]),
            lambda y, t: 3 * y**2 - 2 * y**3,
        ),
        (
            box(OUTFLOW, velocity("-6*y*(1-y)*t"), t=(0, 1), initial=REST),
            lambda y, t: t * (2 * y**3 - 3 * y**2),
        ),
        (box(velocity("1-y^2"), OUTFLOW, AXIS, axisymmetric=True), lambda y, t: 2 * y**2 - y**4),
    ],
    ids=["past a body", "leftwards and rising", "round"],
)
def test_the_stream_function_along_the_edges_is_the_flow_that_has_come_in(problem, psi):
    flow = flow_of(problem)
    xy, t, values = stream_of(flow).sample(2000, np.random.default_rng(0), Span(flow, flow.duration))
    level = values[:, 0] - psi(flow.geometry.to_user(xy)[:, 1], flow.units.user_time(t))
    assert max(np.ptp(level[t == time]) for time in np.unique(t)) < 1e-4


@pytest.mark.parametrize(
    "problem",
    [
        box(top=LID),
        box(PARABOLA, PARABOLA),
        box(OUTFLOW | {"p": 1}, OUTFLOW),
        box(PERIODIC, PERIODIC, velocity(0, 1), OUTFLOW),
        box(PARABOLA, OUTFLOW, obstacles=[circle([0.5, 0.5], 0.2)], surface=velocity("x-0.5", "y-0.5")),
        box(PARABOLA, obstacles=[circle([0.5, 0.5], 0.2)], surface={"type": "pressure"}),
    ],
    ids=["closed", "no outlet", "no inflow", "periodic", "a source", "a drain"],
)
def test_other_flows_get_no_stream_function(problem):
    assert stream_of(flow_of(problem)) is None


def test_a_long_channel_keeps_its_mass_and_has_its_stream_function_at_the_outlet(solve):
    problem = box(PARABOLA, OUTFLOW, x=(0, 20), nu=0.02)
    model = solve(problem, optimizer="gauss_newton", steps=30, fourier_features=0).model
    y = (np.arange(100) + 0.5) / 100
    u, psi = model.network.values(np.column_stack([np.full(100, 20), y]), 0 * y, ["u", STREAM])
    assert u.mean() == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(psi, 3 * y**2 - 2 * y**3 - 0.5, atol=0.01)


def test_the_paper_recipe_gets_neither(trainer):
    auto, paper = (trainer(JUMPS["uniform inflow"], recipe=recipe).network for recipe in ("auto", "paper"))
    assert auto.corners and STREAM in auto.fields
    assert (paper.corners, paper.fields) == ((), ("u", "v", "p"))


def test_a_resumed_run_with_both_ends_exactly_as_an_unbroken_one(solve, keeper):
    problem, training = JUMPS["uniform inflow"], {"steps": 130, "width": 8}
    whole = solve(problem, **training).trained.network
    assert 0 < solve(problem, None, keeper("suspend", 200), **training).control.step < 130
    np.testing.assert_equal(solve(problem, None, keeper(), **training).trained.network.pack(), whole.pack())
