"""Measurements of a flow, as one table with a row for each point."""

from typing import Any, NamedTuple, Self

import numpy as np
import shapely
from numpy.typing import NDArray

from attn_pinn.solver.equations.units import Units
from attn_pinn.solver.physics.frames import Frames, within_span
from attn_pinn.solver.physics.geometry import Geometry
from attn_pinn.solver.runtime.types import Array, Indices
from attn_pinn.solver.spec.errors import SpecError

TAP_REACH = 0.01
"""In scaled lengths. A tap is drilled into its wall, so one that lies this near the fluid is moved onto its edge."""
OUTSIDE = "no observation lies in the domain; check its ranges and units against the dataset's"


class Observations(NamedTuple):
    """NaN stands for what a row did not measure."""

    xy: Array
    t: Array
    velocity: Array
    """(n, 2)"""
    pressure: Array | None = None
    stresses: Array | None = None
    """(n, 3): uu, uv and vv."""
    source: Indices | None = None
    """Which of the problem's datasets each row is from, if there are several."""
    snapshots: NDArray[Any] | None = None
    """How many were averaged into each row, if that is known."""
    frames: Frames | None = None
    """A series that is too long to be a table. The rows are then a random choice of its vectors."""

    def rows(self, which: Indices | NDArray[np.bool_]) -> Self:
        columns: dict[str, Any] = {
            name: c[which] for name, c in self._asdict().items() if isinstance(c, np.ndarray)
        }
        return self._replace(**columns)

    @property
    def is_vector(self) -> NDArray[np.bool_]:
        """For each row: whether it has both components."""
        return np.isfinite(self.velocity[:, 0] + self.velocity[:, 1])

    @property
    def is_vectors_only(self) -> bool:
        return self.pressure is None and bool(self.is_vector.all())

    def speeds(self) -> Array | None:
        """The measured velocities, with zero for a component that is missing."""
        measured = self.velocity[np.isfinite(self.velocity).any(1)]
        return np.nan_to_num(measured) if len(measured) else None

    def placed(self, geometry: Geometry) -> Self:
        """The rows that lie in the domain, at scaled positions."""
        xy = geometry.to_scaled(self.xy)
        [taps] = np.nonzero(np.isnan(self.velocity).all(1))
        taps = taps[~geometry.contains(xy[taps])]
        ways = shapely.shortest_line(geometry.fluid, shapely.points(xy[taps]))
        near = shapely.length(ways) < TAP_REACH
        xy[taps[near]] = shapely.get_coordinates(ways[near])[::2]
        return self._replace(xy=xy).rows(geometry.contains(xy) & within_span(geometry, self.t))

    def scaled(self, geometry: Geometry, units: Units) -> Self:
        kept = self.placed(geometry)
        if not len(kept.t):
            raise SpecError([(("problem", "observations"), OUTSIDE)])
        return kept._replace(
            t=units.scaled_time(kept.t) if geometry.problem.domain.t else 0 * kept.t,
            velocity=kept.velocity / units.velocity,
            pressure=None if kept.pressure is None else (kept.pressure - units.ambient) / units.pressure,
            stresses=None if kept.stresses is None else kept.stresses / units.velocity**2,
            frames=kept.frames and kept.frames.scaled(geometry, units),
        )
