"""The stretch of time on which the network is being trained."""

from dataclasses import dataclass

import numpy as np

from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.types import Array, Network


@dataclass
class Span:
    """The whole flow, or one window of it. The network counts time from `start`."""

    flow: Flow
    length: float
    start: float = 0.0
    before: Network | None = None
    """That of the window before."""

    def times(self, count: int, rng: np.random.Generator) -> Array:
        return self.start + rng.random(count) * self.length

    def local(self, table: Array) -> Array:
        """A term's table, with the network's times in place of the flow's."""
        table[2] -= self.start
        return table

    def first_values(self, xy: Array, names: tuple[str, ...]) -> Array:
        """(n, names) at `start`."""
        if self.before:
            return self.before.values(xy, np.full(len(xy), self.length), names).T
        given = self.flow.start(xy)
        return np.column_stack([given[name] for name in names])
