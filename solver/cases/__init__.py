"""Built-in flows. A case only returns the long form of a problem: the solver never sees its name."""

from solver.cases.base import Case
from solver.cases.cylinders import Cylinder, CylinderChannel, CylinderWake
from solver.cases.exact import Channel, Kovasznay, TaylorGreen
from solver.cases.separated import BackwardStep, Cavity

CASES: dict[str, type[Case]] = {
    "taylor_green": TaylorGreen,
    "kovasznay": Kovasznay,
    "cavity": Cavity,
    "channel": Channel,
    "backward_step": BackwardStep,
    "cylinder_channel": CylinderChannel,
    "cylinder": Cylinder,
    "cylinder_wake": CylinderWake,
}
