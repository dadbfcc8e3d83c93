"""A flow that dense networks of one build hold in turn, each for an equal window of time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray

from attn_pinn.solver.dense import network as dense
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.types import Array, Packed


@dataclass
class Windows:
    levels_pressure: ClassVar[bool] = True

    build: dense.DenseNetwork
    length: float
    thetas: NDArray[Any]
    """(windows, unknowns)"""
    levels: Array
    """(windows, k): what is taken off the pressure at even times through each window."""

    def network(self, index: int) -> dense.DenseNetwork:
        return self.build.with_theta(torch.tensor(self.thetas[index]))

    def values(self, xy: Array, t: Array, names: Sequence[str]) -> Array:
        t = t if np.ndim(t) == 2 else np.broadcast_to(t, len(xy))
        found = np.empty((len(names), *np.broadcast_shapes(t.shape, (len(xy),))))
        window = np.clip(np.ceil(t.ravel() / self.length) - 1, 0, len(self.thetas) - 1).astype(int)
        for index in np.unique(window):
            mine = window == index
            local = t[mine] - index * self.length
            found[:, mine] = self.network(index).values(xy if t.ndim == 2 else xy[mine], local, names)
            if "p" in names:
                knots = np.linspace(0, self.length, self.levels.shape[1])
                found[list(names).index("p"), mine] -= np.interp(local, knots, self.levels[index])
        return found

    def pack(self) -> Packed:
        description, arrays = self.build.pack()
        description |= {"kind": "dense_windows", "length": self.length}
        return description, arrays | {"thetas": self.thetas, "levels": self.levels}


def unpack(
    description: dict[str, Any], arrays: Mapping[str, NDArray[Any]], flow: Flow | None = None
) -> Windows:
    return Windows(
        dense.unpack(description, arrays), description["length"], arrays["thetas"], arrays["levels"]
    )
