"""Vortex streets by `auto`, against published values and the classical solver."""

from pathlib import Path

import numpy as np
import pandas as pd

import attn_pinn
from attn_pinn import Result
from attn_pinn.solver import classical
from benchmarks import flows
from benchmarks.table import header, row
from benchmarks.training import relative_error


def beside(found: float, truth: float) -> str:
    return f"{found:.4f} ({found / truth - 1:+.2%})"


def channel(result: Result, folder: Path) -> dict[str, str]:
    forces, best = result.metrics()["forces"]["cylinder"], flows.published(folder, "2D-2")
    keys = {"St": "strouhal", "Cd_max": "peak_drag_coefficient", "Cl_max": "peak_lift_coefficient"}
    return {name: beside(forces[key], best[name]) for name, key in keys.items()}


def last_rise(t: np.ndarray, lift: np.ndarray) -> tuple[float, float]:
    """The start and the length of the last whole cycle."""
    [*_, first, last] = np.flatnonzero((lift[:-1] < 0) & (lift[1:] >= 0))
    start, end = (np.interp(0, lift[k : k + 2], t[k : k + 2]) for k in (first, last))
    return start, end - start


def open_cylinder(result: Result, folder: Path) -> dict[str, str]:
    table = pd.read_csv(folder / "data/tables/cylinder_unconfined.csv", comment="#")
    best = table[table.source.str.startswith("Posdziech")].iloc[0]
    forces, record = result.metrics()["forces"]["cylinder"], classical.histories(100)
    theirs, period = last_rise(record["t"], record["lift"])
    ours, our_period = last_rise(np.array(forces["t"]), np.array(forces["lift_coefficient"]))
    cycle = (record["t"] >= theirs) & (record["t"] < theirs + period)
    t = ours + (record["t"][cycle, None] - theirs) / period * our_period
    x, y, t = (each.ravel() for each in np.broadcast_arrays(10.0, record["y"], t))
    found, truth = result.evaluate(x, y, t)["vorticity"], record["vorticity"][cycle].ravel()
    return {
        "St": beside(forces["strouhal"], best.St),
        "mean Cd": beside(forces["mean_drag_coefficient"], best.Cd_mean),
        "RMS Cl": beside(forces["rms_lift_coefficient"], best.Cl_rms),
        "vorticity at x = 10": f"{relative_error(found, truth):.1%} off",
        "its peak": beside(np.abs(found).max(), np.abs(truth).max()),
    }


def wake(result: Result, folder: Path) -> dict[str, str]:
    return {name: f"{result.metrics()['errors'][name]:.1e}" for name in "uvp"}


def main() -> None:
    parser = flows.parser(__doc__)
    parser.add_argument("--seconds", type=float, help="the budget; by default there is none")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path, help="keep each flow's results in a folder here")
    arguments = parser.parse_args()
    folder = arguments.folder
    streets = {
        "dfg_2d2": (attn_pinn.load_spec(folder / "specs/dfg_2d2.json")["problem"], channel),
        "cylinder": ({"case": "cylinder"}, open_cylinder),
        "wake_100": ({"case": "cylinder_wake"}, wake),
    }
    header("Flow", "Budget, s", "Taken, s", "Peak MB", "Result", "Verdict")
    for name in arguments.only or streets:
        problem, judge = streets[name]
        spec = {
            "problem": problem,
            "training": {"max_seconds": arguments.seconds, "device": arguments.device},
        }
        result = attn_pinn.solve(spec, arguments.out and arguments.out / name, progress=False)
        metrics, found = result.metrics(), ", ".join(map(" ".join, judge(result, folder).items()))
        cost = f"{metrics['cost']['train_seconds']:.0f}", metrics["cost"]["peak_memory_bytes"] >> 20
        row([name, arguments.seconds or "none", *cost, found, metrics["verdict"]])


if __name__ == "__main__":
    main()
