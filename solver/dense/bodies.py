"""Coordinates that crowd round each body, with which a small network can hold its boundary layer.

They are the potential flows of a dipole and a source within the body, so none has a Laplacian.
"""

import numpy as np
import shapely
import torch
from torch import Tensor

from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.types import Array

MOST_BODIES = 4
"""The widest so many get coordinates. More would leave too few waves for each."""
COORDINATES = 3
"""Of each body."""


def cores_of(flow: Flow) -> Array:
    """(bodies, 3): the centre and radius of the largest circle in each. None under a periodic or axial symmetry."""
    if any(flow.geometry.periodic) or flow.equations.axisymmetric:
        return np.empty((0, 3))
    radii = [shapely.maximum_inscribed_circle(body) for body in flow.geometry.obstacles.values()]
    widest = sorted(radii, key=lambda radius: -radius.length)[:MOST_BODIES]
    return np.array([[*radius.coords[0], radius.length] for radius in widest]).reshape(-1, 3)


def coordinates(cores: Tensor, xyt: Tensor) -> Tensor:
    """(3 × bodies, 3, points): each coordinate, and its slopes along x and y."""
    x, y, radius = cores.T[:, :, None]
    x, y = (xyt[0] - x) / radius, (xyt[1] - y) / radius
    square = x * x + y * y
    along, across = x / square, y / square
    stretch, shear = (across * across - along * along) / radius, -2 * along * across / radius
    rows = [along, stretch, shear, across, shear, -stretch, square.log() / 2, along / radius, across / radius]
    return torch.stack(rows, dim=1).view(COORDINATES * len(cores), 3, -1)
