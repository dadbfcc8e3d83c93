"""The optimisers, one a file. `solver.methods` lists them."""

from solver.dense.optimizers.base import Optimizer

__all__ = ["Optimizer"]
