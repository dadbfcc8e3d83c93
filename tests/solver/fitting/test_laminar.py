import numpy as np
import pytest

from attn_pinn.solver.datasets import Dataset
from attn_pinn.solver.runtime.host import Host
from tests.solver.fitting.flows import (
    OPEN,
    WALL,
    grid,
    kovasznay,
    measured,
    poiseuille,
    pressure_error,
    verdicts,
    vortices,
    window,
)

X, Y = np.random.default_rng(5).random((2, 400))


def channel(viscosity, left=OPEN, right=OPEN, **more):
    return window(viscosity, boundaries={"left": left, "right": right, "bottom": WALL, "top": WALL}, **more)


def test_viscosity_noise_and_pressure_are_found_in_spite_of_spurious_vectors(fit):
    piv = measured(kovasznay, X, Y, 0.003)
    piv["u"][::40] += 1
    metrics, model = fit(window({"guess": 0.2}), piv=piv)
    inferred = metrics["inferred"]
    assert (
        abs(inferred["kinematic_viscosity"] - 0.05) < 3 * inferred["kinematic_viscosity_uncertainty"] < 0.002
    )
    assert metrics["observations"]["noise"] == pytest.approx(0.003, rel=0.15)
    assert metrics["observations"]["outliers"] == 10
    assert metrics["verdict"] == "converged"
    assert pressure_error(model, kovasznay) < 0.04
    found = model.evaluate(X, Y)
    assert 0.4 < np.std((found["u"] - kovasznay(X, Y)["u"]) / found["u_std"]) < 2


def test_a_micro_channel_gives_its_pressure_gradient_and_wall_force_in_si_units(fit):
    piv = measured(poiseuille, *grid(20), 0.03)
    piv = {name: values * (1e-4 if name in "xy" else 1e-3) for name, values in piv.items()}
    problem = channel(1e-6) | {"domain": {"x": [0, 1e-4], "y": [0, 1e-4]}}
    problem["fluid"]["density"] = 1000
    metrics, model = fit(problem, piv=piv)
    assert np.diff(model.evaluate([1e-5, 9e-5], [5e-5] * 2)["p"]) / 8e-5 == pytest.approx(-1200, rel=0.01)
    wall = metrics["boundaries"]["top"]
    assert abs(wall["force_x"] - 6e-6) < 3 * wall["force_x_uncertainty"] < 3e-7
    assert metrics["verdict"] == "converged"


def test_a_straight_channel_gives_its_viscosity_only_with_taps(fit):
    piv, taps = measured(poiseuille, X, Y, 0.01), measured(poiseuille, X[:8], np.full(8, -1e-4), 0.002, "p")
    metrics, model = fit(channel({"guess": 0.03}), piv=piv)
    assert verdicts(metrics).items() >= {"velocity": "good", "kinematic_viscosity": "unknown"}.items()
    assert np.isnan(model.evaluate(X, Y)["p"]).all()
    taps["p"] += 1013
    both = [{"dataset": "piv"}, {"dataset": "taps", "noise": 0.002}]
    metrics, _ = fit(channel({"guess": 0.03}, observations=both), piv=piv, taps=taps)
    assert metrics["inferred"]["kinematic_viscosity"] == pytest.approx(0.1, rel=0.02)
    assert metrics["verdict"] == "converged"


def test_a_few_probes_of_one_component_give_a_flow_rate_as_least_squares_does(fit):
    probes = measured(poiseuille, X[:12], Y[:12], 0.01, "u")
    inflow = {"type": "flow_rate", "rate": 0.4, "guess": True}
    problem = channel(0.1, inflow, {"type": "outflow"}, observations={"dataset": "probes", "noise": 0.01})
    metrics, _ = fit(problem, probes=probes)
    shape = poiseuille(X[:12], Y[:12])["u"]
    assert metrics["inferred"]["left_rate"] == pytest.approx(shape @ probes["u"] / (shape @ shape), abs=1e-3)
    assert metrics["inferred"]["left_rate_uncertainty"] == pytest.approx(
        0.01 / np.linalg.norm(shape), rel=0.3
    )


def test_a_snapshot_has_a_vorticity_and_no_pressure(fit):
    metrics, model = fit(
        window(0.01, reference={"dataset": "piv"}),
        piv=measured(lambda x, y: vortices(x, y, 0.0), *grid(25), 0.005, "uvp"),
    )
    assert verdicts(metrics) == {"velocity": "good", "vorticity": "good", "pressure": "unknown"}
    [reason] = metrics["reasons"]
    assert "withheld" in reason
    found = model.evaluate(X, Y)
    assert np.std(found["vorticity"] - 8 * np.cos(4 * X) * np.cos(4 * Y)) < 0.2
    assert np.isnan(found["p"]).all()
    assert metrics["boundaries"]["top"]["force_y"] is metrics["errors"]["p"] is None


def test_a_cut_through_a_3d_flow_keeps_its_divergence(fit):
    def cut(x, y):
        return {"u": 1 + np.sin(5 * x) * y, "v": np.cos(4 * y + x)}

    metrics, model = fit(window(0.01), piv=measured(cut, *grid(25), 0.005))
    assert "3-D" in metrics["reasons"][0]
    assert np.std(model.evaluate(X, Y)["v"] - cut(X, Y)["v"]) < 0.005


def test_a_wrong_viscosity_is_not_converged(fit):
    metrics, _ = fit(window(0.5), piv=measured(kovasznay, X, Y, 0.003))
    assert "disagree" in metrics["reasons"][0]


@pytest.mark.parametrize("count", [1, 3])
def test_a_handful_of_vectors_in_a_wide_window_is_not_converged(fit, count):
    x, y = np.array([[0.2, 0.8, 0.5], [0.3, 0.4, 0.9]])[:, :count]
    problem = window(0.05, observations=[{"dataset": "u"}, {"dataset": "v"}])
    metrics, _ = fit(problem, **{name: measured(kovasznay, x, y, names=name) for name in "uv"})
    assert verdicts(metrics)["pressure"] == "unknown"
    assert verdicts(metrics)["velocity"] != "good"


def test_a_budget_that_ends_first_leaves_the_smooth_fit(fit):
    metrics, model = fit(window(0.05), {"steps": 1}, piv=measured(kovasznay, X, Y))
    assert "training.steps" in metrics["reasons"][0]
    assert np.std(model.evaluate(X, Y)["u"] - kovasznay(X, Y)["u"]) < 0.01


@pytest.mark.parametrize(("interrupt", "status"), [("cancel", "cancelled"), ("suspend", "suspended")])
def test_a_fit_heeds_an_interrupt(solve, tmp_path, interrupt, status):
    class Interrupting(Host):
        has_begun = False

        def dataset(self, dataset_id):
            return tmp_path / dataset_id

        def report(self, progress, losses):
            self.has_begun = True

        def interrupt(self):
            return interrupt if self.has_begun else None

    Dataset(measured(kovasznay, X, Y)).save(tmp_path / "piv")
    assert solve(window(0.05, observations={"dataset": "piv"}), Interrupting())[0].status == status


def test_a_thin_shear_layer_stays_sharper_than_plain_smoothing_leaves_it(fit, monkeypatch):
    def layer(x, y):
        return dict.fromkeys("uv", np.tanh(40 * (y - x)))

    def error():
        _, model = fit(window(1e-6), piv=measured(layer, *grid(41), 0.1))
        return np.std(model.evaluate(X, Y)["u"] - layer(X, Y)["u"])

    layered = error()
    monkeypatch.setattr("attn_pinn.solver.fitting.trainer.layered", lambda flow, plain, tick: plain)
    assert layered < 0.8 * error()
