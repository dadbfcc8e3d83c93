import numpy as np
import pytest

from attn_pinn.solver.datasets import Dataset
from attn_pinn.solver.intake import observations, recipe
from attn_pinn.solver.intake.observations import observations_of
from attn_pinn.solver.intake.wellposed import parse_spec
from attn_pinn.solver.physics.flow import Flow
from tests.solver.fitting.flows import pressure_error, verdicts, vortices, window


def flow(x, y, t):
    return vortices(x, y, t, 0.005)


def frames(times, noise=0.01, count=31):
    t, y, x = np.meshgrid(times, *[np.linspace(0, 1, count)] * 2, indexing="ij", sparse=True)
    rng, exact = np.random.default_rng(0), flow(x, y, t)
    return {"x": x, "y": y, "t": t} | {c: exact[c] + rng.normal(0, noise, exact[c].shape) for c in "uv"}


def test_dense_frames_give_the_pressure_in_spite_of_missing_and_spurious_vectors(fit):
    piv = frames(np.linspace(0, 3, 121))
    chance = np.random.default_rng(1).random(piv["u"].shape)
    piv["v"][chance < 0.002] = 5
    piv["u"][chance > 0.98] = piv["v"][chance > 0.98] = np.nan
    metrics, model = fit(window(0.005, [0, 3]), piv=piv)
    assert (metrics["observations"]["method"], metrics["verdict"]) == ("series", "converged")
    assert metrics["observations"]["noise"] == pytest.approx(0.01, rel=0.15)
    stated = metrics["quantities"]["pressure"]["uncertainty"]
    for t in (0.31, 1.51, 2.4):  # The second lies between two runs of frames.
        assert pressure_error(model, flow, t) < min(0.03, 3 * stated)
    x, t = np.array([[0.2, 0.7], [0.4, 2.3]])
    assert model.evaluate(x, x, t)["v"] == pytest.approx(flow(x, x, t)["v"], abs=0.005)


def test_detail_that_is_too_fine_for_the_splines_spoils_the_vorticitys_verdict(fit):
    piv = frames(np.linspace(0, 0.5, 17), 0.0, 161)
    piv["v"] = piv["v"] + 0.02 * np.sin(200 * (piv["x"] - piv["t"]))
    assert verdicts(fit(window(1e-6, [0, 0.5]), piv=piv)[0])["vorticity"] != "good"


def test_frames_that_are_too_far_apart_give_no_pressure(fit):
    metrics, model = fit(window(0.005, [0, 12]), piv=frames(np.linspace(0, 12, 17)))
    assert verdicts(metrics)["pressure"] == "unknown"
    assert "averaged: true" in metrics["reasons"][0]
    assert np.isnan(model.evaluate([0.5], [0.5], 1.0)["p"]).all()


@pytest.mark.parametrize(("viscosity", "count"), [(0.005, 10), ({"guess": 0.01}, 31)])
def test_sparse_frames_and_an_unknown_viscosity_go_to_the_dense_network(viscosity, count):
    spec = parse_spec({"problem": window(viscosity, [0, 1], observations={"dataset": "piv"})})
    data = Dataset(frames(np.linspace(0, 1, 20), count=count))
    flow = Flow(spec.problem, None, observations_of(spec.problem, lambda _: data))
    assert recipe.resolve(spec, flow).network == "dense"


def test_a_long_series_is_read_by_frames_and_gives_the_same_flow(fit, monkeypatch):
    piv = frames(np.linspace(1, 0, 41), count=41)
    piv["u"][:, 3, 3] = piv["v"][:, 3, 3] = np.nan
    problem = window(0.005, [0.2, 1])
    problem["domain"]["x"] = [0, 0.8]
    table, by_table = fit(problem, piv=piv)
    wanted = by_table.evaluate(*(points := np.random.default_rng(0).uniform(0.2, 0.8, (3, 50))))
    monkeypatch.setattr(observations, "MOST_ROWS", 5000)
    spec = parse_spec({"problem": problem | {"observations": {"dataset": "piv"}}})
    assert len(observations_of(spec.problem, lambda _: Dataset(piv)).t) <= 5000
    long, by_frames = fit(problem, piv=piv)
    assert long["observations"]["used"] == table["observations"]["used"] == 33 * (33 * 41 - 1)
    for name in "uvp":
        np.testing.assert_allclose(by_frames.evaluate(*points)[name], wanted[name], atol=2e-3)
