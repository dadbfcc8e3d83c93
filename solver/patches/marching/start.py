"""The flow from which a march starts, on patches that are fine enough for it."""

import math
from typing import Any

import numpy as np

from attn_pinn.solver.patches.context import Context
from attn_pinn.solver.patches.fields.transfer import fitted_fields
from attn_pinn.solver.patches.loss.errors import sizes_of
from attn_pinn.solver.patches.loss.space import Space
from attn_pinn.solver.patches.marching.bdf import Stepper
from attn_pinn.solver.patches.marching.record import Pass
from attn_pinn.solver.patches.meshing.grading import Graded

AIM = 0.3
"""The share of the tolerance that the start may use up."""
GLIMPSE = 3
"""Patches of this many times a spot's size still see what is in it, and their misfit then tells how fine to go."""
NOISY = 0.8
"""If a finer mesh leaves more than this of the misfit, the start is measured, and its noise is not worth following."""


def starts_roughly(context: Context) -> bool:
    """Whether the start has a jump: to the boundaries, or across a line, as a forcing may too."""
    return context.flow.starts_impulsively or bool(context.detail.lines)


def started(context: Context, run: Pass, t: float) -> tuple[Space, Any]:
    flow, control, before = context.flow, context.control, math.inf
    deadline = control.seconds + control.seconds_left / 10
    graded = context.coarsest
    if len(spots := context.detail.start_spots):
        graded = Graded(
            graded.triangulation.refined(spots[:, [0, 1, 2, 2]] * [1, 1, 1, GLIMPSE]), graded.radii
        )

    while True:
        space = context.space(graded, run.order)
        x = space.unknowns(fitted_fields(space.mesh, space.basis, flow.equations.fields, flow.start))
        run.sizes = np.maximum(run.sizes, sizes_of(space, x)).tolist()
        given, sizes = flow.start(space.inside.xy.reshape(-1, 2)), [run.sizes[0], *run.sizes]
        squares = sum(
            np.square((space.device.get(space.values(x, c)).ravel() - given[c]) / size)
            for c, size in zip(space.transported, sizes, strict=True)
        )
        squares = (np.reshape(squares, space.area_weights.shape) * space.area_weights).sum(1)
        misfit, aim = math.sqrt(squares.sum()), AIM * run.allowed
        if misfit < aim or misfit > NOISY * before or control.seconds > deadline:
            return space, Stepper(space, context.go_on).projected(x, t)
        graded, before = context.refined(graded, squares / (aim / 2), aim / 2, run.order), misfit
