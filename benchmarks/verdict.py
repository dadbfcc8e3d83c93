"""The verdict against the true error, on starved and full runs of both networks.

The true error is that of the velocity: against the flow's reference or, if it has none, against a tight run.
"""

import numpy as np
import pandas as pd

from attn_pinn import Result
from benchmarks import flows
from benchmarks.table import header, row
from benchmarks.training import relative_error, velocity

RUNS = [
    *({"steps": steps} for steps in (1, 3, 6, 10, 16, 25, 60)),
    {"tolerance": 0.03},
    {},
    *({"optimizer": "soap", "steps": steps} for steps in (100, 400, 1500)),
    {"optimizer": "adam", "steps": 1000},
    {"optimizer": "gauss_newton", "network": "dense", "steps": 25},
]
BANDS = {"within 0.5%": 0.005, "0.5% to 5%": 0.05, "over 5%": np.inf}


def true_error(result: Result, tight: Result | None, spec: dict) -> float:
    metrics, domain = result.metrics(), spec["problem"]["domain"]
    if "t" in domain and metrics["t_reached"] < domain["t"][1]:
        return 1.0
    if tight is None:
        return metrics["errors"]["velocity"]
    x, y = (np.random.default_rng(seed).uniform(*domain[axis], 4000) for seed, axis in enumerate("xy"))
    return relative_error(*(np.nan_to_num(velocity(each.evaluate(x, y))) for each in (result, tight)))


def main() -> None:
    parser = flows.parser(__doc__)
    parser.add_argument("--each", action="store_true", help="print every run too")
    arguments = parser.parse_args()
    runs = []
    for benchmark in flows.benchmarks(arguments.folder, arguments.only):
        tight = None if "reference" in benchmark.spec["problem"] else benchmark.solve()
        for training in RUNS:
            result = benchmark.solve(**training)
            metrics, error = result.metrics(), true_error(result, tight, benchmark.spec)
            runs.append((metrics["training"]["network"], error, metrics["verdict"] == "converged"))
            if arguments.each:
                row(
                    [
                        benchmark.name,
                        training,
                        f"{error:.1e}",
                        f"{metrics['error_estimate']:.1e}",
                        metrics["verdict"],
                        metrics["residuals"],
                    ]
                )
    table = pd.DataFrame(runs, columns=["network", "error", "converged"])
    table["band"] = pd.cut(table.error, [-1, *BANDS.values()], labels=list(BANDS))
    header("True error", "Network", "Runs", "`converged`")
    for (band, network), group in table.groupby(["band", "network"]):
        row([band, network, len(group), group.converged.sum()])
    print(f"\nThe worst error of a converged run is {table.error[table.converged].max():.1e}.")


if __name__ == "__main__":
    main()
