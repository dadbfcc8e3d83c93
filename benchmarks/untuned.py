"""`auto`, with no setting, on five made-up flows. Each is checked against a finer run on other features.

python -m benchmarks.untuned [NAME ...]
"""

import sys
import time
from typing import Any

import numpy as np

import attn_pinn
from attn_pinn import Result
from benchmarks.peers import spectral
from benchmarks.table import header, row
from benchmarks.training import relative_error, velocity
from benchmarks.untuned_flows import FLOWS
from solver.spec.formula import evaluate

FINER = {"patch_order": 12, "seed": 1, "weighting": "none"}
POINTS = 20_000


def check(problem: dict[str, Any], result: Result) -> list[str]:
    """How far the velocity, and at most any force at the end, lie from those of the finer run."""
    metrics = result.metrics()
    tolerance = metrics["patches"].get("tolerance", metrics["error_estimate"]) / 10
    finer = attn_pinn.solve(
        {"problem": problem, "training": FINER | {"tolerance": tolerance, "max_seconds": 200}}, progress=False
    )
    rng, domain = np.random.default_rng(0), problem["domain"]
    points = [rng.uniform(*domain[axis], POINTS) for axis in "xyt" if axis in domain]
    found, wanted = (np.nan_to_num(velocity(each.evaluate(*points))) for each in (result, finer))
    forces = [
        relative_error(*(_last_force(each, name) for each in (result, finer))) for name in metrics["forces"]
    ]
    return [f"{relative_error(found, wanted):.1e}", f"{max(forces):.1e}" if forces else ""]


def _last_force(result: Result, name: str) -> np.ndarray:
    force = result.metrics()["forces"][name]
    return np.array([np.ravel(force[f"{part}_coefficient"])[-1] for part in ("drag", "lift")])


def beside_spectral(problem: dict[str, Any], result: Result) -> None:
    def start(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.array([evaluate(problem["initial"][name], x, y, 0) for name in "uv"])

    viscosity, end = problem["fluid"]["kinematic_viscosity"], problem["domain"]["t"][1]
    started = time.perf_counter()
    coarse = spectral.solve(start, viscosity, end, 128)
    seconds = time.perf_counter() - started
    fine = spectral.solve(start, viscosity, end, 256).reshape(4, 256, 256)[:, ::2, ::2].reshape(4, -1)
    ours = relative_error(velocity(result.evaluate(*fine[:2], end)).T, fine[2:])
    print(
        f"\nAt its end, the periodic flow is {ours:.1e} from a spectral solution on 256² points. "
        f"One on 128² is {relative_error(coarse[2:], fine[2:]):.1e} from it, and takes {seconds:.1f} s."
    )


def main() -> None:
    header("Flow", "Seconds", "Patches", "Verdict", "Its estimate", "Velocity error", "Force error")
    for name in sys.argv[1:] or FLOWS:
        result = attn_pinn.solve({"problem": (problem := FLOWS[name]())}, progress=False)
        metrics = result.metrics()
        cost = f"{metrics['cost']['train_seconds']:.1f}", metrics["patches"]["count"]
        row(
            [
                f"`{name}`",
                *cost,
                metrics["verdict"],
                f"{metrics['error_estimate']:.1e}",
                *check(problem, result),
            ]
        )
        if all(side == {"type": "periodic"} for side in problem["boundaries"].values()):
            beside_spectral(problem, result)


if __name__ == "__main__":
    main()
