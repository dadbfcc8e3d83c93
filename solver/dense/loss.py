"""The weighted sum of squared residuals, with its gradient and its Jacobian, taken block by block."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from attn_pinn.solver.dense.network import DenseNetwork, Passes
from attn_pinn.solver.dense.terms import Term
from attn_pinn.solver.runtime.products import product


class Batch(NamedTuple):
    term: Term
    table: Tensor
    weights: Tensor
    """(components, points). The loss is the sum of these times the squared residuals."""


class Loss:
    """`heed` is called between blocks, and may raise to give up a long step."""

    def __init__(self, network: DenseNetwork, heed: Callable[[], None] = lambda: None) -> None:
        self.network, self.heed = network, heed
        self._total = torch.zeros_like(network.theta)
        self._sums = network.by_layer(self._total)

    def _blocks(
        self, passes: Passes, term: Term, table: Tensor
    ) -> Iterator[tuple[slice, Tensor, list[Tensor]]]:
        for block in self.network.blocks(table.shape[1], term.derivatives):
            self.heed()
            yield block, table[:, block], passes.forward(table[:3, block], term.derivatives)

    def residual(self, term: Term, table: Tensor) -> Tensor:
        """Unweighted, (components, points)."""
        blocks, viscosity = self._blocks(self.network.passes(), term, table), self.network.viscosity
        return torch.cat([term.residual(outputs[-1], rows, viscosity) for _, rows, outputs in blocks], dim=1)

    def gradient(self, batches: Sequence[Batch]) -> tuple[Tensor, list[Tensor]]:
        """The gradient by `theta`, and each batch's unweighted residual."""
        passes, viscosity = self.network.passes(), self.network.viscosity
        total, sums = self._total.zero_(), self._sums
        residuals = [torch.empty_like(batch.weights) for batch in batches]
        for (term, table, weights), residual in zip(batches, residuals, strict=True):
            for block, rows, outputs in self._blocks(passes, term, table):
                found, pull_back = term.linearised(outputs[-1], rows, viscosity)
                residual[:, block] = found
                by_out, by_viscosity = pull_back(weights[:, block] * found)
                if by_viscosity is not None:
                    total[-1].add_(by_viscosity.sum())
                for layer, by_z, below in passes.backward(rows[:3], outputs, by_out):
                    sums[layer][0].add_(product(by_z.flatten(1), below.flatten(1).T))
                    sums[layer][1].add_(by_z[:, 0].sum(1))
                outputs.clear()
        return 2 * total, residuals

    def jacobian(self, batch: Batch, neurons: int | None = None) -> Iterator[tuple[Tensor, Tensor]]:
        """Rows of the Jacobian of the residuals times the roots of their weights, and those products.

        They come in the order of `stacked`. A layer's part of a row is a sum over the channels of outer products.
        With `neurons`, there are columns only for the weights of that many neurons in each layer.
        """
        term, table, weights = batch
        passes, viscosity = self.network.passes(), self.network.viscosity
        for component, root in enumerate(weights.sqrt()):
            for block, rows, outputs in self._blocks(passes, term, table):
                unit = torch.zeros_like(weights[:, block])
                unit[component] = root[block]
                found, pull_back = term.linearised(outputs[-1], rows, viscosity)
                by_out, by_viscosity = pull_back(unit)
                parts = [(torch.zeros_like(unit[0]) if by_viscosity is None else by_viscosity)[:, None]]
                for _, by_z, below in passes.backward(rows[:3], outputs, by_out):
                    # The copies of a point count as further channels.
                    left, right = (
                        each.reshape(len(each), -1, rows.shape[1]) for each in (by_z[:neurons], below)
                    )
                    padded = torch.nn.functional.pad(right.permute(2, 1, 0), (0, 1))
                    padded[:, : self.network.copies, -1] = 1
                    parts.append((left.permute(2, 0, 1).contiguous() @ padded).flatten(1))
                yield torch.cat(parts[::-1], dim=1), root[block] * found[component]


def stacked(batches: Sequence[Batch], residuals: Sequence[Tensor]) -> Tensor:
    """All residuals times the roots of their weights, as one vector."""
    return torch.cat([(b.weights.sqrt() * r).flatten() for b, r in zip(batches, residuals, strict=True)])
