"""Small tanh networks on the patches of a quadtree, trained by Gauss–Newton. `auto` uses them for forward flows."""

from solver.patches.network import unpack
from solver.patches.trainer import defaults, train

__all__ = ["defaults", "train", "unpack"]
