"""Observations in training: which are held back, and how much the others weigh against the equations.

The weight follows the misfit. Noise differs from one observation to its neighbour, while a misfit that neighbours
share is flow that the network lacks. The first calls for less weight, and the second for more.

Where the equations do not describe the data, they cannot say what lies between a snapshot's vectors either. The
gaps are then bridged: interpolated velocities join the measured ones.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from attn_pinn.solver.dense.gauges import Gauges, readings_of
from attn_pinn.solver.dense.loss import Loss
from attn_pinn.solver.dense.neighbours import Neighbours
from attn_pinn.solver.dense.pools import Pool
from attn_pinn.solver.dense.settings import Settings
from attn_pinn.solver.dense.terms import DATA, Measured, Values
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.types import Array

MOST_USED = 1_000_000
"""Of more observations, a random choice is used: far more than the network has weights to fit them with."""
HELD_BACK = 0.1
"""Enough for a check, and few enough to leave the fit much as it would be with all."""
LEAST_SITES = 20
"""With as many distinct positions, whole positions are held back: that tests the flow between the probes."""
RELEASE = 0.7
"""The share of the decay after which the held-back observations have been checked and join the others."""
SAMPLE = 4096
"""The most observations on which a misfit is measured."""

FIRST_WEIGHT, SNAPSHOT_WEIGHT = 30.0, 300.0
"""Where the weight starts. A dense snapshot starts higher, since it holds detail that the equations cannot supply."""
WEIGHTS = (10.0, 1e6)
"""Data counts no less than a boundary does, and never so much that the equations are lost to rounding."""
PACE = 1.7
"""The most that the weight changes in a round, so that the network can follow it."""
WHITE = 0.05
"""A misfit of which neighbours share less than this is noise."""
PLAIN = 0.03
"""A shared misfit above this, relative to the data's spread, is too plain to be left to the equations."""
OUTLIER = 4.0
"""In standard deviations: where a misfit begins to count less."""
LEAST_TOLERANCE = 0.05
"""Of the data's spread. A smaller misfit is never an outlier, so that clean data keeps its sharp features."""
LEAST_SPREAD = 1e-3
"""In scaled units, so that a uniform stream has a spread to divide by."""
BRIDGE_WEIGHTS = (500.0, 2000.0)
"""Data that needs such weights to be fitted is at odds with the equations; the bridge comes in between them."""
BRIDGED = range(200, 32_768)
"""Of a snapshot's vectors. Fewer are no field to interpolate in, and between more the network cannot stray."""
BRIDGE_POINTS = 8
"""For each vector: enough to put some into every gap beside it."""
BRIDGE_SHARE = 0.5
"""Of the full bridge in the loss, beside the observations."""


class Misfit(NamedTuple):
    """Mean squares of the length of the misfit, in scaled units."""

    total: float
    shared: float
    """With the nearest neighbour."""
    typical: float
    """What the total would be without its outliers, going by the median."""

    @property
    def noise(self) -> float:
        return max(self.total - max(self.shared, 0.0), 0.0)


@dataclass
class Balance:
    weight: float
    tolerance: float = 1.0
    bridge: float = 0.0
    """From 0 to 1."""
    held_back: float | None = None
    """The mean square misfit of the held-back observations when they were released."""


