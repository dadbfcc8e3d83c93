"""Points kept on the training device, from which each step draws its own without help from the host."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from attn_pinn.solver.dense.aids import Aids
from attn_pinn.solver.dense.loss import Batch
from attn_pinn.solver.dense.placing import Placer
from attn_pinn.solver.dense.settings import Settings
from attn_pinn.solver.dense.span import Span
from attn_pinn.solver.dense.terms import BOUNDARY, Conditions, Interior, Term, Values
from attn_pinn.solver.equations.state import VELOCITY
from attn_pinn.solver.physics.sampling import sample_boundary
from attn_pinn.solver.runtime.types import Array

BATCHES = 32
"""A pool holds this many steps' points, so that the network cannot fit them one by one."""
MAX_POINTS = 1 << 18
"""Of a pool. More would take longer to make on the host than a GPU takes to train on them."""
MAX_DRAWS = 1 << 21
"""Of a round. They are in every checkpoint, so a round with more takes the same ones again."""
IMPULSIVE_SHARE = 0.05
"""A start that contradicts the boundaries gives way to them and to the divergence, which projects it."""
WINDOW_START_POINTS = 2
"""Times `boundary_points`. They alone carry the flow from one window to the next."""
WINDOW_STREAM_SHARE = 20.0
"""Of the boundary's weight. With less, the flow would rather keep to its start than follow the inflow."""

Maker = Callable[[int, np.random.Generator], Array]


class Pool(nn.Module):
    """`order` lists the columns of `table` that the steps of this round take, `size` at a time, and `worth`
    says how much each then counts."""

    order: Tensor
    worth: Tensor
    share: Tensor
    """Of the weight that its term has in the loss."""

    def __init__(
        self, term: Term, make: Maker, size: int, steps: int, like: Tensor, is_start: bool = False
    ) -> None:
        super().__init__()
        self.term, self.make, self.size, self.is_start = term, make, size, is_start
        self.register_buffer("share", like.new_ones(()), persistent=False)
        self.table = like.new_empty(0)
        self.parts = torch.tensor(term.parts, device=like.device)
        self.chance: Array | None = None
        """How often each column is drawn, if not all equally."""
        rows = max(1, min(steps, MAX_DRAWS // size))
        self.register_buffer("order", torch.zeros(rows, size, dtype=torch.int64, device=like.device))
        self.register_buffer("worth", like.new_ones(rows, size))

    def fill(self, rng: np.random.Generator) -> None:
        """Take fresh points, into the same memory, which a CUDA graph has the address of."""
        table = torch.from_numpy(self.make(max(self.size, min(BATCHES * self.size, MAX_POINTS)), rng))
        self.table.resize_(table.shape).copy_(table)

    def shuffle(self, rng: np.random.Generator, attention: Array | None = None) -> None:
        """Draw the next round's points by systematic sampling: each as nearly by its chance as can be.

        With `attention`, points gather where it is high, and each counts for that much less. The loss is the same
        on average, and its gradient is less noisy.
        """
        chance = self.chance if attention is None else attention
        total = (np.ones(self.table.shape[1]) if chance is None else chance).cumsum()
        marks = (np.arange(self.order.numel()) + rng.random()) * (total[-1] / self.order.numel())
        drawn = rng.permutation(np.searchsorted(total[:-1], marks, side="right")).reshape(self.order.shape)
        self.order.copy_(torch.from_numpy(drawn))
        if attention is not None:
            worth = 1 / attention[drawn]
            self.worth.copy_(torch.from_numpy(worth / worth.mean()))

    def batch(self, table: Tensor, factors: Tensor, worth: Tensor | None = None) -> Batch:
        """For the mean over these points, given the factors of the loss's parts."""
        worth = torch.ones_like(table[0]) if worth is None else worth
        return Batch(
            self.term,
            table,
            torch.outer(factors.index_select(0, self.parts) * (self.share / len(worth)), worth),
        )

    def sample(self, count: int, rng: np.random.Generator, factors: Tensor) -> Batch:
        """Points that are not in the pool."""
        return self.batch(torch.from_numpy(self.make(count, rng)).to(factors), factors)

    def draw(self, step: Tensor, factors: Tensor) -> Batch:
        """The points of a step. `step` has one entry."""
        turn = step % len(self.order)
        columns, worth = (rows.index_select(0, turn)[0] for rows in (self.order, self.worth))
        return self.batch(self.table.index_select(1, columns), factors, worth)


def pools_for(span: Span, aids: Aids, settings: Settings, steps: int, like: Tensor) -> list[Pool]:
    """For the equations; then for any boundary, start of the velocity, start of scalars, and stream function."""
    flow, size, is_march = span.flow, settings.boundary_points, settings.time_windows > 1
    placer, equations, conditions = Placer(flow), Interior(flow, aids), Conditions(flow, aids)

    def interior(count: int, rng: np.random.Generator) -> Array:
        return span.local(equations.table(placer.sample(count, rng), span.times(count, rng)))

    def boundary(count: int, rng: np.random.Generator) -> Array:
        sample = sample_boundary(flow, count, rng, span.start + span.length, span.start)
        return span.local(conditions.table(sample))

    def start(names: tuple[str, ...]) -> Pool:
        def make(count: int, rng: np.random.Generator) -> Array:
            xy = (placer if is_march else flow.geometry).sample(count, rng)
            return Values.table(xy, np.zeros(count), span.first_values(xy, names))

        term = Values(BOUNDARY, len(names), first=flow.equations.fields.index(names[0]))
        return Pool(term, make, size * (WINDOW_START_POINTS if is_march else 1), steps, like, is_start=True)

    def stream(count: int, rng: np.random.Generator) -> Array:
        assert aids.stream
        return span.local(Values.table(*aids.stream.sample(count, rng, span)))

    pools = [Pool(equations, interior, settings.collocation_points, steps, like)]
    if flow.edges:
        pools.append(Pool(conditions, boundary, size, steps, like))
    if flow.problem.initial is not None and not flow.steady:
        pools.append(start(VELOCITY))
        pools[-1].share.fill_(IMPULSIVE_SHARE if flow.starts_impulsively else 1.0)
    if flow.equations.scalars and not flow.steady:
        pools.append(start(tuple(flow.equations.scalars)))
    if aids.stream:
        pools.append(Pool(Values(BOUNDARY, 1, first=len(flow.equations.fields)), stream, size, steps, like))
        pools[-1].share.fill_(WINDOW_STREAM_SHARE if is_march else 1.0)
    return pools
