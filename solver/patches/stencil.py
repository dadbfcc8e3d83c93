"""The linear map from the patches' output layers to the derivatives of ψ and p at blocks of points."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from solver.patches.features import CHANNELS, VALUE, X_LAPLACIAN, XX, XY, Y_LAPLACIAN, YY, Features, X, Y
from solver.patches.layout import Layout
from solver.patches.points import Blocks
from solver.state import State

STREAM, PRESSURE = 0, 1
SOURCES = {
    "u": (STREAM, Y, 1),
    "v": (STREAM, X, -1),
    "p": (PRESSURE, VALUE, 1),
    "u_x": (STREAM, XY, 1),
    "u_y": (STREAM, YY, 1),
    "v_x": (STREAM, XX, -1),
    "v_y": (STREAM, XY, -1),
    "p_x": (PRESSURE, X, 1),
    "p_y": (PRESSURE, Y, 1),
    "u_laplacian": (STREAM, Y_LAPLACIAN, 1),
    "v_laplacian": (STREAM, X_LAPLACIAN, -1),
}
"""Each quantity as an output, a channel of it and a sign. The velocity is the curl of ψ, so it has no divergence."""

SHARED_BY = 6
CHUNK = 16


def state_of(jets: Any, u_t: Any = 0.0, v_t: Any = 0.0) -> State:
    """From jets (..., 2 outputs, 8 channels, points)."""
    named = {name: sign * jets[..., output, channel, :] for name, (output, channel, sign) in SOURCES.items()}
    return State(**named, u_t=u_t, v_t=v_t)


class Stencil:
    """Most blocks lie alike in patches of one size. They share a table of features, and one matrix product."""

    def __init__(self, features: Features, layout: Layout, blocks: Blocks) -> None:
        centre, half = (part[blocks.patch] for part in layout.frames)
        local = (blocks.xy - centre[:, None]) / half[:, None]
        key = np.round(np.hstack([local[:, [0, -1]].reshape(-1, 4), np.log(half)]), 7) + 0.0
        alone = (layout.touches[layout.cell] | layout.is_cut)[blocks.patch] * np.arange(1, len(key) + 1)
        _, kind, repeats = np.unique(
            np.column_stack([key, alone]), axis=0, return_inverse=True, return_counts=True
        )
        [singles] = np.nonzero(repeats[kind] < SHARED_BY)
        groups = [np.flatnonzero(kind == each) for each in np.flatnonzero(repeats >= SHARED_BY)]
        examples = [*singles, *(group[0] for group in groups)]
        row = np.empty(len(key), np.int64)
        for index, members in enumerate([*singles, *groups]):
            row[members] = index

        def tensor(array: Any) -> Tensor:
            return torch.as_tensor(array, device=features.mix.device)

        self.patch, self._row = tensor(blocks.patch), tensor(row)
        self._order = tensor(np.concatenate([singles, *groups]))
        self._position = self._order.argsort()
        self._sizes = [len(singles), *map(len, groups)]
        self._table = features.mix.new_empty(len(examples), len(CHANNELS), local.shape[1], features.count)
        for start in range(0, len(examples), CHUNK):
            some = examples[start : start + CHUNK]
            self._table[start : start + CHUNK] = features.at(tensor(local[some]), tensor(half[some]))

    def table(self, blocks: slice) -> Tensor:
        """(blocks, 8, points, features)"""
        return self._table[self._row[blocks]]

    def __call__(self, layers: Tensor) -> Tensor:
        """Jets (blocks, 2, 8, points) from output layers (patches, 2, features)."""
        singles, *groups = layers[self.patch[self._order]].split(self._sizes)
        own, shared = self._table.flatten(1, 2).tensor_split([len(singles)])
        jets = torch.cat([(own @ singles.mT).mT, *map(torch.matmul, groups, shared.mT)])
        return jets.index_select(0, self._position).unflatten(2, self._table.shape[1:3])

    def add_transposed(self, jets: Tensor, into: Tensor) -> None:
        singles, *groups = jets.flatten(2).index_select(0, self._order).split(self._sizes)
        own, shared = self._table.flatten(1, 2).tensor_split([len(singles)])
        layers = torch.cat([singles @ own, *map(torch.matmul, groups, shared)])
        into.index_put_((self.patch[self._order],), layers, accumulate=True)
