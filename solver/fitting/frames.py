"""Whether time-resolved vectors can be fitted frame by frame."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial import KDTree

from attn_pinn.solver.fitting.readings import NEIGHBOURS
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.frames import Frames
from attn_pinn.solver.physics.observations import Observations
from attn_pinn.solver.runtime.types import Indices
from attn_pinn.solver.spec.boundaries import Open
from attn_pinn.solver.spec.boundaries.wall import Wall
from attn_pinn.solver.spec.problem import Forcing

FEWEST_FRAMES, FEWEST_SITES = 16, 900
"""With fewer, the equations have to fill the gaps, which the dense network does far better."""
FILLED = 0.8
"""Of the positions in all frames: the least that hold a vector."""
LONGEST_GAP = 2.5
"""In median steps: between frames, or before the first or after the last."""
_FRAMES: WeakKeyDictionary[Flow, Frames | None] = WeakKeyDictionary()


def frames_of(flow: Flow) -> Frames | None:
    """None if the vectors do not share their positions."""
    assert flow.observations
    if flow not in _FRAMES:
        _FRAMES[flow] = _arranged(flow.observations)
    return _FRAMES[flow]


def _arranged(table: Observations) -> Frames | None:
    if table.frames:
        return (
            table.frames
            if table.frames.vectors >= FILLED * len(table.frames.times) * len(table.frames.sites)
            else None
        )
    (times, frame), (x, column), (y, row) = (
        np.unique(c, return_inverse=True) for c in (table.t, *table.xy.T)
    )
    keys, site = np.unique(column * len(y) + row, return_inverse=True)
    if len(site) < FILLED * len(times) * len(keys):
        return None
    found = np.full((2, len(times), len(keys)), np.nan)
    found[:, frame, site] = table.velocity.T
    return Frames.whole(times, np.column_stack([x[keys // len(y)], y[keys % len(y)]]), *found)


def neighbours_of(frames: Frames, seen: np.ndarray) -> Indices:
    """Among the columns of its `velocities` that are `seen`: the nearest others of the same component."""
    sites = frames.sites[seen[: len(frames.sites)]]
    near = KDTree(sites).query(sites, 1 + NEIGHBOURS)[1][:, 1:]
    return np.vstack([near, near + len(sites)])


def lack(flow: Flow) -> str | None:
    """What an unsteady flow would need to be fitted frame by frame, if anything."""
    assert flow.observations
    problem, equations = flow.problem, flow.equations
    if flow.viscosity_is_unknown:
        return "a known viscosity"
    is_plain = (
        not (equations.axisymmetric or equations.depth or equations.scalars) and problem.forcing == Forcing()
    )
    if (
        not is_plain
        or problem.initial
        or not all(isinstance(c, Open | Wall) for _, c in problem.conditions())
    ):
        return "a plane flow between walls and open sides, without a start or a force"
    if not flow.observations.is_vectors_only:
        return "both components at every point, and no pressures"
    frames = frames_of(flow)
    if not frames or len(frames.times) < FEWEST_FRAMES or len(frames.sites) < FEWEST_SITES:
        return f"at least {FEWEST_FRAMES} frames of {FEWEST_SITES} vectors at the same positions"
    if np.diff(np.r_[0, frames.times, flow.duration]).max() > LONGEST_GAP * np.median(np.diff(frames.times)):
        return "frames all through domain.t"
    return None
