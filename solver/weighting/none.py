"""The plain physics-informed network."""

from solver.weighting.base import Weighting


class Uniform(Weighting):
    """Every point and every term keeps a weight of 1."""
