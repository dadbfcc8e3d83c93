"""Output layers at a series of times on one layout, and the flow between those times."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from solver.flow import Flow
from solver.patches.features import Features
from solver.patches.layout import Layout
from solver.patches.stencil import state_of
from solver.state import Array, State

NODES = 6
"""The times through which the output layers are interpolated."""
BATCH = 1024


def lagrange(nodes: Array, t: Array) -> tuple[Array, Array]:
    """The weights (..., k) on values at `nodes` (..., k) that give a polynomial's value and slope at `t` (...)."""
    span = np.maximum(np.ptp(nodes, axis=-1, keepdims=True), 1e-300)
    powers = ((nodes - np.asarray(t)[..., None]) / span)[..., None] ** np.arange(nodes.shape[-1])
    weights = np.linalg.inv(powers)
    return weights[..., 0, :], weights[..., 1, :] / span if nodes.shape[-1] > 1 else 0 * nodes


def interpolation(times: Array, t: Array) -> Array:
    """(2, len(t), len(times)): the weights for the value and the slope at each `t`, from the nearest times."""
    count = min(NODES, len(times))
    first = np.clip(np.searchsorted(times, t) - NODES // 2, 0, len(times) - count)
    near = first[:, None] + np.arange(count)
    weights = np.zeros((2, len(t), len(times)))
    weights[:, np.arange(len(t))[:, None], near] = lagrange(times[near], t)
    return weights


@dataclass(frozen=True)
class Window:
    layout: Layout
    times: Array
    layers: NDArray[Any]
    """(times, patches, 2, features)"""

    def state(self, features: Features, xy: Array, t: Array) -> State:
        scattered = t.ndim == 1
        shares = interpolation(self.times, t.ravel())
        used = shares.any((0, 1))
        weights, stored = torch.from_numpy(shares[..., used]), self.layers[used]
        patch = self.layout.locate(xy)
        order = np.argsort(patch, kind="stable")
        cuts = np.union1d(np.flatnonzero(np.diff(patch[order])) + 1, np.arange(BATCH, len(xy), BATCH))
        centre, half = self.layout.frames
        result = np.empty((len(State._fields), *np.broadcast_shapes(t.shape, (len(xy),))))
        start = 0
        for mine in np.split(order, cuts):
            k = patch[mine[0]]
            local, size = (
                torch.from_numpy((xy[mine] - centre[k]) / half[k])[None],
                torch.from_numpy(half[k])[None],
            )
            layers = torch.from_numpy(stored[:, k].astype(np.float64))
            if scattered:
                table = features.at(local, size)[0]
                value, slope = torch.einsum("dnt,tom,cnm->docn", weights[:, mine], layers, table)
            else:
                outputs = torch.einsum("dkt,tom->mdko", weights, layers).flatten(1)
                few = outputs.shape[1] < features.count
                jets = features.at(local, size, outputs)[0] if few else features.at(local, size)[0] @ outputs
                value, slope = jets.unflatten(2, (2, -1, 2)).permute(2, 3, 4, 0, 1)
            rates = state_of(slope.numpy())
            result[..., start : start + len(mine)] = state_of(value.numpy(), rates.u, rates.v)
            start += len(mine)
        return State(*result.take(np.argsort(order), axis=-1))

    def thinned(self, tolerance: float, size: Callable[[Array], float]) -> Self:
        """With the fewest times that give all back to within `tolerance`, as `size` measures it.

        The ends stay as they are, and the rest are fitted, which also evens out what the linear solves left over.
        """
        flat = self.layers.reshape(len(self.times), -1)
        kept = np.float32 if tolerance > 1e-6 else np.float64
        for count in range(NODES + 1, len(self.times) * 2 // 3, 3):
            # The ends have neighbours on one side only, so more times lie near them.
            share = np.linspace(-1, 1, count)
            share = (share + np.sin(share * np.pi / 2) + 2) / 4
            keep = np.unique(np.round(share * (len(self.times) - 1)).astype(int))
            weights, nodes = interpolation(self.times[keep], self.times)[0], flat[keep]
            nodes[1:-1] += np.linalg.pinv(weights[:, 1:-1]) @ (flat - weights @ nodes)
            if size((weights @ nodes - flat).reshape(self.layers.shape)) < tolerance:
                return type(self)(
                    self.layout, self.times[keep], nodes.reshape(-1, *self.layers.shape[1:]).astype(kept)
                )
        return type(self)(self.layout, self.times, self.layers.astype(kept))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"cells": self.layout.cells, "times": self.times, "layers": self.layers}

    @classmethod
    def read(cls, flow: Flow, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> Self:
        layout = Layout(flow.geometry, map(tuple, arrays[prefix + "cells"].tolist()))
        return cls(layout, arrays[prefix + "times"], arrays[prefix + "layers"])


def bridge_pressure(times: list[float], layers: list[Tensor], first: int, end: int) -> None:
    """Interpolate the pressure of these steps from the ones round them.

    On a new layout the velocity shifts a little in a few steps, and the pressure that shifts it is not the flow's.
    """
    if first < 4:  # Just after a start, the pressure is too steep to interpolate.
        return
    later = range(end, min(end + 2, len(times)))
    around = [*range(max(first - 2, 0), first), *later]
    pressures = torch.stack([layers[k][:, 1] for k in around])
    for k in range(first, min(end, len(times))):
        weights = lagrange(np.array(times)[around], np.array(times[k]))[0]
        layers[k][:, 1] = torch.tensordot(pressures.new_tensor(weights), pressures, 1)
