"""Each path that runs on a GPU, against its result on the CPU. `benchmarks.gpu` runs them."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from attn_pinn.solver.classical.marching import March
from attn_pinn.solver.classical.operators import Operators
from attn_pinn.solver.classical.probes import Probe
from attn_pinn.solver.classical.street import Resolution
from attn_pinn.solver.dense.channels import EAGER
from attn_pinn.solver.dense.replay import Replay
from attn_pinn.solver.intake.wellposed import parse_spec
from attn_pinn.solver.physics.flow import Observations
from attn_pinn.solver.physics.sampling import sample_interior
from attn_pinn.solver.results.model import Model
from attn_pinn.solver.runtime.host import Host, Interrupt
from attn_pinn.solver.runtime.types import Array
from attn_pinn.solver.spec.cases.base import OUTFLOW, SLIP, WALL, sides, velocity
from benchmarks.training import fit, relative_error, train, trainer_for

Problem = dict[str, Any]

STEADY: Problem = {"case": "kovasznay", "reynolds": 20}
CHANNEL: Problem = {"case": "channel", "reynolds": 10, "length": 1}
UNSTEADY: Problem = {"case": "taylor_green", "duration": 0.5}
FITTED: Problem = {
    "domain": {
        "x": [0, 2],
        "y": [0, 1],
        "t": [0, 0.1],
        "obstacles": [{"name": "post", "shape": "circle", "center": [0.7, 0.45], "radius": 0.2}],
    },
    "fluid": {"kinematic_viscosity": {"guess": 0.05}},
    "boundaries": sides(velocity("y*(2-y)*t^2*100"), OUTFLOW, WALL, SLIP) | {"post": WALL},
    "initial": {"u": 0, "v": 0},
    "observations": {"dataset": "samples"},
}
ENTRANCE: Problem = {
    "domain": {"x": [0, 2], "y": [0, 1]},
    "fluid": {"kinematic_viscosity": 0.1},
    "boundaries": sides(velocity(1), OUTFLOW, WALL, WALL),
}
HEATED_PIPE: Problem = {
    "domain": {"x": [0, 2], "y": [0, 1], "t": [0, 1]},
    "axisymmetric": True,
    "fluid": {"kinematic_viscosity": 0.1},
    "boundaries": sides(velocity("1-y^2"), OUTFLOW, {"type": "axis"}, WALL),
    "initial": {"u": "1-y^2", "v": 0},
    "scalars": {"T": {"diffusivity": 0.1, "boundaries": {"left": {"value": 0}, "top": {"flux": 0.1}}}},
}
SMALL = {"layers": 2, "width": 16, "fourier_features": 4, "collocation_points": 128, "boundary_points": 64}
SMALL |= {"data_points": 64, "steps": 110}
"""More than a round, so that the points are drawn again under a graph."""
ADAM = SMALL | {"optimizer": "adam", "precision": "float64", "move_points": False}
PATCHES = {"network": "patches", "tolerance": 1e-3}


class Check(NamedTuple):
    difference: Callable[[str], float]
    """Relative, given the device."""
    limit: float


def _samples(problem: Problem) -> Observations | None:
    if "observations" not in problem:
        return None
    x, y, t = np.random.default_rng(0).random((3, 200)) * [[2], [1], [0.1]]
    return Observations(np.column_stack([x, y]), t, np.column_stack([y * (2 - y) * t * 10, 0 * x]))


def _fields(model: Model) -> Array:
    """Every transported field, at points that are the same for any model of the flow."""
    return model.network.values(
        *sample_interior(model.flow, 500, np.random.default_rng(0)), model.flow.equations.transported
    )


def _trained_on(device: str, problem: Problem, training: dict[str, Any], host: Host | None = None) -> Array:
    return _fields(fit(problem, training | {"device": device}, _samples(problem), host)[0])


def training(problem: Problem, settings: dict[str, Any], device: str) -> float:
    return relative_error(_trained_on(device, problem, settings), _trained_on("cpu", problem, settings))


def gradient(compile: bool, device: str) -> float:
    """In float32, against the CPU's in float64. A step that was not compiled or not captured is an error."""

    def gradient_on(**settings: Any) -> Array:
        settings = {"layers": 3, "width": 64, "fourier_features": 8, "move_points": False, **settings}
        settings |= {"collocation_points": 1024, "boundary_points": 256, "data_points": 128}
        trainer = trainer_for(parse_spec({"problem": FITTED, "training": settings}), _samples(FITTED))
        trainer.begin()
        step = trainer.prepare()
        if settings["compile"] and trainer.network.pointwise is EAGER:
            raise RuntimeError("the pointwise steps were not compiled")
        if isinstance(step, Replay) and not step.graphed:
            raise RuntimeError("the step was not captured as a graph")
        return trainer.loss.gradient(trainer.stepper.batches(trainer.stepper.factors))[0].cpu().numpy()

    wanted = gradient_on(device="cpu", compile=False, precision="float64")
    return relative_error(gradient_on(device=device, compile=compile), wanted)


