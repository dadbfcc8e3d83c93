"""`auto`, with no setting, on five made-up flows. Each is checked against a finer run on other features.

python -m benchmarks.untuned [NAME ...]
"""

import sys
import time
from typing import Any

import numpy as np

import attn_pinn
from attn_pinn import Result
from attn_pinn.solver.spec.formula import evaluate
from benchmarks.peers import spectral
from benchmarks.table import header, row
from benchmarks.training import relative_error, velocity
from benchmarks.untuned_flows import FLOWS

FINER = {"seed": 1, "max_seconds": 60}
POINTS = 20_000


def solve(problem: dict[str, Any], **training: Any) -> Result:
    return attn_pinn.solve({"problem": problem, "training": training}, progress=False)


def velocity_error(problem: dict[str, Any], result: Result, finer: Result) -> str:
    rng, domain = np.random.default_rng(0), problem["domain"]
    points = [rng.uniform(*domain[axis], POINTS) for axis in "xyt" if axis in domain]
    found, wanted = (np.nan_to_num(velocity(each.evaluate(*points))) for each in (result, finer))
    return f"{relative_error(found, wanted):.1e}"


def force_error(result: Result, finer: Result) -> str:
    """The largest on any obstacle, at the end."""
    names = result.metrics()["forces"]
    errors = [relative_error(_last_force(result, name), _last_force(finer, name)) for name in names]
    return f"{max(errors):.1e}" if errors else ""


def seconds(result: Result) -> str:
    return f"{result.metrics()['cost']['train_seconds']:.1f}"


def _last_force(result: Result, name: str) -> np.ndarray:
    force = result.metrics()["forces"][name]
    return np.array([np.ravel(force[f"{part}_coefficient"])[-1] for part in ("drag", "lift")])


def beside_spectral(problem: dict[str, Any], result: Result) -> None:
    def start(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.array([evaluate(problem["initial"][name], x, y, 0) for name in "uv"])

    viscosity, end = problem["fluid"]["kinematic_viscosity"], problem["domain"]["t"][1]
    started = time.perf_counter()
    coarse = spectral.solve(start, viscosity, end, 128)
    taken = time.perf_counter() - started
    fine = spectral.solve(start, viscosity, end, 256).reshape(4, 256, 256)[:, ::2, ::2].reshape(4, -1)
    ours = relative_error(velocity(result.evaluate(*fine[:2], end)).T, fine[2:])
    print(
        f"\nAt its end, the periodic flow is {ours:.1e} from a spectral solution on 256² points. "
        f"One on 128² is {relative_error(coarse[2:], fine[2:]):.1e} from it, and takes {taken:.1f} s."
    )


def main() -> None:
    header("Flow", "Seconds", "Patches", "Verdict", "Estimate", "Velocity", "Force")
    for name in sys.argv[1:] or FLOWS:
        problem = FLOWS[name]()
        result = solve(problem)
        metrics = result.metrics()
        finer = solve(
            problem, **FINER, tolerance=metrics["patches"].get("tolerance", metrics["error_estimate"]) / 10
        )
        judged = metrics["patches"]["count"], metrics["verdict"], f"{metrics['error_estimate']:.1e}"
        errors = velocity_error(problem, result, finer), force_error(result, finer)
        row([f"`{name}`", seconds(result), *judged, *errors])
        if all(side == {"type": "periodic"} for side in problem["boundaries"].values()):
            beside_spectral(problem, result)


if __name__ == "__main__":
    main()
