"""The figures that only a GPU can give. Each yields rows of a name and a value. `benchmarks.gpu` runs them."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch

from attn_pinn.solver.classical import wake_window
from attn_pinn.solver.intake.wellposed import parse_spec
from attn_pinn.solver.physics.sampling import sample_interior
from attn_pinn.solver.results.model import Model
from benchmarks import dense_step
from benchmarks.training import relative_error, train, velocity

Rows = Iterator[tuple[str, str]]

HOST_THREADS = 2
"""Of the CPU runs beside a GPU's, as for every CPU figure in the docs."""


def dense_steps(device: str) -> Rows:
    points = dense_step.POINTS[device]
    makers: dict[str, Callable[[str, int], dense_step.Step]] = {
        "attn-pinn": partial(dense_step.ours, compile=True),
        "attn-pinn, not compiled": partial(dense_step.ours, compile=False),
        "deepxde": dense_step.deepxde,
        "jax": dense_step.jax,
    }
    times: list[float] = []
    for name, make in makers.items():
        if name in ("deepxde", "jax") and not find_spec(name):
            yield name, "not installed"
        else:
            times.append(dense_step.measure(make, device, points)[0])
            yield f"{name}, {points:,} points", f"{times[-1]:.3g} ms, {times[-1] / times[0]:.2f}× the first"


def _timed(
    problem: dict[str, Any], training: dict[str, Any], device: str, **inputs: Any
) -> tuple[Model, str]:
    torch.set_num_threads(HOST_THREADS)
    if device == "cuda":
        torch.cuda.reset_peak_memory_stats()
    spec = parse_spec({"problem": problem, "training": training | {"device": device}})
    flow, trained, control = train(spec, clock="wall", **inputs)
    assert trained.network, trained.error
    figures = [f"{control.seconds:.3g} s", f"{control.step} steps", f"stop `{trained.stop}`"]
    end = flow.duration if trained.t_reached is None else trained.t_reached
    if not flow.steady:
        figures.append(f"{end / flow.duration:.0%} of the time span")
    if device == "cuda":
        figures.append(f"{torch.cuda.max_memory_allocated() / 1e6:.0f} MB")
    return Model(spec, flow, trained.network, end), ", ".join(figures)


def patches(device: str, seconds: float = 10) -> Rows:
    flows = {
        "DFG 2D-1": ({"case": "cylinder_channel"}, 1e-5),
        "DFG 2D-2, the first second": ({"case": "cylinder_channel", "reynolds": 100, "duration": 1}, 1e-3),
    }
    _timed({"case": "kovasznay"}, {"steps": 2}, device)  # The libraries' first use is no part of a figure.
    for name, (problem, tolerance) in flows.items():
        for where in dict.fromkeys([device, "cpu"]):
            yield (
                f"{name}, {where}",
                _timed(problem, {"tolerance": tolerance, "max_seconds": seconds}, where)[1],
            )


def wake(device: str, seconds: float = 20) -> Rows:
    """The paper's flow on a GPU. A CPU would take too long over its reference, and takes Re 100."""
    reynolds, started = 3900 if device == "cuda" else 100, time.perf_counter()
    reference = wake_window(reynolds, device)
    residual = reference.summary["momentum_residual"]
    yield f"Reference at Re {reynolds}", f"{time.perf_counter() - started:.3g} s, residual {residual:.1e}"
    problem = {"case": "cylinder_wake", "reynolds": reynolds}
    for network, where in dict.fromkeys([("patches", device), ("patches", "cpu"), ("dense", device)]):
        training = {"network": network, "max_seconds": seconds}
        model, figures = _timed(problem, training, where, load=lambda _: reference.interpolate)
        xy, t = sample_interior(model.flow, 5000, np.random.default_rng(0))
        points = (
            *model.flow.geometry.to_user(xy).T,
            model.units.user_time(t * model.end / model.flow.duration),
        )
        error = relative_error(velocity(model.evaluate(*points)), velocity(reference.interpolate(*points)))
        yield f"{network}, {where}", f"{figures}, velocity error {error:.1e}"


FIGURES: dict[str, Callable[[str], Rows]] = {"Dense step": dense_steps, "Patches": patches, "Wake": wake}
