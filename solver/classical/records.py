"""What is kept of the classical solution: the wake window, and histories of forces and of the far wake."""

import math
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from attn_pinn.solver.classical.probes import Probe, WakeProbe
from attn_pinn.solver.classical.street import DEAR_REYNOLDS, Resolution, Street, Tick
from attn_pinn.solver.datasets import Dataset
from attn_pinn.solver.datasets.dataset import FIELDS
from attn_pinn.solver.runtime.host import InputError
from attn_pinn.solver.runtime.types import Array

WINDOW = {"x": (1.0, 6.0), "y": (-2.0, 2.0), "t": (0.0, 4.0)}
NEAR_REACH, FAR_REACH = 7.0, 11.0
"""Radii that hold the window, and the line x = 10. The nearer takes a third of the time."""
FAR_REYNOLDS = 100
"""Up to it the farther reach is cheap, and the window takes it too."""
POINTS_PER_DIAMETER = (20, 64)
"""The window has about 2√Re, within these limits: enough for a vortex core, and few enough for the file's size."""
QUICK_REYNOLDS = 200
"""Above it the vortices are small enough to need twice as many frames."""
MAX_RESIDUAL = 0.02
"""A share of ∇p. Velocity and pressure are about ten times closer than the residual says."""
THINNING = 4
"""The residual is taken at every so many of the window's points, each way."""


def _ignore(fraction: float) -> None:
    pass


def wake(reynolds: float, path: Path, device: str = "cpu", tick: Tick = _ignore) -> None:
    """Save the wake window as a dataset. `tick` is told the fraction done many times a second, and may raise."""
    wake_window(reynolds, device, tick).save(path)


def wake_window(
    reynolds: float, device: str = "cpu", tick: Tick = _ignore, refinement: float = 1.0
) -> Dataset:
    """u, v, p and vorticity in WINDOW, on a grid fine enough for quintic splines."""
    fine = Resolution.of(reynolds, FAR_REACH if reynolds <= FAR_REYNOLDS else NEAR_REACH, refinement)
    dtype = torch.float32 if reynolds > DEAR_REYNOLDS else torch.float64
    street = Street(fine, WINDOW["t"][1], device, tick, dtype)
    per_diameter = int(np.clip(4 * math.ceil(math.sqrt(reynolds) / 2), *POINTS_PER_DIAMETER))
    per_interval = 2 if reynolds <= QUICK_REYNOLDS else 4
    x, y = (np.linspace(*WINDOW[name], round(np.ptp(WINDOW[name]) * per_diameter) + 1) for name in "xy")
    points = np.array(np.meshgrid(x, y))
    probe = WakeProbe(street.operators, *points)
    frames = {t: street.sample(probe) for t in street.frames(per_interval)}
    residual = street.residual(Probe(street.operators, *points[:, ::THINNING, ::THINNING].reshape(2, -1)))
    if residual > MAX_RESIDUAL:
        raise InputError(
            f"the classical solver did not resolve the wake at Reynolds number {reynolds:g}: its momentum residual "
            f"is {residual:.1%} of the pressure gradient. Use a lower one, or give a reference of your own"
        )
    axes = {"x": x[None, None, :], "y": y[None, :, None], "t": np.array(list(frames))[:, None, None]}
    fields = {name: np.stack([frame.pop(name) for frame in frames.values()]) for name in FIELDS}
    details = {
        "format": "classical solver",
        "reynolds": reynolds,
        "device": device,
        "momentum_residual": residual,
    }
    return Dataset(axes | fields, details | asdict(street.resolution.grid) | {"dt": street.resolution.dt})


def histories(
    reynolds: float,
    duration: float = 20.0,
    device: str = "cpu",
    tick: Tick = _ignore,
    refinement: float = 1.0,
) -> dict[str, Array]:
    """The drag and lift coefficients along `t`; and u, v, p and vorticity on (`t`, `y`) along the line x = 10."""
    street = Street(Resolution.of(reynolds, FAR_REACH, refinement), duration, device, tick)
    y = np.linspace(-4, 4, 161)
    probe = Probe(street.operators, np.full_like(y, 10.0), y)
    rows = []
    for t in street.frames(per_interval=2):
        drag, lift = street.operators.forces(street.march.vorticity).tolist()
        rows.append({"t": t, "drag": drag, "lift": lift, **street.sample(probe)})
    return {"y": y} | {name: np.array([row[name] for row in rows]) for name in rows[0]}
