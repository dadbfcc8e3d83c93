"""The network's inputs: the coordinates, and sines of them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from attn_pinn.solver.dense import bodies
from attn_pinn.solver.dense.axis import mirrored
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.types import Array

BODY_SHARE, BODY_WAVENUMBER = 1 / 3, 2.0
"""Of the waves, so many run along the bodies' coordinates, with about one wave from a body's front to its back."""
BODY_SCALE = 0.5
"""It keeps the logarithm of the distance within about 2, as far as a wide box reaches."""


class Embedding(NamedTuple):
    """Feature i is `waves[i] · (x, y, t, the bodies' coordinates, 1)` for the first `straight`, and then its sine.

    The sines' second half leads their first by a quarter of a wave.
    """

    waves: Tensor
    straight: int
    steady: bool
    axis: bool = False
    """Whether y = 0 is an axis of symmetry. The features are then even in y."""
    cores: Tensor = torch.empty(0, 3)
    """Of the bodies."""

    @classmethod
    def for_flow(
        cls, flow: Flow, duration: float, pairs: int, scale: float, rng: np.random.Generator
    ) -> "Embedding":
        """Coordinates in [-1, 1], and `pairs` of sine and cosine with wavenumbers of about `scale`.

        Along a periodic axis there are only whole harmonics, so the network is periodic by construction.
        """
        extent = np.array([*flow.geometry.size, *([] if flow.steady else [duration])])
        periodic = np.flatnonzero(flow.geometry.periodic)
        axes = np.eye(3)[: len(extent)]
        coordinates = np.delete(2 * axes / extent[:, None], periodic, axis=0)
        harmonics = 2 * np.pi / extent[periodic]
        numbers = scale * rng.standard_normal((pairs, len(extent))) @ axes
        numbers[:, periodic] = np.round(numbers[:, periodic] / harmonics) * harmonics
        numbers = np.concatenate([axes[periodic] * harmonics[:, None], numbers])
        parts = ((coordinates, -1.0), (numbers, 0.0), (numbers, np.pi / 2))
        waves = np.concatenate([np.column_stack([k, np.full(len(k), phase)]) for k, phase in parts])
        axis = flow.equations.axisymmetric and flow.geometry.origin[1] == 0
        return cls(torch.from_numpy(waves), len(coordinates), flow.steady, bool(axis))

    def round_bodies(self, cores: Array, rng: np.random.Generator) -> "Embedding":
        """With the bodies' coordinates as features, and with a share of the waves running along those instead."""
        if not len(cores):
            return self
        count = bodies.COORDINATES * len(cores)
        straight, *halves = np.split(
            self.waves.numpy(), [self.straight, (len(self.waves) + self.straight) // 2]
        )
        straight, *halves = (np.insert(part, [3] * count, 0, axis=1) for part in (straight, *halves))
        pairs = int(BODY_SHARE * len(halves[0]))
        owns = np.arange(pairs)[:, None] % len(cores) == np.arange(count) // bodies.COORDINATES
        numbers = BODY_WAVENUMBER * rng.standard_normal((pairs, count)) * owns
        for half in halves:
            half[:pairs, :2], half[:pairs, 3:-1] = 0, numbers
        waves = np.vstack([straight, BODY_SCALE * np.eye(count, count + 4, 3), *halves])
        return self._replace(
            waves=torch.from_numpy(waves), straight=self.straight + count, cores=torch.tensor(cores)
        )

    def to(self, like: Tensor) -> "Embedding":
        return self._replace(waves=self.waves.to(like), cores=self.cores.to(like))

    def delay(self, layer: Tensor, time: float) -> None:
        """Change the first layer, whose last column is its bias, so that it gives at t what it gave at t + `time`."""
        straight, angles = self.straight, self.waves[:, 2] * time
        layer[:, -1] += layer[:, :straight] @ angles[:straight]
        of_sine, of_cosine = layer[:, straight:-1].clone().tensor_split(2, dim=1)
        angle = angles[straight:].tensor_split(2)[0]
        turned = (
            of_sine * angle.cos() - of_cosine * angle.sin(),
            of_sine * angle.sin() + of_cosine * angle.cos(),
        )
        layer[:, straight:-1] = torch.cat(turned, dim=1)

    @property
    def channels(self) -> int:
        return 4 if self.steady else 5

    def features(self, xyt: Tensor, derivatives: bool) -> Tensor:
        """(features, channels, points) at the points `xyt` (3, points)."""
        numbers, straight = self.waves[:, :3], self.straight
        if self.axis:
            radius, stretch, bend, _ = mirrored(xyt[1])
            xyt = torch.stack([xyt[0], radius, xyt[2]])
        phase = torch.addmm(self.waves[:, -1:], numbers, xyt)
        slopes = numbers[:, : self.channels - 2, None]
        if len(self.cores):
            own = bodies.coordinates(self.cores, xyt)[:, : 3 if derivatives else 1]
            near = (self.waves[:, 3:-1] @ own.flatten(1)).view(len(phase), -1, phase.shape[1])
            phase += near[:, 0]
            if derivatives:
                slopes = slopes.repeat(1, 1, phase.shape[1])
                slopes[:, :2] += near[:, 1:]
        result = phase.new_empty(len(phase), self.channels if derivatives else 1, phase.shape[1])
        result[:straight, 0] = phase[:straight]
        result[straight:, 0] = sine = phase[straight:].sin()
        if derivatives:
            result[:straight, 1:-1] = slopes[:straight]
            result[:straight, -1] = 0
            torch.mul(slopes[straight:], phase[straight:, None].cos(), out=result[straight:, 1:-1])
            torch.mul(sine, -slopes[straight:, :2].square().sum(1), out=result[straight:, -1])
        if derivatives and self.axis:  # The chain rule.
            result[straight:, -1] += sine * numbers[straight:, 1:2].square() * (1 - stretch.square())
            result[:, -1] += result[:, 2] * bend
            result[:, 2] *= stretch
        return result
