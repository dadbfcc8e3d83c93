import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from attn_pinn.solver.datasets import Dataset
from attn_pinn.solver.patches.basis import Basis
from attn_pinn.solver.results.model import FORMAT, Model
from attn_pinn.solver.runtime import tensors
from attn_pinn.solver.runtime.host import RESULT_FILES, Host, InputError
from tests.solver.flows import OUTFLOW, PERIODIC, REST, box, circle, velocity

SAMPLES = Path(__file__).parent / "samples"
VORTICES = {"case": "taylor_green", "reynolds": 5, "duration": 1}
FORCED = box(*[PERIODIC] * 4, t=(0, 1), initial=REST, forcing={"x": "cos(3*t)*sin(2*pi*y)"})
QUICK = {"patch_order": 7, "tolerance": 1e-3}


class Keeper(Host):
    """Keeps checkpoints and files, and interrupts once it has been asked `after` times."""

    checkpoint_seconds = 0.0

    def __init__(self, folder, interrupt=None, after=0, **files):
        self.folder, self.signal, self.after, self.files, self.asked = folder, interrupt, after, files, 0

    def interrupt(self):
        self.asked += 1
        return self.signal if self.asked > self.after else None

    def save_checkpoint(self, folder):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(folder, self.folder)

    def restore_checkpoint(self, folder):
        if self.folder.exists():
            shutil.copytree(self.folder, folder, dirs_exist_ok=True)

    def dataset(self, name):
        return self.files[name]

    model = dataset


def weights(out):
    return dict(tensors.load(out / "model.safetensors", FORMAT)[1])


def test_the_files_agree_with_the_model_and_the_exact_flow(solve):
    outcome, model, out = solve(VORTICES, tolerance=1e-3)
    assert sorted(path.name for path in out.iterdir()) == sorted(RESULT_FILES)
    assert json.loads((out / "metrics.json").read_text()) == outcome.metrics
    fields = xr.load_dataset(out / "fields.nc")
    exact = 2 * np.exp(-0.4 * fields.t) * np.cos(fields.y) * np.cos(fields.x)
    assert abs(fields.vorticity - exact).max() < 5e-3
    assert abs(fields.p.mean(("x", "y"))).max() < 1e-12
    t, y, x = (each.values.ravel() for each in xr.broadcast(fields.t, fields.y, fields.x))
    for name, values in model.evaluate(x, y, t).items():
        np.testing.assert_allclose(values, fields[name].values.ravel(), atol=1e-7)
    assert model.attention(x[:1], y[:1], 0.0) == pytest.approx(fields.attention[0, 0, 0].item())


def test_the_resolved_settings_run_it_again_and_another_seed_does_not(solve):
    outcome, _, first = solve({"case": "kovasznay"}, steps=4, seed=2**40)
    settings = {key: value for key, value in outcome.metrics["training"].items() if key != "versions"}
    np.testing.assert_equal(weights(solve({"case": "kovasznay"}, **settings)[2]), weights(first))
    assert solve({"case": "kovasznay"}, steps=4)[0].metrics["errors"] != outcome.metrics["errors"]


def test_training_never_reads_the_reference(solve):
    cavity = box(top=velocity("x*(1-x)"))
    runs = [solve(problem, steps=3)[2] for problem in (cavity, {**cavity, "reference": {"u": 9, "v": "x"}})]
    np.testing.assert_equal(*map(weights, runs))


