"""Obstacles, one shape a file."""

from solver.spec.shapes.base import Shape
from solver.spec.shapes.circle import Circle
from solver.spec.shapes.polygon import Polygon

SHAPES: dict[str, type[Shape]] = {"circle": Circle, "polygon": Polygon}

__all__ = ["SHAPES", "Shape"]
