"""One dense tanh network for the whole flow: the paper's method, and the one that fits observations."""

from solver.dense.network import unpack
from solver.dense.settings import defaults
from solver.dense.trainer import train

__all__ = ["defaults", "train", "unpack"]
