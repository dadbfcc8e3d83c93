"""Ways to weight the residuals. `Weighting` is their interface, and `solver.methods` lists them."""

from typing import Any

import torch
from numpy.typing import NDArray

from solver.methods import WEIGHTINGS
from solver.weighting.base import FLOOR, TERMS, Weighting
from solver.weighting.places import places

__all__ = ["FLOOR", "TERMS", "Weighting", "make", "pack", "places", "unpack"]


def make(name: str, keys: int = 256) -> Weighting:
    """A fresh weighting. With as many `keys` as points, attention takes its full form."""
    return WEIGHTINGS[name](keys)


def pack(weighting: Weighting) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """A JSON description and the named arrays, from which `unpack` builds the weighting again."""
    name = next(name for name, kind in WEIGHTINGS.items() if type(weighting) is kind)
    arrays = {key: value.cpu().numpy().copy() for key, value in weighting.state_dict().items()}
    return {"name": name, "keys": weighting.keys}, arrays


def unpack(description: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Weighting:
    weighting = make(description["name"], description["keys"])
    weighting.load_state_dict({key: torch.tensor(value) for key, value in arrays.items()})
    return weighting
