"""The time that `attention` takes on the patch network to reach a true error, over the time that `none` takes.

Each flow is solved at several tolerances with each seed. Lines of one slope are fitted to the logarithms of error and
processor time, and the ratio is the gap between them.
"""

import argparse
from statistics import median
from typing import Any

import numpy as np

from attn_pinn.solver.results.model import Model
from attn_pinn.solver.runtime.types import Array
from attn_pinn.solver.spec.cases.base import OUTFLOW, WALL, sides
from benchmarks import untuned_flows
from benchmarks.table import header, row
from benchmarks.training import fit, relative_error, velocity

SLOT = [
    {**WALL, "range": [0, 1.2]},
    {"type": "velocity", "u": 1, "range": [1.2, 1.9]},
    {**WALL, "range": [1.9, 3]},
]
JET = {
    "domain": {"x": [0, 9], "y": [0, 3]},
    "fluid": {"kinematic_viscosity": 0.025},
    "boundaries": sides(SLOT, OUTFLOW, WALL, WALL),
}
EDDY = "exp(-((x-1)^2+(y-0.9)^2)/0.05)"
VORTEX = {
    "domain": {"x": [0, 6], "y": [0, 2], "t": [0, 4]},
    "fluid": {"kinematic_viscosity": 0.002},
    "boundaries": sides({"type": "velocity", "u": 1}, OUTFLOW, {"type": "slip"}, {"type": "slip"}),
    "initial": {"u": f"1-8*(y-0.9)*{EDDY}", "v": f"8*(x-1)*{EDDY}"},
}
STEADY = {
    "Cylinder in a channel, Re 20": {"case": "cylinder_channel"},
    "Cavity, Re 400": {"case": "cavity", "reynolds": 400},
    "Backward step, Re 200": {"case": "backward_step", "reynolds": 200},
    "Slot jet, Re 28": JET,
}
MARCHES = {
    "Two cylinders": untuned_flows.two_cylinders(),
    "Pulsing inflow": untuned_flows.pulsing_inflow(),
    "Shear layers": untuned_flows.shear_layers(),
    "A vortex carried down a channel": VORTEX,
}
GROUPS = {"steady": (STEADY, (1e-4, 1e-5, 1e-6), 1e-8), "march": (MARCHES, (4e-3, 5e-4), 1e-4)}
"""The flows, their tolerances, and that of the run which stands for the truth."""
BRIEF = 0.7
"""In seconds: a run that is timed only the second time."""


def velocities(model: Model) -> Array:
    geometry = model.flow.geometry
    x, y = geometry.to_user(geometry.sample(4000, np.random.default_rng(0))).T
    t = model.units.user_time(np.linspace(0.1, 1, 1 if model.flow.steady else 10)[:, None] * model.end)
    return velocity(model.evaluate(x, y, t))


def runs(problem: dict[str, Any], settings: list[dict[str, Any]], truth: Array) -> Array:
    """(settings, 2): the logarithms of each run's error and seconds."""
    found = []
    for each in settings:
        model, _, control = fit(problem, each)
        if control.seconds < BRIEF:  # The first of a pair would pay for the tables that both use.
            model, _, control = fit(problem, each)
        seconds = control.seconds - control.check_seconds
        found.append([relative_error(velocities(model), truth), seconds])
    return np.log(found)


def ratio(ours: Array, plain: Array) -> float:
    centred = np.vstack([each - each.mean(0) for each in (ours, plain)])
    slope = np.polyfit(*centred.T, 1)[0]
    error, seconds = ours.mean(0) - plain.mean(0)
    return float(np.exp(seconds - slope * error))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--weighting", default="attention")
    parser.add_argument("--only", choices=GROUPS, nargs="*", default=list(GROUPS))
    options = parser.parse_args()
    header("Flow", "Error at one tolerance, over that of `none`", "Time to equal error, over that of `none`")
    for group in options.only:
        flows, tolerances, tight = GROUPS[group]
        settings = [{"tolerance": each, "seed": seed} for each in tolerances for seed in range(options.seeds)]
        ratios = []
        for title, problem in flows.items():
            truth = velocities(fit(problem, {"tolerance": tight, "weighting": "none", "seed": 99})[0])
            # In turn, so that the machine's moods fall on both alike.
            both = [each | {"weighting": name} for each in settings for name in (options.weighting, "none")]
            ours, plain = runs(problem, both, truth).reshape(-1, 2, 2).swapaxes(0, 1)
            ratios.append(ratio(ours, plain))
            row([title, f"{np.exp((ours - plain)[:, 0].mean()):.2f}", f"{ratios[-1]:.2f}"])
        row([f"Median, {group}", "", f"{median(ratios):.2f}"])


if __name__ == "__main__":
    main()
