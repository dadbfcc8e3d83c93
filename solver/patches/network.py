"""The trained patch network: a series of windows, each with its own layout."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from solver import tensors, weighting
from solver.flow import Flow
from solver.patches.features import Features
from solver.patches.window import Window
from solver.state import Array, State
from solver.weighting import Weighting


class PatchNetwork:
    """Window k lasts until `ends[k]`. Windows are read one at a time, so memory does not grow with the span."""

    def __init__(
        self, features: Features, ends: list[float], read: Callable[[int], Window], weighting: Weighting
    ) -> None:
        self.features = features.to("cpu")
        self.ends = ends
        self.weighting: Weighting | None = weighting
        self._window = lru_cache(maxsize=2)(read)

    def state(self, xy: Array, t: Array) -> State:
        result = np.empty((len(State._fields), *np.broadcast_shapes(t.shape, (len(xy),))))
        which = np.searchsorted(self.ends[:-1], t.ravel())
        for index in np.unique(which) if result.size else ():
            mine = which == index
            points = xy[mine] if t.ndim == 1 else xy
            result[:, mine] = self._window(int(index)).state(self.features, points, t[mine])
        return State(*result)

    def pack(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        assert self.weighting
        weights, learned = weighting.pack(self.weighting)
        arrays = {"hidden": self.features.weights.numpy(), "mix": self.features.mix.numpy()}
        arrays |= tensors.under("weighting/", learned)
        for index in range(len(self.ends)):
            arrays |= tensors.under(f"{index}/", self._window(index).arrays())
        return {
            "kind": "patches",
            "order": self.features.order,
            "ends": self.ends,
            "weighting": weights,
        }, arrays


def unpack(description: dict[str, Any], arrays: Mapping[str, NDArray[Any]], flow: Flow) -> PatchNetwork:
    features = Features(description["order"], torch.tensor(arrays["hidden"]), torch.tensor(arrays["mix"]))
    learned = weighting.unpack(description["weighting"], tensors.within("weighting/", arrays))
    return PatchNetwork(features, description["ends"], lambda k: Window.read(flow, arrays, f"{k}/"), learned)
