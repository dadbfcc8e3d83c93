"""Obstacles, one shape a file."""

from solver.registry import Registry
from solver.spec.shapes.base import Shape

SHAPES: Registry[type[Shape]] = Registry(
    __name__,
    circle="circle:Circle",
    polygon="polygon:Polygon",
)

__all__ = ["SHAPES", "Shape"]
