"""From the grid's nodes to other points."""

import numpy as np
from scipy.ndimage import map_coordinates
from torch import Tensor

from attn_pinn.solver.classical.operators import Operators
from attn_pinn.solver.runtime.types import Array

MARGIN = 16
"""Lines of the lattice beyond the points. Over so many, a quintic spline forgets its ends a millionfold."""
LEAST_RINGS = 200
"""With fewer, that margin would reach into the cylinder."""


class Probe:
    """Spectral interpolation from the nodes to fixed points."""

    def __init__(self, operators: Operators, x: Array, y: Array) -> None:
        self._radial = operators.tensor(operators.grid.radial_weights(np.hypot(x, y)))
        self._angular = operators.tensor(operators.grid.angular_weights(np.arctan2(y, x)))

    def __call__(self, nodal: Tensor) -> Array:
        return (self._radial @ nodal).mul_(self._angular).sum(dim=1).cpu().numpy()


class WakeProbe:
    """For very many points behind the cylinder: spectral interpolation to a polar lattice, then quintic splines."""

    def __init__(self, operators: Operators, x: Array, y: Array) -> None:
        grid = operators.grid
        radii, by_radius = _lattice(np.hypot(x, y), max(grid.rings, LEAST_RINGS))
        angles, by_angle = _lattice(np.arctan2(y, x), 2 * grid.angles)
        self._radial = operators.tensor(grid.radial_weights(radii))
        self._angular = operators.tensor(grid.angular_weights(angles).T)
        self._places = np.array([by_radius, by_angle])

    def __call__(self, nodal: Tensor) -> Array:
        lattice = (self._radial @ nodal @ self._angular).cpu().numpy()
        return map_coordinates(lattice, self._places, order=5, mode="mirror")


def _lattice(values: Array, intervals: int) -> tuple[Array, Array]:
    """Even lines round the values, and where among them each value lies."""
    spacing = np.ptp(values) / intervals
    lines = values.min() + spacing * np.arange(-MARGIN, intervals + MARGIN + 1)
    return lines, (values - lines[0]) / spacing
