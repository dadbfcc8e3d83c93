"""Rebuilds the paper's table and figure on the wake window, against the classical solver's reference.

Each row takes up to 40 minutes of one core. Rows are kept in --out: one that is finished is not run again, and a
PINN that was stopped goes on from its checkpoint.
"""

import argparse
import json
import multiprocessing
import resource
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import attn_pinn
from attn_pinn.local_host import LocalHost
from attn_pinn.solver.datasets import Dataset
from attn_pinn.solver.intake.inputs import Inputs
from attn_pinn.solver.run import run
from attn_pinn.solver.runtime.host import LossRow, Outcome, Progress
from benchmarks.table import header, row

ROWS: dict[str, tuple[dict[str, Any] | None, str]] = {
    "PINN": ({"recipe": "paper", "weighting": "none"}, "18.6, 24.1, 41.7"),
    "GradNorm-PINN": ({"recipe": "paper", "weighting": "gradnorm"}, "6.4, 8.9, 15.2"),
    "FNO": (None, "3.1, 4.0, 7.7"),
    "Attn-PINN": ({"recipe": "paper"}, "1.7, 2.2, 4.9"),
    "auto": ({"max_seconds": 600}, ""),
}
"""Each method's settings, and the errors that the paper gives for it."""


class Keeper(LocalHost):
    """Keeps checkpoints in a folder, with the processor time that training has taken over all attempts."""

    checkpoint_seconds = 120.0

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._kept, self._clock = folder / "checkpoint", folder / "seconds"
        self.seconds = float(self._clock.read_text()) if self._clock.exists() else 0.0
        self._began = 0.0

    def restore_checkpoint(self, folder: Path) -> None:
        self._began = time.process_time() - self.seconds
        if self._kept.exists():
            shutil.copytree(self._kept, folder, dirs_exist_ok=True)

    def save_checkpoint(self, folder: Path) -> None:
        shutil.copytree(folder, self._kept, dirs_exist_ok=True)
        self._clock.write_text(str(self.seconds))

    def report(self, progress: Progress, losses: LossRow | None) -> None:
        if losses:
            self.seconds = time.process_time() - self._began

    def trained(self, outcome: Outcome) -> None:
        shutil.rmtree(self._kept, ignore_errors=True)


def problem(options: argparse.Namespace) -> dict[str, Any]:
    return {"case": "cylinder_wake", "reynolds": options.reynolds}


def reference(options: argparse.Namespace) -> Dataset:
    with TemporaryDirectory() as folder:
        host = LocalHost(Path(folder))
        spec = host.parse({"problem": problem(options)})
        found = Inputs(host, Path(folder), options.device).reference(spec.problem)
    assert found
    return found


def measure(name: str, options: argparse.Namespace) -> None:
    """Each row has a process of its own, so that its peak memory is its own."""
    training, folder = ROWS[name][0], options.out / name
    folder.mkdir(parents=True, exist_ok=True)
    if training is None:
        from benchmarks.peers import fno

        wake, began = reference(options), time.process_time()
        found = {"errors": fno.errors(wake, options.steps // 8, options.device), "verdict": ""}
        seconds = time.process_time() - began
    else:
        host = Keeper(folder)
        training = training | ({"steps": options.steps} if "recipe" in training else {})
        spec = {"problem": problem(options), "training": training | {"device": options.device}}
        outcome = run(host.parse(spec | {"output": {"nx": 51, "ny": 41, "nt": 5}}), folder, host)
        assert outcome.metrics, outcome.error
        found, seconds = {key: outcome.metrics[key] for key in ("errors", "verdict")}, host.seconds
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    (folder / "row.json").write_text(json.dumps(found | {"seconds": seconds, "megabytes": megabytes}))


def draw(options: argparse.Namespace) -> None:
    figure = Figure(figsize=(13, 3), layout="constrained")
    *pictures, curves = figure.subplots(1, 4)
    wake = reference(options).arrays
    x, y, t = np.broadcast_arrays(wake["x"][0], wake["y"][0], wake["t"][-1])
    fields = {"Reference": wake["vorticity"][-1]}
    for name in ("Attn-PINN", "auto"):
        found = attn_pinn.Result(options.out / name).evaluate(x.ravel(), y.ravel(), t.ravel())
        fields[name] = found["vorticity"].reshape(x.shape)
    limit = np.quantile(abs(fields["Reference"]), 0.98)
    for axes, (name, vorticity) in zip(pictures, fields.items(), strict=True):
        axes.pcolormesh(x, y, vorticity, cmap="RdBu_r", vmin=-limit, vmax=limit)
        axes.set(title=f"{name}: vorticity at t = {t.max():g}", aspect="equal")
    for name, (training, _) in ROWS.items():
        if training:
            losses = attn_pinn.Result(options.out / name).losses()
            curves.semilogy(losses.step, losses.total, label=name, linewidth=1)
    curves.set(xlabel="step", title="Loss")
    curves.legend()
    figure.savefig(options.out / "paper.png", dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=ROWS, default=list(ROWS))
    parser.add_argument("--reynolds", type=float, default=3900)
    parser.add_argument("--steps", type=int, default=20_000, help="of each PINN; the FNO takes an eighth")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path, default=Path("out/paper"))
    options = parser.parse_args()
    header("Method", "u, v and p, 10⁻³", "In the paper", "Processor seconds", "Peak MB", "Verdict")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in options.only:
            if not (kept := options.out / name / "row.json").exists():
                pool.submit(measure, name, options).result()
            found = json.loads(kept.read_text())
            errors = ", ".join(f"{1000 * found['errors'][key]:.3g}" for key in "uvp")
            row(
                [name, errors, ROWS[name][1], f"{found['seconds']:.0f}", found["megabytes"], found["verdict"]]
            )
    if set(options.only) == set(ROWS):
        draw(options)


if __name__ == "__main__":
    main()