class Suspending(Host):
    """Keeps the checkpoint in `folder`, and suspends a run once it has been asked `after` times whether to."""

    def __init__(self, folder: Path, after: float = np.inf) -> None:
        self.folder, self.after, self.asked = folder, after, 0

    def interrupt(self) -> Interrupt | None:
        self.asked += 1
        return "suspend" if self.asked > self.after else None

    def save_checkpoint(self, folder: Path) -> None:
        shutil.copytree(folder, self.folder, dirs_exist_ok=True)

    def restore_checkpoint(self, folder: Path) -> None:
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)


def resuming(problem: Problem, settings: dict[str, Any], device: str) -> float:
    """A run that is suspended half way and resumed, against an unbroken one on the same device."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        whole = _trained_on(device, problem, settings, counting := Suspending(folder))
        spec = parse_spec({"problem": problem, "training": settings | {"device": device}})
        if train(spec, _samples(problem), Suspending(folder, counting.asked // 2))[1].stop != "suspend":
            raise RuntimeError("the run was not suspended")
        return relative_error(_trained_on(device, problem, settings, Suspending(folder)), whole)


def classical(device: str) -> float:
    def wake_on(device: str) -> Array:
        resolution = Resolution.of(100, reach=7.0, refinement=0.5)
        operators, (x, y) = Operators(resolution.grid, 100, device), resolution.grid.points
        march = March(operators, np.exp(-((x - 2) ** 2) - (y - 0.5) ** 2), resolution.dt)
        march.advance(50)
        probe = Probe(operators, np.linspace(1, 4, 20), np.linspace(-1, 1, 20))
        fields = [probe(field) for field in operators.fields(march.vorticity).values()]
        return np.concatenate([*fields, operators.forces(march.vorticity).tolist()])

    return relative_error(wake_on(device), wake_on("cpu"))


# The attention's own weights are float32. SOAP's first bases, and the refinement of patches, turn on rounding:
# there two good runs differ by as much as each is in error.
CHECKS = {
    "Dense gradient, float32": Check(partial(gradient, False), 1e-4),
    "Dense gradient, float32, compiled": Check(partial(gradient, True), 1e-4),
    "Dense, Adam, attention, an axis and a scalar": Check(partial(training, HEATED_PIPE, ADAM), 1e-3),
    "Dense, Adam, corners and a stream function": Check(partial(training, ENTRANCE, ADAM), 1e-3),
    "Dense, Adam, gradnorm, observations": Check(
        partial(training, FITTED, ADAM | {"weighting": "gradnorm"}), 1e-5
    ),
    "Dense, Gauss–Newton, rba": Check(
        partial(training, STEADY, SMALL | {"optimizer": "gauss_newton", "weighting": "rba", "steps": 6}), 1e-3
    ),
    "Dense, SOAP, attention that moves the points": Check(
        partial(training, CHANNEL, SMALL | {"steps": 400, "fourier_scale": 2}), 0.05
    ),
    "Dense, resumed, attention": Check(partial(resuming, FITTED, SMALL | {"steps": 130}), 0),
    "Dense, resumed, rba": Check(partial(resuming, STEADY, SMALL | {"weighting": "rba"}), 0),
    "Patches, steady": Check(partial(training, STEADY, PATCHES), 2e-3),
    "Patches, round a body": Check(partial(training, {"case": "cylinder_channel"}, PATCHES), 2e-3),
    "Patches, a march": Check(partial(training, UNSTEADY, PATCHES), 1e-2),
    "Patches, resumed": Check(partial(resuming, UNSTEADY, PATCHES), 0),
    "The classical solver": Check(classical, 1e-9),
}
