"""The hidden layer that all patches share.

Its tanh units have weights drawn from the seed. A few cubic units stand beside them, so that the smallest patch
still holds a polynomial flow exactly. Raw units are nearly dependent, so a linear map turns them into orthonormal
features, ordered from smooth to fine. Each patch has an output layer of its own, from features to ψ and p.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from solver.geometry import gauss

CHANNELS = VALUE, X, Y, XX, XY, YY, X_LAPLACIAN, Y_LAPLACIAN = range(8)
CUBIC_UNITS = 16


def terms(degree: int) -> int:
    return (degree + 1) * (degree + 2) // 2


@dataclass(frozen=True)
class Features:
    order: int
    weights: Tensor
    """(3, units): the two weights and the bias of each unit."""
    mix: Tensor
    """(units, features)"""

    @classmethod
    def draw(cls, order: int, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        count = 2 * terms(order) + CUBIC_UNITS
        angle = np.pi * ((np.arange(count) * (np.sqrt(5) - 1) / 2 + rng.random()) % 1)
        # Small weights converge fastest on a smooth flow. These are the least whose finest feature survives rounding.
        size = max(0.2, 3 * 1e-13 ** (1 / order)) * rng.uniform(0.6, 1, count)
        weights = np.stack([size * np.cos(angle), size * np.sin(angle), rng.uniform(-1, 1, count)])

        nodes, share = gauss(2 * order)
        x, y = (a.ravel() for a in np.meshgrid(2 * nodes - 1, 2 * nodes - 1))
        root = np.sqrt(np.outer(share, share)).reshape(-1, 1)
        units = root * _activations(torch.from_numpy(np.stack([x, y, x**0], 1) @ weights))[0].numpy()
        monomials = np.stack([x ** (n - k) * y**k for n in range(4) for k in range(n + 1)], axis=1)
        smooth = np.zeros((count, terms(3)))
        smooth[:CUBIC_UNITS] = np.linalg.lstsq(
            units[:, :CUBIC_UNITS], np.linalg.qr(root * monomials)[0], 1e-10
        )[0]
        rest = (np.eye(count) - smooth @ (units @ smooth).T @ units)[:, CUBIC_UNITS:]
        _, sizes, directions = np.linalg.svd(units @ rest, full_matrices=False)
        fine = rest @ (directions.T / sizes)[:, : terms(order) - terms(3)]
        return cls(order, torch.from_numpy(weights), torch.from_numpy(np.hstack([smooth, fine])))

    def to(self, device: str) -> Self:
        return type(self)(self.order, self.weights.to(device), self.mix.to(device))

    @property
    def count(self) -> int:
        return self.mix.shape[1]

    @property
    def free(self) -> tuple[slice, slice]:
        """The features that ψ and p use. A constant in ψ moves nothing."""
        return slice(1, self.count), slice(0, terms(self.order - 2))

    def unknowns(self, layers: Tensor) -> Tensor:
        """The free weights of output layers (..., 2, features), in one row."""
        return torch.cat([layers[..., output, part] for output, part in enumerate(self.free)], dim=-1)

    def layers(self, unknowns: Tensor) -> Tensor:
        """The inverse of `unknowns`."""
        layers = unknowns.new_zeros(*unknowns.shape[:-1], 2, self.count)
        layers[..., 0, self.free[0]], layers[..., 1, self.free[1]] = unknowns.tensor_split(
            [self.count - 1], dim=-1
        )
        return layers

    def at(self, local: Tensor, half: Tensor, outputs: Tensor | None = None) -> Tensor:
        """The CHANNELS (blocks, 8, points, features) at `local` (blocks, points, 2), in [-1, 1]².

        `half` (blocks, 2) holds the patches' half sizes. With `outputs` (features, k), the last axis holds those
        k combinations of the features.
        """
        mix = self.mix if outputs is None else self.mix @ outputs
        a, b = self.weights[:2, :, None]
        activations = _activations(local @ self.weights[:2] + self.weights[2])
        width, height = half.T[..., None, None]

        def derivative(i: int, j: int) -> Tensor:
            return activations[i + j] @ (a**i * b**j * mix) / (width**i * height**j)

        plain = [derivative(i, j) for i, j in ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2))]
        return torch.stack(
            [*plain, derivative(3, 0) + derivative(1, 2), derivative(2, 1) + derivative(0, 3)], 1
        )


def _activations(z: Tensor) -> list[Tensor]:
    """The units' outputs and their first three derivatives."""
    value = z.tanh()
    first = 1 - value * value
    result = [value, first, -2 * value * first, first * (4 - 6 * first)]
    z = z[..., :CUBIC_UNITS]
    for each, cubic in zip(result, (z**3, 3 * z**2, 6 * z, torch.full_like(z, 6)), strict=True):
        each[..., :CUBIC_UNITS] = cubic
    return result
