"""The quantities that every network gives at a set of points."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from solver.weighting import Weighting

Array = NDArray[np.float64]


class State(NamedTuple):
    """Velocity, pressure and their derivatives in scaled units: NumPy arrays or torch tensors of one shape."""

    u: Any
    v: Any
    p: Any
    u_x: Any
    u_y: Any
    v_x: Any
    v_y: Any
    p_x: Any
    p_y: Any
    u_t: Any
    v_t: Any
    u_laplacian: Any
    v_laplacian: Any

    @property
    def vorticity(self) -> Any:
        return self.v_x - self.u_y

    @property
    def divergence(self) -> Any:
        return self.u_x + self.v_y

    def momentum(self, viscosity: Any, forcing_x: Any, forcing_y: Any) -> tuple[Any, Any]:
        """The two components of the momentum residual."""
        u, v = self.u, self.v
        return (
            self.u_t + u * self.u_x + v * self.u_y + self.p_x - viscosity * self.u_laplacian - forcing_x,
            self.v_t + u * self.v_x + v * self.v_y + self.p_y - viscosity * self.v_laplacian - forcing_y,
        )


TRACE = State._fields[:7]
"""The quantities on which a boundary condition may depend."""


class Network(Protocol):
    """A trained network, in scaled units."""

    weighting: "Weighting | None"
    """What training learned of where the residual needs weight."""

    def state(self, xy: Array, t: Array) -> State:
        """Float64 arrays at the points `xy` (n, 2).

        `t` is (n,), a time for each point, or (k, 1), for all points at each of k times; the arrays are then
        (k, n). A steady network ignores its values.
        """
        ...

    def pack(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """A JSON description and the named arrays, from which the kind's `unpack` builds the network again."""
        ...
