import csv
from pathlib import Path

import pytest

import attn_pinn
from attn_pinn.solver import run as solver
from attn_pinn.solver.runtime.host import Outcome

CHANNEL = {
    "problem": {"case": "channel", "length": 2},
    "output": {"nx": 9, "ny": 5, "probes": [{"name": "in", "x": 0, "y": 0.5}]},
}


def starts(runs):
    return [result.metrics()["training"].get("init_from") for result in runs.results]


def test_each_value_starts_from_its_nearest_neighbour(tmp_path):
    runs = attn_pinn.sweep(
        CHANNEL, "problem.reynolds", [10, 40, 12], tmp_path / ("long" * 60), progress=False
    )
    assert starts(runs) == [None, "1-reynolds_10", "1-reynolds_10"]
    assert runs.table()["probes.in.p"].tolist() == pytest.approx([2.4, 0.6, 2], rel=1e-3)
    assert runs.results[1].model.spec()["name"] == "reynolds 40"


def test_a_sweep_of_settings_has_independent_runs():
    assert starts(attn_pinn.sweep(CHANNEL, "training.seed", [1, 2], progress=False)) == [None, None]


def test_a_bad_value_is_refused_before_any_is_solved(tmp_path):
    with pytest.raises(attn_pinn.Error, match="with the value -1"):
        attn_pinn.sweep(CHANNEL, "problem.reynolds", [10, -1], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_command_goes_on_after_a_failure_and_ends_at_an_interrupt(command, monkeypatch):
    real = solver.run

    def run(spec, out, host):
        if "20" in spec.name:
            return Outcome("failed", error="no luck")
        outcome = real(spec, out, host)
        host.stopping = "30" in spec.name
        return outcome

    monkeypatch.setattr(solver, "run", run)
    arguments = ("problem.reynolds", 10, 20, 30, 40, "--set", "output.probes=[[1, 0.5]]", "--local", "--cold")
    shown = command("sweep", "channel", *arguments, code=130).stdout
    assert "no luck" in shown and "\nprobes.0\nvalue" in shown
    rows = list(csv.DictReader(Path("out/channel/table.csv").read_text().splitlines()))
    assert [row["status"] for row in rows] == ["succeeded", "failed", "succeeded", "cancelled"]
    assert float(rows[2]["probes.0.u"]) == pytest.approx(1.5, rel=1e-3)
    assert "init_from" not in attn_pinn.Result(rows[2]["folder"]).metrics()["training"]


def test_a_quiet_sweep_shows_no_progress_and_a_wrong_option_is_not_taken_for_a_value(command):
    arguments = "sweep", "channel", "problem.reynolds", "10", "--local", "--out", "swept"
    assert command(*arguments, "--quiet").stderr.splitlines() == ["The results and table.csv are in swept"]
    assert "No such option" in command(*arguments, "--quite", code=2).stderr
