"""What the steady trainer and the march share: the settings, the clock, the weighting and the checkpoint."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attn_pinn.solver import weighting
from attn_pinn.solver.patches.basis import Basis
from attn_pinn.solver.patches.fields.network import PatchNetwork
from attn_pinn.solver.patches.fields.transfer import carried
from attn_pinn.solver.patches.fields.triangles import TrianglePatches
from attn_pinn.solver.patches.fields.window import Window
from attn_pinn.solver.patches.loss.space import Space
from attn_pinn.solver.patches.meshing.grading import Graded
from attn_pinn.solver.patches.meshing.outline import Outline
from attn_pinn.solver.patches.meshing.refinement import coarsest, refined
from attn_pinn.solver.physics.detail import detail_of
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime import tensors
from attn_pinn.solver.runtime.control import Control, Halt
from attn_pinn.solver.runtime.types import Array
from attn_pinn.solver.spec import Training

LOWEST_ORDER = 3
HIGHEST_ORDER = 10
FIRST_ORDER = {True: 1.6, False: 3.8}
"""Where the order starts from, for a steady flow and for a march."""
LEEWAY = 3
"""A check is itself an estimate, so only an error of this multiple of the tolerance calls for another mesh or pass."""
ATTENTION_SHARE = 0.25
"""The power of a patch's weight by which its error is multiplied in a march. A steady flow's mesh is planned to meet
the tolerance in one round, and any weight makes that miss more often."""


def order_for(flow: Flow, tolerance: float) -> int:
    """Each further digit is cheapest at one more degree. A march factors seldom, which favours a higher one."""
    first = FIRST_ORDER[flow.steady]
    return int(np.clip(round(first - math.log10(tolerance)), LOWEST_ORDER + 1, HIGHEST_ORDER))


def window_of(space: Space, times: list[float], states: list[Any]) -> Window:
    patches = TrianglePatches(space.mesh, space.basis, space.flow.equations.fields)
    return Window(patches, np.array(times), np.stack([space.coefficients(x) for x in states]))


def still_network(space: Space, x: Any) -> PatchNetwork:
    return PatchNetwork.still(window_of(space, [0.0], [x]))


def moved(space: Space, times: list[float], states: list[Any], to: Space) -> list[Any]:
    return [to.unknowns(each) for each in carried(window_of(space, times, states), to.mesh, to.basis)]


class Context:
    def __init__(self, flow: Flow, training: Training, control: Control) -> None:
        assert training.patch_order and training.tolerance and training.max_patches
        self.flow, self.control, self._training = flow, control, training
        self.heed_host = control.heed_host
        self.tolerance, self.max_patches = training.tolerance, training.max_patches
        self._order = training.patch_order
        self.detail = detail_of(flow)
        self.outline = Outline(flow, self.detail)
        self.coarsest = coarsest(self.outline)
        self.weighting = weighting.make(training.weighting, training.attention_keys or 256)
        self._bases: dict[int, Basis] = {}
        self._snapshot: tuple[int, dict[str, Any], dict[str, NDArray[Any]]] | None = None

    def order(self, tolerance: float) -> int:
        """`patch_order` at the run's own tolerance, less at a looser one, and more at a tighter."""
        more = order_for(self.flow, tolerance) - order_for(self.flow, self.tolerance)
        return max(self._order + more, LOWEST_ORDER)

    def space(self, graded: Graded, order: int) -> Space:
        if order not in self._bases:
            self._bases[order] = Basis.draw(order, self._training.seed)
        return Space(graded, self._bases[order], self._training.device)

    def learn(self, graded: Graded, shares: Array) -> Array:
        """Show the weighting the patches' errors, and give the weight that it then puts on each."""
        if not self.weighting.pointwise:
            return np.ones(len(shares))
        centres = graded.mesh.corners.mean(1)
        places = weighting.places(self.flow, centres, np.zeros(len(centres)))
        self.weighting.learn(places, np.sqrt(shares / max(shares.max(), 1e-300))[:, None])
        return self.weighting(places)

    def _weighted(self, graded: Graded, shares: Array) -> Array:
        weighted = shares * self.learn(graded, shares) ** ATTENTION_SHARE
        return weighted * (shares.sum() / max(weighted.sum(), 1e-300))

    def refined(
        self,
        graded: Graded,
        shares: Array,
        aim: float,
        order: int,
        afresh: bool = False,
        fans: Array | None = None,
    ) -> Graded:
        """Within `max_patches`, if need be for a higher aim. It is `graded` itself if no finer one fits."""
        weighted = shares if self.flow.steady else self._weighted(graded, shares)
        while True:
            finer = refined(graded, weighted, aim, order, afresh, fans)
            if len(finer) <= max(self.max_patches, len(graded)):
                return finer if afresh or len(finer) > len(graded) else graded
            if aim > shares.sum():
                return graded
            aim *= max((len(finer) / self.max_patches) ** (order / 2), 2)

    def go_on(self, next_step_seconds: float = 0.0) -> None:
        """Raises Halt, unless the run is to go on. The budget allows one step, so that there is a model."""
        stop = self.control.stop(next_step_seconds)
        if stop and (self.control.step or stop != "time"):
            raise Halt(stop)

    def mark(self, description: dict[str, Any], space: Space, states: list[Any]) -> None:
        """Note a state from which the run would go on exactly as it does now, and save it if that is due."""
        if self.control.host.checkpoint_seconds is None:
            return
        described, learned = weighting.pack(self.weighting)
        arrays = space.graded.arrays() | space.basis.arrays() | tensors.under("weighting/", learned)
        arrays["states"] = np.stack([space.device.get(x) for x in states])
        description = {**description, "order": space.basis.order, "weighting": described}
        self._snapshot = self.control.step, description, arrays
        if self.control.checkpoint_due:
            self.save()

    def unmark(self) -> None:
        self._snapshot = None

    def save(self) -> None:
        if self._snapshot:
            step, description, arrays = self._snapshot
            self.control.rewind(step)
            self.control.save(description, arrays)

    def restore(self) -> tuple[dict[str, Any], Space, list[Any]] | None:
        """What was last marked. A checkpoint of format 1 has no triangles, and is left to the trainer."""
        if not self.control.restored or "states" not in self.control.restored[1]:
            return None
        description, arrays = self.control.restored
        self.weighting = weighting.unpack(description.pop("weighting"), tensors.within("weighting/", arrays))
        order = description.pop("order")
        self._bases[order] = Basis.read(order, arrays)  # Another machine may draw features of other signs.
        space = self.space(Graded.read(self.outline, arrays), order)
        return description, space, [space.device.put(x) for x in arrays["states"]]
