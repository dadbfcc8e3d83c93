"""A velocity that is the curl of the network's stream function, so that no mass is lost anywhere.

The equations then need third derivatives. Central differences of the channels at four points give them from the same
kernels as any other flow's.
"""

from typing import NamedTuple

import torch
from torch import Tensor

REACH = 2**-8
"""Of the differences, in scaled units. They and single precision then each leave about 10⁻⁴ in the velocity."""
POINTS = 4


def stencil(xyt: Tensor) -> Tensor:
    """(3, 4n): all points moved east, then west, north and south."""
    moved = xyt[:, None].repeat(1, POINTS, 1)
    for index in range(POINTS):
        moved[index // 2, index].add_(-REACH if index % 2 else REACH)
    return moved.flatten(1)


class Curl(NamedTuple):
    """The last layer gives the pressure, any scalars and ψ. The first and the last are multiplied by these."""

    pressure_scale: float
    stream_scale: float

    def forward(self, out: Tensor) -> Tensor:
        """u, v and then that layer's outputs (fields, channels, n), from those on the stencil."""
        around = out.unflatten(2, (POINTS, -1))
        east, west, north, south = around[-1].unbind(1)
        velocity = torch.stack([north - south, west - east]) * (self.stream_scale / 2 / REACH)
        fields = torch.cat([velocity, around.mean(2)])
        fields[2].mul_(self.pressure_scale)
        return fields

    def backward(self, gradient: Tensor) -> Tensor:
        """The gradient by the outputs on the stencil, from that by the fields."""
        by_u, by_v = gradient[:2] * (self.stream_scale / 2 / REACH)
        around = (gradient[2:, :, None] / POINTS).repeat(1, 1, POINTS, 1)
        around[0].mul_(self.pressure_scale)
        around[-1].add_(torch.stack([-by_v, by_v, by_u, -by_u], dim=1))
        return around.flatten(2)
