"""The Galerkin operators of a grid, as dense matrices on a device.

A field is held by its modes: a row for each ring and a column for each eigenvector of ∂²/∂θ². Every elliptic
problem here then separates, and its solution is two matrix products.
"""

import numpy as np
import torch
from scipy.linalg import eigh
from torch import Tensor

from attn_pinn.solver.classical.grid import RADIUS, PolarGrid
from attn_pinn.solver.runtime.products import product
from attn_pinn.solver.runtime.types import Array


class Operators:
    """Advection, the stream function and the pressure. The stream function is counted from potential flow."""

    def __init__(
        self, grid: PolarGrid, reynolds: float, device: str, dtype: torch.dtype = torch.float64
    ) -> None:
        self.grid, self.reynolds, self.device, self.dtype = grid, reynolds, device, dtype
        radial, angular = grid.radial, grid.angular
        self.wavenumbers_squared, basis = eigh(angular.stiffness(), np.diag(angular.weights))
        slope = angular.derivative @ basis
        self.to_nodes, self.to_slope = self.tensor(basis.T), self.tensor(slope.T)
        self.to_modes = self.tensor(angular.weights[:, None] * basis)
        self.d_xi, self.d_theta = self.tensor(radial.derivative), self.tensor(angular.derivative.T)
        self._test_xi = self.tensor(radial.derivative.T * radial.weights)
        self._test_theta = self.tensor(angular.weights[:, None] * slope)
        self._weights = self.tensor(radial.weights[:, None])
        self._carried = self.tensor(grid.polar_filter(np.sqrt(abs(self.wavenumbers_squared))))

        self.viscosity = 1 / reynolds + grid.sponge
        self.mass = self.tensor((radial.weights * grid.r**2)[:, None])
        self.r = self.tensor(grid.r[:, None])
        self.cos, self.sin = self.tensor(np.cos(angular.nodes)), self.tensor(np.sin(angular.nodes))
        self._potential_outward = (self.r - RADIUS**2 / self.r) * self.cos
        self._potential_around = -(self.r + RADIUS**2 / self.r) * self.sin
        self._wall_slip = -self._potential_around[0] @ self.to_modes

        stiffness = radial.stiffness()
        self._wall_row = self.tensor(stiffness[0])
        self._stream = Elliptic(self, stiffness, radial.weights, free=slice(1, None))
        self._head = Elliptic(self, stiffness, radial.weights, free=slice(0, -1))

    def tensor(self, values: Array) -> Tensor:
        return torch.tensor(np.ascontiguousarray(values), dtype=self.dtype, device=self.device)

    def stream(self, vorticity: Tensor) -> Tensor:
        """The stream function that is zero on the wall and leaves the far stream's tangential velocity alone."""
        return self._stream.solve(self.mass * vorticity)

    def induced_slip(self, vorticity: Tensor, stream: Tensor) -> Tensor:
        """The modes of r u_θ on the wall, without the potential flow's part."""
        return self._wall_row @ stream - self.mass[0] * vorticity[0]

    def slip(self, vorticity: Tensor, stream: Tensor) -> Tensor:
        """The modes of r u_θ on the wall."""
        return self.induced_slip(vorticity, stream) - self._wall_slip

    def fluxes(self, stream: Tensor) -> tuple[Tensor, Tensor]:
        """r u_r and r u_θ at the nodes."""
        outward = product(stream, self.to_slope).add_(self._potential_outward)
        return outward, self._potential_around - product(product(self.d_xi, stream), self.to_nodes)

    def advection(self, vorticity: Tensor, stream: Tensor) -> Tensor:
        """The load of -∇·(u ω)."""
        outward, around = self.fluxes(stream)
        nodal = product(vorticity, self.to_nodes)
        return self._load(outward.mul_(nodal), around.mul_(nodal)).mul_(self._carried)

    def fields(self, vorticity: Tensor) -> dict[str, Tensor]:
        """u, v, p and vorticity at the nodes. The pressure is zero far away.

        The total head H obeys ∇H = u × ω - ν ∇ × ω - ∂u/∂t, whose last term has no divergence.
        """
        outward, around = self.fluxes(self.stream(vorticity))
        u = (outward * self.cos - around * self.sin) / self.r
        v = (outward * self.sin + around * self.cos) / self.r
        nodal, viscosity = vorticity @ self.to_nodes, self.tensor(self.viscosity[:, None])
        load = self._load(
            around * nodal - viscosity * (nodal @ self.d_theta),
            viscosity * (self.d_xi @ nodal) - outward * nodal,
        )
        p = self._head.solve(load) @ self.to_nodes + (1 - u**2 - v**2) / 2
        return {"u": u, "v": v, "p": p, "vorticity": nodal}

    def gradient(self, nodal: Tensor) -> tuple[Tensor, Tensor]:
        """∂/∂x and ∂/∂y at the nodes."""
        along, across = self.d_xi @ nodal / self.r, nodal @ self.d_theta / self.r
        return along * self.cos - across * self.sin, along * self.sin + across * self.cos

    def forces(self, vorticity: Tensor) -> Tensor:
        """The drag and lift coefficients, from the vorticity and its flux on the wall."""
        traction = (self.d_xi[0] @ vorticity - vorticity[0]) * (2 * RADIUS / self.reynolds)
        return torch.stack([self.sin, -self.cos]) @ self.to_modes @ traction

    def _load(self, outward: Tensor, around: Tensor) -> Tensor:
        """∫ f·∇φ for each basis function φ, from r f_r and r f_θ at the nodes."""
        load = product(self._test_xi, product(outward, self.to_modes))
        return load.addcmul_(self._weights, product(around, self._test_theta))


class Elliptic:
    """Solves (matrix + k² diag(weights)) f = load for every angular mode k, with f zero outside `free`."""

    def __init__(self, operators: Operators, matrix: Array, weights: Array, free: slice) -> None:
        values, vectors = eigh(matrix[free, free], np.diag(weights[free]))
        padded = np.zeros((len(weights), len(values)))
        padded[free] = vectors
        self._from_basis, self._to_basis = operators.tensor(padded), operators.tensor(padded.T)
        self._inverse = operators.tensor(1 / np.add.outer(values, operators.wavenumbers_squared))

    def solve(self, load: Tensor) -> Tensor:
        return product(self._from_basis, product(self._to_basis, load).mul_(self._inverse))