class Measurements:
    def __init__(self, flow: Flow, settings: Settings, loss: Loss, steps: int) -> None:
        assert flow.observations
        self.loss, self.is_fixed = loss, settings.data_weight is not None
        rng, (xy, t, velocity) = np.random.default_rng(settings.seed), flow.observations[:3]
        used = np.flatnonzero(flow.observations.is_vector)
        self.given = flow.observations.frames.vectors if flow.observations.frames else len(used)
        used = rng.choice(used, MOST_USED, replace=False) if len(used) > MOST_USED else used
        self.table = table = Values.table(xy[used], t[used], velocity[used])
        self.count = table.shape[1]
        self.spread = max(math.sqrt(table[3:].var(axis=1).sum()), LEAST_SPREAD)
        """The RMS departure of the measured velocity from its mean."""
        held = _hold_back(table, rng)
        self.kept, self.held = np.flatnonzero(~held), rng.permutation(np.flatnonzero(held))[:SAMPLE]
        self.neighbours = Neighbours(table[:, self.kept])
        self.pairs = self.columns(self.kept[self.neighbours.pairs(SAMPLE, rng)].ravel())

        # The pool holds the observations, a bridge made without the held-back ones, and one made with them.
        self.span = (
            min(BRIDGE_POINTS * self.count, BRIDGED.stop) if flow.steady and self.count in BRIDGED else 0
        )
        bridges = (
            [n.between(self.span, rng) for n in (self.neighbours, Neighbours(table))] if self.span else []
        )
        pooled, theta = np.hstack([table, *bridges]), loss.network.theta
        self.term = Measured(theta.new_ones(()))
        size = min(len(self.kept) + self.span, settings.data_points)
        self.pool = Pool(self.term, lambda *_: pooled, size, steps, theta)
        readings = readings_of(flow.observations)
        self.gauges = Gauges(readings, self.count, settings, loss, steps) if readings.size else None
        self.pools = [self.gauges.pool, self.pool] if self.gauges else [self.pool]
        self.adopt(Balance(settings.data_weight or (SNAPSHOT_WEIGHT if self.span else FIRST_WEIGHT)))

    def columns(self, which: NDArray[np.int64]) -> Tensor:
        return torch.from_numpy(self.table[:, which]).to(self.loss.network.theta)

    def adopt(self, balance: Balance) -> None:
        self.balance = balance
        self.term.tolerance.fill_(balance.tolerance)
        released = balance.held_back is not None
        chance = np.zeros(self.count + 2 * self.span)
        chance[slice(self.count) if released else self.kept] = 1 / self.count
        chance[self.count :].reshape(2, self.span)[int(released)] = (
            BRIDGE_SHARE * balance.bridge / max(self.span, 1)
        )
        self.pool.chance = chance

    @property
    def is_strained(self) -> bool:
        """Whether fitting the data has taken a weight that agreeing equations do not call for."""
        return self.balance.weight >= BRIDGE_WEIGHTS[0]

    def misfit(self) -> Misfit:
        own, neighbours = self.loss.residual(self.term, self.pairs).chunk(2, dim=1)
        squares, shared = own.square().sum(0), (own * neighbours).sum(0)
        return Misfit(float(squares.mean()), float(shared.mean()), float(squares.median()) / math.log(2))

    def held_back_misfit(self) -> float | None:
        """The plain mean square, from before they were released; None if there are too few to hold any back."""
        if self.balance.held_back is not None or not len(self.held):
            return self.balance.held_back
        return float(self.loss.residual(Values(DATA), self.columns(self.held)).square().sum(0).mean())

    def interpolation_misfit(self) -> float:
        """The same for interpolation between the kept observations."""
        held = self.table[:, self.held].T
        return float(np.square(self.neighbours.interpolate(held[:, :3]) - held[:, 3:]).sum(1).mean())

    def rebalance(self, others: float, progress: float) -> float:
        """The weight for the next round, given the sum of the other parts of the loss and the decay's progress."""
        balance, misfit = self.balance, self.misfit()
        if self.gauges:
            self.gauges.level()
        if misfit.shared <= WHITE * misfit.total:
            wanted = 0.0
        elif misfit.shared > (PLAIN * self.spread) ** 2:
            wanted = math.inf
        else:
            wanted = others / misfit.total / 2
        if not self.is_fixed:
            balance.weight = float(
                np.clip(np.clip(wanted, balance.weight / PACE, balance.weight * PACE), *WEIGHTS)
            )
            # Data that is fitted closely is smooth, and may only have been slow to fit: it needs no bridge.
            rough = np.interp(math.sqrt(misfit.total) / self.spread, (PLAIN / 3, PLAIN), (0, 1))
            balance.bridge = float(rough * np.interp(balance.weight, BRIDGE_WEIGHTS, (0, self.span > 0)))
        least = (LEAST_TOLERANCE + 2 * balance.bridge) * self.spread
        balance.tolerance = max(OUTLIER * math.sqrt(misfit.typical / 2), least)
        if progress >= RELEASE:
            balance.held_back = self.held_back_misfit()
        self.adopt(balance)
        return balance.weight


def _hold_back(table: Array, rng: np.random.Generator) -> NDArray[np.bool_]:
    site = np.unique(table[0] + 1j * table[1], return_inverse=True)[1]
    if site.max() + 1 < LEAST_SITES:
        site = np.arange(len(site))
    count = site.max() + 1
    return rng.permutation(count)[site] < int(HELD_BACK * count)
