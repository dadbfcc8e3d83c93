"""Where the equations are asked to hold."""

import numpy as np
from scipy.spatial import KDTree

from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.types import Array

NEAR_DATA = 0.5
"""The share of the points that lie as densely as the observations do, which show where the flow has detail."""
NEAR_BODIES = 0.25
"""The share of the others that lie in the obstacles' boundary layers."""
LAYER = 0.2
"""Their mean distance from the surface, in body widths: a boundary layer's thickness at Re 25 to 100."""
MAX_SITES = 20_000
"""Enough of the observations to show how densely they lie."""
NEIGHBOURS = 4
"""The distance to the last of so many is the spacing of the observations, as it is on a grid."""


class Placer:
    """Uniform points, mixed with points near obstacles and near observations where there are any."""

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.bodies = [edge for edge in flow.geometry.edges if edge.shape is not None]
        self.sites = self.spacing = np.empty(0)
        if flow.observations:
            xy = flow.observations.xy
            sites = np.unique(
                np.random.default_rng(0).choice(xy, min(len(xy), MAX_SITES), replace=False), axis=0
            )
            if len(sites) > NEIGHBOURS:
                self.sites, self.spacing = sites, KDTree(sites).query(sites, [NEIGHBOURS + 1])[0]

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        xy = self.flow.geometry.sample(count, rng)
        for share, near in (
            (NEAR_BODIES * bool(self.bodies), self._near_bodies),
            (NEAR_DATA * bool(len(self.sites)), self._near_data),
        ):
            chosen = np.flatnonzero(rng.random(count) < share)
            if len(chosen):
                moved = near(len(chosen), rng)
                inside = self.flow.geometry.contains(moved)
                xy[chosen[inside]] = moved[inside]
        return xy

    def _near_data(self, count: int, rng: np.random.Generator) -> Array:
        site = rng.integers(len(self.sites), size=count)
        return self.sites[site] + self.spacing[site] / 2 * rng.standard_normal((count, 2))

    def _near_bodies(self, count: int, rng: np.random.Generator) -> Array:
        lengths = np.array([edge.length for edge in self.bodies])
        counts = rng.multinomial(count, lengths / lengths.sum())
        found = [edge.along(rng.random(n) * edge.length) for edge, n in zip(self.bodies, counts, strict=True)]
        xy, normal = (np.concatenate(part) for part in zip(*found, strict=True))
        return xy - normal * rng.exponential(LAYER, (count, 1))
