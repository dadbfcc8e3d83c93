"""The sizes of mesh and the time steps that follow what varies quickly but smoothly, or moves."""

from typing import NamedTuple

import numpy as np
import shapely

from attn_pinn.solver.physics.geometry import Geometry
from attn_pinn.solver.physics.inputs import TIME, Formula, Input
from attn_pinn.solver.physics.survey import TOLERANCE, Survey, slack
from attn_pinn.solver.runtime.types import Array

COARSE = 0.25
"""Any mesh sees what needs no patch under this share of the box's shorter side."""
STEPS = 10
"""Across a stretch of time that ten points follow."""
MAX_SPOTS = 20_000
"""Of one input. Sizes are doubled until so many cover it, since no mesh could hold more."""
NODES = (1 + np.polynomial.chebyshev.chebpts1(12)) / 2
TO_COEFFICIENTS = np.linalg.inv(np.polynomial.chebyshev.chebvander(2 * NODES - 1, 11)).T


class Needs(NamedTuple):
    """Boxes of an input's range, and along each coordinate the length across which ten points follow it there."""

    input: Input
    low: Array
    high: Array
    lengths: Array
    """(n, 3), and infinite where any length will do."""


def needs_of(formula: Formula, survey: Survey, pieces: list[Array]) -> Needs:
    width, wider = survey.high - survey.low, slack(formula)
    lengths = np.full(width.shape, np.inf)
    for axis in formula.axes():
        room = pieces[axis][np.searchsorted(pieces[axis][:, 0], survey.low[:, axis], side="right") - 1]
        was_cut = width[:, axis] < 0.75 * (room[:, 1] - room[:, 0])
        # Samples may all fall on one side of a switch, so there only the bounds can tell.
        bounded = was_cut & survey.switches & (survey.missed[:, axis] > 1e-8 * survey.scale)
        lengths[bounded, axis] = 2 * width[bounded, axis] / wider
        if (smooth := was_cut & ~survey.switches).any():
            middles = (survey.low + survey.high)[smooth] / 2
            allowed = TOLERANCE * survey.scale[smooth]
            lengths[smooth, axis] = _sampled(
                formula, axis, middles, width[smooth, axis] / wider, room[smooth], allowed
            )
        # A step may carry a front across half a box, and no further.
        front = width[survey.on_front, axis] * (STEPS / 2 if axis == TIME else 1)
        lengths[survey.on_front, axis] = np.minimum(lengths[survey.on_front, axis], front)
    return Needs(formula, survey.low, survey.high, lengths)


def _sampled(formula: Formula, axis: int, middles: Array, width: Array, room: Array, allowed: Array) -> Array:
    """Bounds are cautious. Within boxes that hide nothing, samples show how long a stretch ten points follow."""
    lengths, open_ = np.full(len(width), np.inf), np.arange(len(width))
    for factor in (2, 4, 8, 16):
        window = np.minimum(factor * width[open_], room[open_, 1] - room[open_, 0])
        start = np.clip(middles[open_, axis] - window / 2, room[open_, 0], room[open_, 1] - window)
        points = np.repeat(middles[open_, None], len(NODES), axis=1)
        points[..., axis] = start[:, None] + window[:, None] * NODES
        with np.errstate(all="ignore"):
            coefficients = np.abs(formula(points) @ TO_COEFFICIENTS)
        fails = ~(coefficients[:, 10:].sum(axis=1) <= allowed[open_])
        # Where it is a cubic, the box was cut only on the way to a feature somewhere else.
        plain = (factor == 2 * slack(formula)) & (coefficients[:, 4:].sum(axis=1) <= allowed[open_] / 10)
        lengths[open_[fails]] = 0.7 * window[fails]
        open_ = open_[~fails & ~plain]
    return lengths


def spots_of(needs: list[Needs], geometry: Geometry) -> Array:
    """Rows of x, y and a size."""
    spots = np.concatenate(
        [np.empty((0, 3)), *(_spots(each, COARSE * geometry.size.min()) for each in needs)]
    )
    if not len(spots):
        return spots
    from scipy.spatial import KDTree  # Slow to load, and most specs have no spots.

    spots = np.unique(spots, axis=0)
    if (dry := ~geometry.contains(spots[:, :2])).any():
        ways = shapely.shortest_line(geometry.fluid, shapely.points(spots[dry, :2]))
        spots[dry, :2] = shapely.get_coordinates(ways)[::2]
        spots = np.delete(spots, np.flatnonzero(dry)[shapely.length(ways) > spots[dry, 2] / 2], axis=0)
    needed = np.ones(len(spots), bool)
    for size in np.unique(spots[:, 2])[1:]:
        these = spots[:, 2] == size
        needed[these] = KDTree(spots[spots[:, 2] < size, :2]).query(spots[these, :2])[0] > size / 2
    return spots[needed]


def _spots(needs: Needs, coarse: float) -> Array:
    """One in each square of its own size that a box reaches into."""
    sizes = needs.lengths[:, :TIME].min(axis=1)
    if not (fine := sizes < coarse).any():
        return np.empty((0, 3))
    low, high = needs.low[fine, :TIME], needs.high[fine, :TIME]
    sizes = 2 ** np.round(np.log2(sizes[fine]))[:, None]
    while True:
        first = np.floor(low / sizes + 1e-3)
        counts = np.maximum(np.ceil(high / sizes - 1e-3) - first, 1)
        blocks = np.unique(np.column_stack([first, counts, sizes]), axis=0)
        if (total := blocks[:, 2] * blocks[:, 3]).sum() <= 4 * MAX_SPOTS:
            break
        sizes = np.maximum(sizes, 2 * sizes.min())
    index = np.arange(total.sum()) - np.repeat(total.cumsum() - total, total.astype(int))
    blocks = np.repeat(blocks, total.astype(int), axis=0)
    squares, sizes = blocks[:, :2] + np.column_stack(np.divmod(index, blocks[:, 3])), blocks[:, 4:]
    middles = np.minimum((squares + 0.5) * sizes, needs.input.high[:TIME])
    return np.column_stack([needs.input.xy(middles), sizes])


def spells_of(needs: list[Needs]) -> Array:
    """Rows of a start, an end and a step, in the user's time. Neighbours with the same step are joined."""
    rows = [
        np.column_stack([each.low[:, TIME], each.high[:, TIME], each.lengths[:, TIME] / STEPS])
        for each in needs
    ]
    found = np.concatenate([np.empty((0, 3)), *rows])
    found = found[np.isfinite(found[:, 2])]
    if not len(found):
        return found
    found[:, 2] = found[:, 2].min() * 2 ** np.floor(np.log2(found[:, 2] / found[:, 2].min()) + 1e-6)
    spells = []
    for step in np.unique(found[:, 2]):
        these = found[found[:, 2] == step]
        these = these[np.argsort(these[:, 0])]
        reached = np.maximum.accumulate(these[:, 1])
        opens = np.r_[True, these[1:, 0] > reached[:-1] + STEPS * step]
        spells.append(np.column_stack([these[opens, 0], reached[np.roll(opens, -1)], these[opens, 2]]))
    return np.concatenate(spells)
