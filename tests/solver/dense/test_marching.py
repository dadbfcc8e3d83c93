"""Time windows, the velocity as a curl, and the bodies' coordinates."""

import numpy as np
import pytest
import torch

from attn_pinn.solver.dense.loss import Loss, stacked
from attn_pinn.solver.intake.wellposed import parse_spec
from attn_pinn.solver.results.model import Model
from attn_pinn.solver.spec import SpecError

STREET = {"case": "cylinder_channel", "reynolds": 100}
DECAY = {
    "domain": {"x": [0, 1], "y": [0, 1], "t": [0, 2]},
    "fluid": {"kinematic_viscosity": 0.02},
    "boundaries": {side: {"type": "periodic"} for side in ("left", "right", "bottom", "top")},
    "initial": {"u": "sin(2*pi*y)", "v": 0},
}


@pytest.fixture
def street(trainer):
    made = trainer(STREET, precision="float64", time_windows=4)
    made.network.theta += 0.1 * torch.from_numpy(np.random.default_rng(0).standard_normal(len(made.best)))
    return made


def points(flow, count=50):
    rng = np.random.default_rng(1)
    return flow.geometry.sample(count, rng), rng.random(count)


def test_slopes_round_a_body_are_those_of_finite_differences(street):
    (xy, t), h = points(street.flow), 1e-3
    found = street.network.values(xy, t, ["u", "u_x", "u_y", "u_laplacian", "p_x"])
    steps = h * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
    east, west, north, south = (street.network.values(xy + step, t, "up") for step in steps)
    bend = (east + west + north + south)[0] - 4 * found[0]
    wanted = [(east - west)[0] / 2 / h, (north - south)[0] / 2 / h, bend / h**2, (east - west)[1] / 2 / h]
    for ours, theirs in zip(found[1:], wanted, strict=True):
        assert np.linalg.norm(ours - theirs) < 1e-3 * np.linalg.norm(theirs)


def test_an_untrained_network_has_no_divergence(street):
    u_x, v_y = street.network.values(*points(street.flow), ["u_x", "v_y"])
    assert np.linalg.norm(u_x + v_y) < 1e-3 * np.linalg.norm(u_x)


def test_the_gradient_and_the_jacobian_through_the_curl_are_those_of_finite_differences(street):
    theta, batches = street.network.theta, street.stepper.batches(street.stepper.factors)
    step = 1e-6 * torch.from_numpy(np.random.default_rng(0).standard_normal(len(theta)))
    moved = (Loss(street.network.with_theta(theta + sign * step)) for sign in (1, -1))
    ahead, behind = (stacked(batches, [loss.residual(b.term, b.table) for b in batches]) for loss in moved)
    change = street.loss.gradient(batches)[0] @ step
    assert float(change) == pytest.approx(float(ahead @ ahead - behind @ behind) / 2, rel=1e-5)
    jacobian = torch.cat([rows for batch in batches for rows, _ in street.loss.jacobian(batch)])
    assert torch.linalg.norm(jacobian @ step - (ahead - behind) / 2) < 1e-5 * torch.linalg.norm(
        ahead - behind
    )


def test_the_next_window_starts_as_the_same_flow(street):
    xy, t = points(street.flow)
    before = street.network.values(xy, t + 0.3, "uvp")
    street.network.delay(0.3)
    np.testing.assert_allclose(street.network.values(xy, t, "uvp"), before, atol=1e-9)


def test_a_shear_layer_decays_through_windows_as_it_should_and_is_stored(solve, tmp_path):
    run = solve(DECAY, time_windows=4, steps=1400, fourier_features=2)
    run.model.save(tmp_path / "model")
    (xy, t), model = points(run.flow, 200), Model.load(tmp_path / "model")
    found = model.evaluate(*xy.T, 2 * t)
    exact = np.sin(2 * np.pi * xy[:, 1]) * np.exp(-0.02 * 4 * np.pi**2 * 2 * t)
    assert run.trained.t_reached is None
    np.testing.assert_allclose(found["u"], exact, atol=0.01)
    np.testing.assert_allclose(found["p"], 0, atol=0.01)
    np.testing.assert_allclose(model.evaluate(*xy.T, 2 * t[:3, None])["u"].diagonal(), found["u"][:3])


def test_a_resumed_march_ends_exactly_as_an_unbroken_one(solve, keeper):
    settings = {"time_windows": 3, "steps": 150}
    first = solve(STREET, host=keeper("suspend", 700), **settings)
    assert first.trained.stop == "suspend"
    assert 100 < first.control.step < 150
    resumed, unbroken = solve(STREET, host=keeper(), **settings), solve(STREET, **settings)
    np.testing.assert_array_equal(resumed.trained.network.thetas, unbroken.trained.network.thetas)


def test_a_cancelled_march_keeps_its_finished_windows(solve, keeper):
    run = solve(STREET, host=keeper("cancel", 700), time_windows=3, steps=150)
    finished = len(run.trained.network.thetas)
    assert 0 < finished < 3
    assert run.trained.t_reached == pytest.approx(run.flow.duration * finished / 3)


@pytest.mark.parametrize(
    ("training", "windows"),
    [({}, 320), ({"max_seconds": 60}, 20), ({"steps": 2000}, 1), ({"recipe": "paper"}, 1)],
)
def test_a_long_span_gets_the_windows_that_its_budget_affords(prepare, training, windows):
    assert prepare(STREET, **training).training.time_windows == windows


def test_a_steady_flow_is_refused_windows():
    with pytest.raises(SpecError, match="only an unsteady flow"):
        parse_spec({"problem": {"case": "cavity"}, "training": {"time_windows": 4}})
