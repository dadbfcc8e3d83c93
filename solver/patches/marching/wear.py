"""How a mesh has stood up to the steps of a window, and the mesh that is to follow it."""

import numpy as np

from attn_pinn.solver.patches.context import Context
from attn_pinn.solver.patches.loss.errors import Errors
from attn_pinn.solver.patches.marching.record import Pass
from attn_pinn.solver.patches.meshing.grading import Graded

IDLE, URGENT, REJECTED = 0.2, 2.0, 6.0
"""At these multiples of the error that it may have, a mesh is coarsened, ends its window, and has its step redone."""
AIM = 0.6
"""The share of that error for which a new mesh is made, so that it lasts."""
OUTGROWN = 1.6
"""A mesh that has grown by this much is made afresh, to be rid of patches that the flow has left."""
FEW_PATCHES, WORTH_COARSENING = 50, 0.8
"""A change of mesh costs more than it saves on so few patches, or if it keeps more than this share of them."""


class Wear:
    def __init__(self, graded: Graded) -> None:
        self._graded = graded
        self.peak = np.zeros(len(graded))
        """The largest share of the error that each patch has had, over what all may have."""
        self.worst = 0.0
        """The largest error, over what the mesh may have."""

    def note(self, errors: Errors, tolerance: float) -> None:
        np.maximum(self.peak, errors.shares(AIM * tolerance) / tolerance, out=self.peak)
        self.worst = max(self.worst, errors.total / tolerance)

    def next_mesh(self, context: Context, run: Pass, is_whole: bool) -> Graded | None:
        """None if this one stays. `is_whole` says that the window had all its steps."""
        graded = self._graded
        is_idle = self.worst < IDLE and is_whole and len(graded) > FEW_PATCHES
        if self.worst <= 1 and not is_idle:
            return None
        afresh = is_idle or (len(graded) > OUTGROWN * run.rebuilt and is_whole)
        # The patches do not all have their peak at once.
        aim = AIM * max(self.peak.sum() / max(self.worst**2 / AIM, self.worst), 1.0)
        changed = context.refined(graded, self.peak, aim, run.order, afresh)
        if afresh:
            run.rebuilt = len(changed)
        if is_idle and len(changed) > WORTH_COARSENING * len(graded):
            return None
        run.is_full = changed is graded
        if run.is_full:
            run.allowed *= self.worst
            return None
        return changed
