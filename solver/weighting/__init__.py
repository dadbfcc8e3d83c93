"""Ways to weight the residuals. `Weighting` is their interface, and `attn_pinn.solver.spec.methods` lists them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from attn_pinn.solver.runtime.types import Packed
from attn_pinn.solver.spec.methods import WEIGHTINGS
from attn_pinn.solver.weighting.base import FLOOR, PLACE_FEATURES, TERMS, Weighting
from attn_pinn.solver.weighting.places import places

__all__ = ["FLOOR", "PLACE_FEATURES", "TERMS", "Weighting", "learned", "make", "pack", "places", "unpack"]


def make(name: str, keys: int = 256) -> Weighting:
    """A fresh weighting. With as many `keys` as points, attention takes its full form."""
    return WEIGHTINGS[name](keys)


def pack(weighting: Weighting) -> Packed:
    """What `unpack` builds the weighting from again."""
    name = next(name for name, kind in WEIGHTINGS.items() if type(weighting) is kind)
    arrays = {
        key: np.array(each if weighting.xp is np else each.cpu().numpy())
        for key, each in weighting.state().items()
    }
    return {"name": name, "keys": weighting.keys}, arrays


def learned(weighting: Weighting) -> Packed | None:
    """What a model keeps of it: nothing, unless weights differ from place to place."""
    return pack(weighting) if weighting.pointwise else None


def unpack(description: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Weighting:
    weighting = make(description["name"], description["keys"])
    state = weighting.state()
    if state.keys() != arrays.keys() or any(each.shape != arrays[key].shape for key, each in state.items()):
        raise ValueError(f"the stored arrays are not those of the weighting {description['name']}")
    for key, each in state.items():
        each[...] = arrays[key]
    return weighting
