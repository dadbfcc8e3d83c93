"""Starts a steady flow from an earlier one."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from attn_pinn.solver.equations.state import FLOW
from attn_pinn.solver.patches.basis import Basis
from attn_pinn.solver.patches.context import LOWEST_ORDER, Context
from attn_pinn.solver.patches.fields.network import read_window
from attn_pinn.solver.patches.fields.transfer import fitted_fields
from attn_pinn.solver.patches.loss.errors import ErrorMeter, sizes_of
from attn_pinn.solver.patches.loss.space import Space
from attn_pinn.solver.patches.loss.weak import WeakForm
from attn_pinn.solver.physics.solved import Solved
from attn_pinn.solver.runtime.types import Array

MOST_ROUNDS = 6


class Start(NamedTuple):
    viscosity: float
    values: Callable[[Array], dict[str, Array]]
    """Whichever fields it has, at points (n, 2)."""


def start_of(context: Context, earlier: Solved | None) -> Start | None:
    """From the quadtree in a checkpoint of format 1, or else from `init_from`."""
    description, arrays = context.control.restored or ({}, {})
    if {"cells", "mix"} <= arrays.keys():
        window = read_window(context.flow, Basis.read(0, arrays), arrays)
        return Start(
            description["viscosity"],
            lambda xy: dict(zip(FLOW, window.values(xy, np.zeros(len(xy)), FLOW), strict=True)),
        )
    return Start(earlier.flow.viscosity, earlier.final_flow) if earlier else None


def adopted(context: Context, start: Start, aim: float) -> tuple[Space, Any]:
    """On patches that are fine enough for training to stay near it."""
    graded, equations, before = context.coarsest, context.flow.equations, np.inf

    for _ in range(MOST_ROUNDS):
        space = context.space(graded, LOWEST_ORDER)
        x = space.unknowns(fitted_fields(space.mesh, space.basis, equations.fields, start.values))
        errors = ErrorMeter(space)(WeakForm(space, equations).sides(x), sizes_of(space, x))
        # Where the geometry differs, the earlier flow has jumps that are not worth following.
        if errors.total < aim or errors.total > 0.7 * before or len(graded) > context.max_patches / 4:
            break
        graded, before = context.refined(graded, errors.shares(aim), aim, LOWEST_ORDER), errors.total
    return space, x
