from abc import abstractmethod

from solver.schema import Name, Strict
from solver.state import Array


class Shape(Strict):
    name: Name
    """Names the obstacle in `boundaries`, and in the results."""

    @abstractmethod
    def outline(self) -> Array:
        """The corners (n, 2) of a polygon that follows the surface, in the user's units."""

    def snap(self, xy: Array, normal: Array) -> tuple[Array, Array]:
        """Move points of the outline, and their normals into the body, onto the true surface."""
        return xy, normal
