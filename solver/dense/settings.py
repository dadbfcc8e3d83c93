"""The dense network's hyperparameters, and what each recipe makes them."""

import math
from dataclasses import dataclass, fields
from typing import Any

from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.control import CAP_SECONDS
from attn_pinn.solver.spec import Training
from attn_pinn.solver.spec.methods import OPTIMIZERS
from attn_pinn.solver.spec.training import MAX_WINDOWS

PAPER_STEPS = 20_000
DECAY = 100
"""The factor by which the learning rate falls: enough for the noise of the batches to settle."""
WARM_UP_SHARE = 0.1
"""The most of a run's steps, as in the paper."""
WAVENUMBER = 4.0
"""Across the domain: less than one wave. Shorter ones make the residual rough, and slow the training."""
FITTED_WAVENUMBERS = (2.0, 10.0)
"""With observations. Noise calls for smoother features, but only a dense snapshot can supply its own detail."""
VECTORS_PER_RADIAN = 8
"""Along a side of such a snapshot, so that a wave spans too many vectors to follow their noise."""
WINDOW = 0.25
"""In L/U: a twentieth of a shedding cycle. Half as long gains nothing for the same work."""
LEAST_WINDOW_STEPS, LEAST_WINDOW_SECONDS = 400, 3.0
"""A window with fewer would hand a poor start to the next, so a small budget gets longer ones."""
FEWEST_WINDOWS = 8
"""A span that is too short for so many is fitted at once."""
COMPILE_SECONDS = 120
"""A budget below this is better spent on steps, because a first compilation takes about 15 s and saves a quarter."""
COMPILE_WORK = 2e9
"""Likewise for steps × points × neurons: with fewer, an eager run ends before a compiled one catches up."""


@dataclass(frozen=True)
class Settings:
    """The fields of `Training` that this network reads, with none left open."""

    recipe: str
    seed: int
    device: str
    weighting: str
    attention_keys: int
    move_points: bool
    optimizer: str
    time_windows: int
    layers: int
    width: int
    fourier_features: int
    fourier_scale: float
    learning_rate: float
    final_learning_rate: float
    warmup_steps: int
    collocation_points: int
    boundary_points: int
    data_points: int
    boundary_weight: float
    divergence_weight: float
    data_weight: float | None
    precision: str
    compile: bool

    @classmethod
    def of(cls, training: Training) -> "Settings":
        return cls(**{field.name: getattr(training, field.name) for field in fields(cls)})


def defaults(flow: Flow, training: Training) -> dict[str, Any]:
    """The recipe's values for this flow, suited to those that `training` gives."""
    given = training.model_dump(exclude_none=True)
    chosen: dict[str, Any] = {
        "attention_keys": 256,
        "precision": "float32",
        "fourier_scale": _wavenumber(flow),
    }
    chosen |= {"boundary_weight": 10.0, "divergence_weight": 1.0}
    chosen["time_windows"] = windows = training.time_windows or _windows(flow, training)
    chosen |= _paper() if training.recipe == "paper" else _auto(training, windows)

    known = chosen | given
    chosen["final_learning_rate"] = known["learning_rate"] / DECAY
    if steps := known.get("steps"):
        chosen["warmup_steps"] = min(chosen["warmup_steps"], int(WARM_UP_SHARE * steps / windows))
    work = known.get("steps", math.inf) * known["collocation_points"] * known["layers"] * known["width"]
    chosen.setdefault(
        "compile", work >= COMPILE_WORK and known.get("max_seconds", math.inf) >= COMPILE_SECONDS
    )
    return chosen


def _paper() -> dict[str, Any]:
    stated = {"layers": 8, "width": 128, "optimizer": "adam", "learning_rate": 1e-3}
    stated |= {"warmup_steps": 2000, "steps": PAPER_STEPS, "fourier_features": 0, "move_points": False}
    return stated | {"collocation_points": 4096, "boundary_points": 256, "data_points": 1024}


def _windows(flow: Flow, training: Training) -> int:
    if training.recipe == "paper" or flow.observations or training.optimizer == "gauss_newton":
        return 1
    by_steps, by_time = (training.steps or math.inf), (training.max_seconds or CAP_SECONDS)
    affordable = min(by_steps / LEAST_WINDOW_STEPS, by_time / LEAST_WINDOW_SECONDS, MAX_WINDOWS)
    count = int(min(flow.duration / WINDOW + 0.5, affordable))
    return count if count >= FEWEST_WINDOWS else 1


def _auto(training: Training, windows: int) -> dict[str, Any]:
    optimizer, large = training.optimizer or "soap", training.device == "cuda"
    points = 8192 if large else 768 if windows == 1 else 320
    return {
        "optimizer": optimizer,
        "move_points": training.weighting == "attention",
        "layers": 5 if large else 4,
        "width": 128 if large else 64,
        "fourier_features": 64 if large else 30,
        "learning_rate": 1e-3,
        "warmup_steps": 100,
        "collocation_points": points,
        "boundary_points": points // 4,
        "data_points": 3 * points,
        **OPTIMIZERS[optimizer].defaults,
    }


def _wavenumber(flow: Flow) -> float:
    across = WAVENUMBER
    if flow.observations:
        least, most = FITTED_WAVENUMBERS
        across = min(max(least, flow.steady * math.sqrt(len(flow.observations.t)) / VECTORS_PER_RADIAN), most)
    return across / float(flow.geometry.size.min())
