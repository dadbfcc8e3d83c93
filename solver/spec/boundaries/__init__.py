"""Boundary conditions, one type a file. Each states itself as rows that are linear in the network's state.

Only the types that other code has to tell apart are imported here.
"""

from solver.registry import Registry
from solver.spec.boundaries.base import Boundary, Row, Site
from solver.spec.boundaries.open import Open
from solver.spec.boundaries.outflow import Outflow
from solver.spec.boundaries.periodic import Periodic
from solver.spec.boundaries.velocity import Velocity

BOUNDARIES: Registry[type[Boundary]] = Registry(
    __name__,
    velocity="velocity:Velocity",
    wall="wall:Wall",
    slip="slip:Slip",
    outflow="outflow:Outflow",
    periodic="periodic:Periodic",
    open="open:Open",
)

__all__ = ["BOUNDARIES", "Boundary", "Open", "Outflow", "Periodic", "Row", "Site", "Velocity"]
