"""A spectral grid around the unit-diameter cylinder, in the conformal coordinates ξ = ln r and θ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import BarycentricInterpolator
from scipy.optimize import newton
from scipy.special import diric, eval_legendre, roots_jacobi

from attn_pinn.solver.runtime.types import Array

RADIUS = 0.5
OUTER_RADIUS = 500.0
"""So far that the cylinder blocks a thousandth of the stream."""
SPREADING = 12
"""The power with which the rings spread. One this high leaves the inner half of them evenly stretched."""
SPONGE_VISCOSITY, SPONGE_ONSET = 0.1, 1.8
"""Per unit of radius, which is enough for the wide outer rings; and where it sets in, as a multiple of the reach."""
WAKE_CROWDING = 0.7
"""Angles lie 1 - this of their mean spacing apart behind the cylinder, and 1 + this in front of it."""
FILTER_POWER = 16
"""Steep enough to leave waves of twice the shortest length within 2·10⁻⁵."""


@dataclass(frozen=True)
class Axis:
    """Nodes along one coordinate, with their quadrature weights and differentiation matrix."""

    nodes: Array
    weights: Array
    derivative: Array

    def stiffness(self, coefficient: Array | float = 1.0) -> Array:
        """The matrix of ∫ coefficient f' g'."""
        return (self.derivative.T * (self.weights * coefficient)) @ self.derivative


@dataclass(frozen=True)
class PolarGrid:
    """Gauss-Lobatto rings and Fourier angles, both crowded towards the wake. Fields are (rings, angles).

    The flow is resolved out to the radius `reach`. Beyond it the rings spread quickly, and a sponge of added
    viscosity smooths the vortices away. It keeps their circulation and the wake's momentum deficit, so that
    the cylinder does not feel it.
    """

    rings: int
    angles: int
    reach: float

    def __post_init__(self) -> None:
        if self.angles % 2 == 0:
            raise ValueError("the number of angles must be odd, so that every Fourier mode has a derivative")

    @cached_property
    def radial(self) -> Axis:
        """The axis of ξ."""
        s = self._lobatto
        legendre = eval_legendre(self.rings - 1, 2 * s - 1)
        derivative = legendre[:, None] / legendre / (s[:, None] - s + np.eye(self.rings))
        derivative -= np.diag(derivative.sum(axis=1))
        stretch = self._radius_slope(s) / self.r
        weights = stretch / (self.rings * (self.rings - 1) * legendre**2)
        return Axis(np.log(self.r), weights, derivative / stretch[:, None])

    @cached_property
    def angular(self) -> Axis:
        """The axis of θ, which is zero downstream."""
        eta = self._uniform
        offset = np.subtract.outer(np.arange(self.angles), np.arange(self.angles))
        derivative = 0.5 * (-1.0) ** offset / (np.sin(np.pi * offset / self.angles) + np.eye(self.angles))
        np.fill_diagonal(derivative, 0.0)
        stretch = _angle_slope(eta)
        return Axis(_angle(eta), stretch * 2 * np.pi / self.angles, derivative / stretch[:, None])

    @cached_property
    def r(self) -> Array:
        return self._radius(self._lobatto)

    @cached_property
    def points(self) -> tuple[Array, Array]:
        """x and y of the nodes."""
        return np.outer(self.r, np.cos(self.angular.nodes)), np.outer(self.r, np.sin(self.angular.nodes))

    @cached_property
    def sponge(self) -> Array:
        """The added viscosity of each ring: 3e-6 r at `reach`, and nothing to speak of inside it."""
        return SPONGE_VISCOSITY * self.r * np.exp(-((SPONGE_ONSET * self.reach / self.r) ** 4))

    def polar_filter(self, wavenumbers: Array) -> Array:
        """The share of each angular mode that is advected on each ring.

        Crowding serves the wake. On the wall it gives waves that are shorter than the flow's, and that would set the
        time step. No ring keeps a wave shorter than the shortest that evenly spaced angles hold on the wall.
        """
        shortest = self.r[:, None] / RADIUS * self.angles / 2
        return 1 / (1 + (wavenumbers / shortest) ** FILTER_POWER)

    def radial_weights(self, r: Array) -> Array:
        """The matrix that interpolates from the rings to the radii `r`."""
        start = np.interp(r, self.r, self._lobatto)
        s = newton(lambda s: self._radius(s) - r, start, self._radius_slope, tol=1e-13)
        weights = 1 / eval_legendre(self.rings - 1, 2 * self._lobatto - 1)
        return BarycentricInterpolator(self._lobatto, np.eye(self.rings), wi=weights)(s)

    def angular_weights(self, theta: Array) -> Array:
        """The matrix that interpolates from the grid's angles to `theta`."""
        eta = newton(lambda eta: _angle(eta) - theta, np.array(theta), _angle_slope, tol=1e-13)
        return diric(np.subtract.outer(eta, self._uniform), self.angles)

    def resample(self, field: Array, onto: "PolarGrid") -> Array:
        return self.radial_weights(onto.r) @ field @ self.angular_weights(onto.angular.nodes).T

    @cached_property
    def _lobatto(self) -> Array:
        return np.concatenate([[0.0], (roots_jacobi(self.rings - 2, 1, 1)[0] + 1) / 2, [1.0]])

    @cached_property
    def _uniform(self) -> Array:
        return 2 * np.pi * np.arange(self.angles) / self.angles

    @property
    def _growth(self) -> float:
        return float(np.log((OUTER_RADIUS - RADIUS) / (2 * self.reach)))

    def _radius(self, s: Array) -> Array:
        """Linear in s, which runs from 0 to 1, until the sponge has done its work."""
        return RADIUS + 2 * self.reach * s * np.exp(self._growth * s**SPREADING)

    def _radius_slope(self, s: Array) -> Array:
        return (
            2
            * self.reach
            * np.exp(self._growth * s**SPREADING)
            * (1 + SPREADING * self._growth * s**SPREADING)
        )


def _angle(eta: Array) -> Array:
    return eta - WAKE_CROWDING * np.sin(eta)


def _angle_slope(eta: Array) -> Array:
    return 1 - WAKE_CROWDING * np.cos(eta)
