"""The dense network under `auto`, without and with its aids.

OMP_NUM_THREADS=1 python -m benchmarks.dense_aids [--steps 3000]
"""

import argparse
from contextlib import nullcontext
from typing import Any
from unittest.mock import patch

import numpy as np

from attn_pinn.solver.dense.aids import Aids
from attn_pinn.solver.results.metrics.balances import lost_mass
from attn_pinn.solver.results.metrics.loads import integrated
from attn_pinn.solver.results.metrics.residuals import residuals
from attn_pinn.solver.results.model import Model
from attn_pinn.solver.spec.cases.base import OUTFLOW, WALL, sides, velocity
from benchmarks import training
from benchmarks.table import header, row
from benchmarks.weightings import truth_of

FLOWS: dict[str, dict[str, Any]] = {
    "Cavity, Re 100": {"case": "cavity", "reynolds": 100},
    "Uniform inflow to a 4 × 1 channel, Re 50": {
        "domain": {"x": [0, 4], "y": [0, 1]},
        "fluid": {"kinematic_viscosity": 0.02},
        "boundaries": sides(velocity(1), OUTFLOW, WALL, WALL),
    },
    "DFG 2D-1": {"case": "cylinder_channel"},
}


def mass_lost(model: Model) -> float:
    equations = model.flow.equations
    speed = residuals(model, equations, np.random.default_rng(0)).speed
    return lost_mass(model, integrated(model, equations), speed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3000)
    settings = {"learning_rate": 0.003, "steps": parser.parse_args().steps, "compile": False}
    header("Flow", "Aids", "Velocity error", "Mass lost", "Processor seconds")
    for title, problem in FLOWS.items():
        points, truth = truth_of(problem)
        for aided in (False, True):
            with nullcontext() if aided else patch.object(Aids, "for_flow", return_value=Aids()):
                model, _, control = training.fit(problem, settings)
            seconds = control.seconds
            error = training.relative_error(training.velocity(model.evaluate(*points)), truth)
            lost = mass_lost(model)
            row([title, "with" if aided else "without", f"{error:.2%}", f"{lost:.2%}", f"{seconds:.0f}"])


if __name__ == "__main__":
    main()
