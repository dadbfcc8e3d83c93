import numpy as np
import pytest

from attn_pinn.solver.dense.neighbours import Neighbours
from attn_pinn.solver.intake.wellposed import parse_spec
from attn_pinn.solver.physics.flow import Observations
from attn_pinn.solver.spec.problem import SIDES

KOVASZNAY = parse_spec({"problem": {"case": "kovasznay", "reynolds": 20}}).problem.reference


def problem(viscosity):
    return {
        "domain": {"x": [0, 1], "y": [0, 1]},
        "fluid": {"kinematic_viscosity": viscosity},
        "boundaries": {side: {"type": "open"} for side in SIDES},
        "observations": {"dataset": "samples"},
    }


def samples(velocity, count=600, noise=0.0):
    rng = np.random.default_rng(0)
    xy = rng.random((count, 2))
    measured = np.column_stack(velocity(*xy.T)) + noise * rng.standard_normal((count, 2))
    return Observations(xy, np.zeros(count), measured)


def kovasznay(x, y):
    exact = KOVASZNAY.values(x, y, 0 * x)
    return exact["u"], exact["v"]


def test_viscosity_noise_and_pressure_are_found_in_spite_of_spurious_vectors(solve):
    measured = samples(kovasznay, noise=0.005)
    measured.velocity[::60] += 1
    run = solve(problem({"guess": 0.2}), measured, steps=2000, data_points=600)
    viscosity, found = run.trained.viscosity * run.flow.units.viscosity, run.trained.metrics
    uncertainty = found["inferred"]["kinematic_viscosity_uncertainty"]
    assert abs(viscosity - 0.05) < 3 * uncertainty < 0.01
    assert found["observations"]["noise"] == pytest.approx(0.005, rel=0.4)
    assert run.trained.doubts == []
    x, y = measured.xy.T
    exact = KOVASZNAY.values(x, y, 0 * x)["p"]
    assert np.std(run.model.evaluate(x, y)["p"] - exact) < 0.1 * np.std(exact)


def test_a_straight_channel_cannot_determine_the_viscosity(solve):
    measured = samples(lambda x, y: (6 * y * (1 - y), 0 * x), noise=0.01)
    doubts = solve(problem({"guess": 0.05}), measured, steps=600, data_points=256).trained.doubts
    assert "cannot determine the viscosity" in doubts[-1]


def test_data_with_sources_is_still_fitted_and_said_to_disagree(solve):
    def cut(x, y):
        return 1 + np.sin(5 * x) * y, np.cos(4 * y + x)

    run = solve(problem(0.01), samples(cut), steps=1400, data_points=256)
    [doubt] = run.trained.doubts
    assert "equations disagree" in doubt
    assert run.trained.withheld == ("p",)
    assert run.trained.metrics["quantities"]["pressure"]["verdict"] == "unknown"
    x, y = np.random.default_rng(1).uniform(0.05, 0.95, (2, 500))
    found = run.model.evaluate(x, y)
    assert np.std(np.array([found["u"], found["v"]]) - cut(x, y)) < 0.02


def test_held_back_observations_are_not_drawn_until_they_are_released(trainer):
    made = trainer(problem(0.05), samples(kovasznay))
    measurements = made.measurements
    assert len(measurements.held) == 60
    assert not np.isin(measurements.held, measurements.pool.order).any()
    measurements.rebalance(1.0, progress=0.9)
    made.review()
    assert np.isin(measurements.held, measurements.pool.order).all()


@pytest.mark.parametrize("count", [1, 3])
def test_a_handful_of_observations_trains_and_is_not_trusted(solve, count):
    trained = solve(problem(0.05), samples(kovasznay, count), steps=120).trained
    assert trained.metrics["observations"]["held_back_misfit"] is None
    assert "too few" in trained.doubts[0]


def test_of_too_many_observations_a_choice_is_used_and_said_to_be(solve, monkeypatch):
    monkeypatch.setattr("attn_pinn.solver.dense.measurements.MOST_USED", 100)
    trained = solve(problem(0.05), samples(kovasznay), steps=1).trained
    assert trained.metrics["observations"]["used"] == 100
    assert trained.notes == ["A random 100 of the 600 vectors were used."]


def test_a_resumed_run_on_observations_ends_exactly_as_an_unbroken_one(solve, keeper):
    arguments, training = (
        (problem({"guess": 0.1}), samples(kovasznay, 100)),
        {"steps": 450, "data_points": 64},
    )
    whole = solve(*arguments, **training).trained
    assert 400 < solve(*arguments, keeper("suspend", 3 * 420), **training).control.step < 450
    resumed = solve(*arguments, keeper(), **training).trained
    np.testing.assert_equal(resumed.network.pack(), whole.network.pack())
    assert resumed.metrics == whole.metrics


def test_interpolation_is_close_on_a_linear_field_and_finite_on_repeated_points():
    rng = np.random.default_rng(0)
    points, slopes = rng.random((3, 2000)), rng.standard_normal((2, 3))
    inner = rng.uniform(0.2, 0.8, (100, 3))
    found = Neighbours(np.vstack([points, slopes @ points])).interpolate(inner)
    np.testing.assert_allclose(found, inner @ slopes.T, atol=0.05)
    np.testing.assert_allclose(Neighbours(np.ones((5, 20))).interpolate(np.ones((1, 3))), 1)


def with_gauges(gain):
    """Vectors, then taps with a level of their own, then a probe of u."""
    rng, vectors = np.random.default_rng(1), samples(kovasznay, 300)
    xy = rng.random((80, 2))
    exact, is_tap = KOVASZNAY.values(*xy.T, 0), np.arange(80) < 40
    velocity = np.column_stack([np.where(is_tap, np.nan, exact["u"]), np.full(80, np.nan)])
    return Observations(
        np.vstack([vectors.xy, xy]),
        np.zeros(380),
        np.vstack([vectors.velocity, velocity]),
        np.r_[np.full(300, np.nan), np.where(is_tap, 1000 + gain * exact["p"], np.nan)],
        source=np.repeat([0, 1, 2], [300, 40, 40]),
    )


GAUGED = problem(0.05) | {"observations": [{"dataset": name} for name in ("piv", "taps", "wire")]}


def test_taps_and_a_probe_of_one_component_join_the_vectors(solve):
    trained = solve(GAUGED, with_gauges(1), steps=2000, data_points=256).trained
    assert trained.doubts == []
    assert trained.metrics["observations"]["pressure_misfit"] < 0.01


def test_taps_in_the_wrong_units_are_doubted(solve):
    assert solve(GAUGED, with_gauges(10), steps=400, data_points=256).trained.doubts
