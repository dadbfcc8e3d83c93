"""Boundary conditions, one type a file. Each states itself as rows that are linear in the network's state."""

from solver.spec.boundaries.base import Boundary, Row, Site
from solver.spec.boundaries.open import Open
from solver.spec.boundaries.outflow import Outflow
from solver.spec.boundaries.periodic import Periodic
from solver.spec.boundaries.slip import Slip
from solver.spec.boundaries.velocity import Velocity
from solver.spec.boundaries.wall import Wall

BOUNDARIES: dict[str, type[Boundary]] = {
    "velocity": Velocity,
    "wall": Wall,
    "slip": Slip,
    "outflow": Outflow,
    "periodic": Periodic,
    "open": Open,
}

__all__ = ["BOUNDARIES", "Boundary", "Open", "Outflow", "Periodic", "Row", "Site", "Velocity", "Wall"]
