"""Built-in flows. A case only returns the long form of a problem: the solver never sees its name."""

from solver.cases.base import Case
from solver.registry import Registry

CASES: Registry[type[Case]] = Registry(
    __name__,
    taylor_green="exact:TaylorGreen",
    kovasznay="exact:Kovasznay",
    cavity="separated:Cavity",
    channel="exact:Channel",
    backward_step="separated:BackwardStep",
    cylinder_channel="cylinders:CylinderChannel",
    cylinder="cylinders:Cylinder",
    cylinder_wake="cylinders:CylinderWake",
)
