"""The entry points of the patch network."""

from typing import Any

import numpy as np

from attn_pinn.solver import weighting
from attn_pinn.solver.patches.context import Context, order_for
from attn_pinn.solver.patches.fields.network import PatchNetwork
from attn_pinn.solver.patches.linear.device import own_threads
from attn_pinn.solver.patches.marching.passes import Passes
from attn_pinn.solver.patches.marching.step_size import may_shed
from attn_pinn.solver.patches.meshing.mesh import MeshError
from attn_pinn.solver.patches.steady.continuation import Steady
from attn_pinn.solver.patches.steady.warm import start_of
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.solved import Solved
from attn_pinn.solver.physics.trained import Trained
from attn_pinn.solver.runtime.control import Control, Halt
from attn_pinn.solver.spec import Training

MAX_PATCHES, AT_ORDER = 1200, 10
"""They take under a gigabyte. A patch's share of the factor goes with about the power MEMORY_POWER of the order."""
MEMORY_POWER = 3.5
MOST_PATCHES = 8000
PATCHES_PER_EDGE = 150
"""What a sharp corner needs at the default tolerance. Many of them get up to four times the room."""
STREET_TOLERANCE = 1e-3
"""A vortex street is dear, and at this its frequency and forces are good to about 10⁻⁴."""


def defaults(flow: Flow, training: Training) -> dict[str, Any]:
    """A budget is taken as a wish for accuracy; without one, training stops at what engineering needs."""
    is_street = not flow.steady and may_shed(flow)
    wanted, enough = (1e-8, 1e-5) if flow.steady else (1e-6, STREET_TOLERANCE if is_street else 1e-4)
    tolerance = training.tolerance or (wanted if training.max_seconds else enough)
    order = training.patch_order or order_for(flow, tolerance)
    room = min(MAX_PATCHES * ((AT_ORDER + 1) / (order + 1)) ** MEMORY_POWER, MOST_PATCHES)
    patches = int(min(np.clip(PATCHES_PER_EDGE * len(flow.geometry.edges), room, 4 * room), 2 * MOST_PATCHES))
    return {"optimizer": "gauss_newton", "tolerance": tolerance, "patch_order": order, "max_patches": patches}


def train(flow: Flow, training: Training, control: Control, start: Solved | None) -> Trained:
    with own_threads():
        context = Context(flow, training, control)
        trainer = Steady(context, start_of(context, start)) if flow.steady else Passes(context)
        try:
            trained = trainer.result(trainer.train())
        except Halt as halt:
            trained = Trained(None, halt.stop) if halt.stop == "suspend" else trainer.result(halt.stop)
        except MeshError:  # A finer mesh could not be made, but the flow on the last one stands.
            trained = trainer.result("stalled")
        except (FloatingPointError, np.linalg.LinAlgError) as error:
            trained = trainer.result("failed")
            trained.error = (
                f"Training broke down: {error}. Lower the Reynolds number, or raise training.max_patches."
            )
    if isinstance(trained.network, PatchNetwork):
        trained.network.stand_ins = context.coarsest.stand_ins()
    if trained.stop == "suspend":
        context.save()
    trained.weighting = weighting.learned(context.weighting)
    if context.weighting.balances:
        trained.notes.append(
            f"{training.weighting} acts as none here: Gauss–Newton brings each term of the loss to zero."
        )
    if start and not flow.steady:
        trained.notes.append(
            "init_from has no effect on a march. To continue from a job, give it as `initial`."
        )
    return trained