@pytest.mark.parametrize(("problem", "steps"), [({"case": "cavity"}, 10), (FORCED, 70)])
def test_a_suspended_run_resumes_to_the_same_result(solve, tmp_path, problem, steps):
    counter = Keeper(tmp_path / "unused")
    whole = solve(problem, counter, steps=steps, patch_order=7)
    stopped = solve(
        problem, Keeper(tmp_path / "kept", "suspend", counter.asked * 9 // 10), steps=steps, patch_order=7
    )
    assert stopped[0].status == "suspended"
    second = Keeper(tmp_path / "kept")
    resumed = solve(problem, second, steps=steps, patch_order=7)
    np.testing.assert_equal(weights(resumed[2]), weights(whole[2]))
    assert second.asked < counter.asked


def test_a_resumed_run_keeps_its_features_where_the_seed_draws_others(solve, tmp_path, monkeypatch):
    whole = solve(FORCED, counter := Keeper(tmp_path / "unused"), steps=70, patch_order=7)
    solve(FORCED, Keeper(tmp_path / "kept", "suspend", counter.asked * 9 // 10), steps=70, patch_order=7)
    draw = Basis.draw
    monkeypatch.setattr(Basis, "draw", lambda order, seed: draw(order, seed + 1))
    resumed = solve(FORCED, Keeper(tmp_path / "kept"), steps=70, patch_order=7)
    np.testing.assert_equal(weights(resumed[2]), weights(whole[2]))


def test_a_cancelled_run_keeps_its_model(solve, tmp_path):
    outcome, model, _ = solve({"case": "cavity", "reynolds": 1000}, Keeper(tmp_path / "kept", "cancel", 60))
    assert (outcome.status, outcome.metrics["verdict"]) == ("cancelled", "not_converged")
    assert model.evaluate([0.5], [0.99])["u"] > 0.5


def test_a_flow_continues_from_an_earlier_job(solve, tmp_path):
    _, model, out = solve(VORTICES, tolerance=1e-3)
    later = model.spec.to_json()["problem"] | {"initial": {"job": "first"}}
    later["domain"]["t"] = [1, 1.5]
    outcome = solve(later, Keeper(tmp_path / "kept", first=out / "model.safetensors"), tolerance=1e-3)[0]
    assert outcome.metrics["errors"]["velocity"] < 1e-3
    assert not outcome.metrics["notes"]


def test_a_warm_start_is_ahead_of_a_cold_one(solve, tmp_path):
    host = Keeper(
        tmp_path / "kept", near=solve({"case": "kovasznay", "reynolds": 35})[2] / "model.safetensors"
    )
    warm, cold = (
        solve({"case": "kovasznay"}, *how, steps=2, **more)[0]
        for how, more in (((host,), {"init_from": "near"}), ((), {}))
    )
    assert warm.metrics["errors"]["u"] < 0.1 * cold.metrics["errors"]["u"]


@pytest.mark.parametrize("before", [50, 1000])
def test_a_warm_start_climbs_on_from_its_own_reynolds_number(solve, tmp_path, before):
    near = solve({"case": "cavity", "reynolds": before}, tolerance=0.01)[2] / "model.safetensors"
    host = Keeper(tmp_path / "kept", near=near)
    outcome, model, _ = solve(
        {"case": "cavity", "reynolds": 2000}, host, init_from="near", tolerance=0.01, steps=40
    )
    assert outcome.metrics["verdict"] == "converged"
    cold = solve({"case": "cavity", "reynolds": 2000}, tolerance=0.01)[1]
    assert model.evaluate([0.5], [0.25])["u"] == pytest.approx(cold.evaluate([0.5], [0.25])["u"], abs=3e-3)


def test_a_dataset_serves_as_inflow_and_reference(solve, tmp_path):
    x, y = np.meshgrid(np.linspace(0, 1, 11), np.linspace(0, 1, 13))
    exact = {"x": x, "y": y, "u": y * (1 - y), "v": 0 * x, "p": -0.2 * x}
    Dataset({name: values.ravel() for name, values in exact.items()}).save(tmp_path / "data")
    host, data = Keeper(tmp_path / "kept", data=tmp_path / "data"), {"dataset": "data"}
    errors = solve(box(data, OUTFLOW, reference=data), host, **QUICK)[0].metrics["errors"]
    assert max(errors[name] for name in "uvp") < 1e-6
    assert errors["vorticity"] is None

    outcome = solve(box(data, OUTFLOW, y=(0, 3)), host)[0]
    assert (outcome.status, outcome.metrics) == ("failed", None)
    assert "y" in outcome.error


def test_a_model_has_no_values_where_there_is_no_fluid(solve):
    model = solve(box(top=velocity(1), obstacles=[circle([0.5, 0.5], 0.2)]), steps=1, patch_order=6)[1]
    found = model.evaluate([0.5, 0.7, 1.0, 1.1, np.nan], [0.5] * 5)["u"]
    assert np.isnan(found).tolist() == [True, False, False, True, True]


def test_a_stored_model_of_format_1_opens():
    """Of the Taylor–Green case at Re 5, up to t = 1."""
    found = Model.load(SAMPLES / "patches-1.safetensors").evaluate([1.0], [2.0], 0.5)
    assert found["u"] == pytest.approx(-np.cos(1) * np.sin(2) * np.exp(-0.2), abs=0.01)


def test_a_patch_model_is_evaluated_without_torch():
    script = (
        "import sys, attn_pinn.solver.results.model as m; m.Model.load(sys.argv[1]).evaluate([1], [2], 0)"
    )
    script += "; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, SAMPLES / "patches-1.safetensors"], text=True
    ).split()
    assert "attn_pinn.solver.patches.fields.network" in loaded
    assert "torch" not in loaded


def test_a_flow_is_solved_on_patches_without_torch():
    spec = {"problem": {"case": "kovasznay"}, "output": {"nx": 4, "ny": 4}}
    script = f"import sys, attn_pinn; r = attn_pinn.solve({spec}); print(*r.fields(), *sys.modules)"
    found = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "attention" in found
    assert "torch" not in found


def test_a_stored_model_of_format_1_with_an_obstacle_gives_what_it_gave():
    """Of the cylinder in a channel, on 60 patches. The values are those that version 0.2.0 reads from it."""
    found = Model.load(SAMPLES / "obstacle-1.safetensors").evaluate([0.25, 0.17, 1.0], [0.2, 0.25, 0.1])
    wanted = {
        "u": [0.00079457, 0.20196456, 0.23120966],
        "v": [0.00371053, 0.12470951, 0.00306753],
        "p": [0.01414555, 0.02166157, 0.02007771],
        "vorticity": [-0.21823518, -22.47062145, -1.12377936],
    }
    for name, values in wanted.items():
        assert found[name] == pytest.approx(values, abs=1e-7)
    assert found["stream_function"][2] == pytest.approx(0.0136, rel=0.02)


def test_a_stored_checkpoint_of_format_1_resumes(solve, tmp_path):
    shutil.copytree(SAMPLES / "steady-checkpoint-1", tmp_path / "kept")
    metrics = solve({"case": "kovasznay"}, Keeper(tmp_path / "kept", "cancel"), patch_order=6)[0].metrics
    assert metrics["cost"]["steps"] > 3
    assert metrics["errors"]["u"] < 0.05


def test_a_march_in_a_checkpoint_of_format_1_begins_again_with_its_whole_budget(solve, tmp_path):
    shutil.copytree(SAMPLES / "march-checkpoint-1", tmp_path / "kept")
    metrics = solve(VORTICES, Keeper(tmp_path / "kept"), patch_order=6, tolerance=0.01)[0].metrics
    afresh = solve(VORTICES, patch_order=6, tolerance=0.01)[0].metrics
    assert metrics["cost"]["steps"] == afresh["cost"]["steps"]
    assert metrics["verdict"] == "converged" and metrics["errors"]["velocity"] < 0.01


def test_other_files_are_refused_as_models(tmp_path):
    (tmp_path / "junk").write_text("not a model")
    tensors.save(tmp_path / "newer", FORMAT + 1, {}, {})
    for name, words in (("junk", "not written by attn-pinn"), ("newer", "upgrade")):
        with pytest.raises(InputError, match=words):
            Model.load(tmp_path / name)
