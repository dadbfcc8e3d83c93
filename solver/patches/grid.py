"""All that a layout fixes: its points, the features at them, and the order in which to eliminate its seams."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from solver import weighting
from solver.flow import Flow
from solver.patches import points
from solver.patches.dissection import Dissection
from solver.patches.features import VALUE, Features, X, Y
from solver.patches.layout import Indices, Layout
from solver.patches.rows import Rows
from solver.patches.stencil import CHUNK, Stencil, state_of
from solver.state import Array, State


class Grid:
    def __init__(self, flow: Flow, features: Features, layout: Layout) -> None:
        self.flow, self.features, self.layout = flow, features, layout
        order = features.order
        self.interior = points.interior(layout, order + 1)
        self.borders, self.edge_blocks = points.borders(layout, flow.edges, order + 4)
        seams = points.seams(layout, order)
        self.plan = Dissection(np.stack([side.patch for side in seams], axis=1), layout.frames[0])
        self.seams = [side.take(self.plan.order) for side in seams]
        self.inside, self.on_borders, *self.on_seams = (
            Stencil(features, layout, blocks) for blocks in (self.interior, self.borders, *self.seams)
        )
        self.area = self.tensor(self.interior.weight)

    def tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, device=self.features.mix.device)

    def zeros(self) -> Tensor:
        """Output layers that give no flow."""
        return self.features.mix.new_zeros(len(self.layout), 2, self.features.count)

    @cached_property
    def xy(self) -> Array:
        return self.interior.xy.reshape(-1, 2)

    def state(self, layers: Tensor) -> State:
        return state_of(self.inside(layers))

    def velocity(self, layers: Tensor) -> Tensor:
        """(patches, 2, points)"""
        state = self.state(layers)
        return torch.stack([state.u, state.v], dim=1)

    @cached_property
    def _grams(self) -> Tensor:
        """(2, patches, features, features): the quadratic forms for the integrals of |u|² and of p² over a patch."""
        parts = []
        for start in range(0, len(self.layout), CHUNK):
            some = slice(start, start + CHUNK)
            table = self.inside.table(some)[:, [VALUE, X, Y]] * self.area[some, None, :, None].sqrt()
            value, x, y = (table.mT @ table).unbind(1)
            parts.append(torch.stack([x + y, value]))
        return torch.cat(parts, dim=1)

    def norm(self, layers: Tensor) -> float:
        """The L2 norm of the velocity."""
        return float((layers[:, :1] @ self._grams[0] * layers[:, :1]).sum().abs().sqrt())

    def largest(self, layers: Array) -> float:
        """For output layers at several times, the largest RMS of velocity or pressure that any patch has over them."""
        stacked = self.tensor(layers).permute(2, 1, 0, 3)
        return float(((stacked @ self._grams * stacked).sum(3).mean(2) / self.area.sum(1)).max().abs().sqrt())

    def levelled(self, layers: Tensor) -> Tensor:
        """With a mean pressure of zero, unless a boundary fixes its level."""
        if not self.flow.pressure_is_relative:
            return layers
        one = self.zeros()
        one[:, 1, 0] = 1
        return layers - one * (
            (self.state(layers).p * self.area).sum() / (self.state(one).p * self.area).sum()
        )

    @cached_property
    def places(self) -> Tensor:
        """The points as a weighting sees them. It learns afresh for each layout, so time does not enter."""
        return torch.from_numpy(weighting.places(self.flow, self.xy, np.zeros(len(self.xy))))

    def fit(self, state_at: Callable[[Array], State], patches: Indices | None = None) -> Tensor:
        """Output layers (k, patches, 2, features) that follow k other flows, each patch by itself."""
        blocks = self.interior.take(slice(None) if patches is None else patches)
        given = state_at(blocks.xy.reshape(-1, 2))
        targets = self.tensor(np.stack([given.u, given.v, given.p], axis=-1)).reshape(
            -1, *blocks.weight.shape, 3
        )
        weight = self.tensor(blocks.weight).sqrt()[:, None].expand(-1, 3, -1)
        stencil = Stencil(self.features, self.layout, blocks)
        right = (weight * targets.mT).flatten(2).permute(1, 2, 0)
        fits = []
        for _, jacobian in Rows((stencil,), [{"u": 1.0}, {"v": 1.0}, {"p": 1.0}], weight).jacobian(
            0, self.features.free
        ):
            mine, right = right[: len(jacobian)], right[len(jacobian) :]
            normal = jacobian.mT @ jacobian
            normal.diagonal(dim1=1, dim2=2).mul_(1 + 1e-12)
            lower = torch.linalg.cholesky(normal)
            fitted = torch.cholesky_solve(jacobian.mT @ mine, lower)
            fits.append(fitted + torch.cholesky_solve(jacobian.mT @ (mine - jacobian @ fitted), lower))
        return self.features.layers(torch.cat(fits).permute(2, 0, 1))
