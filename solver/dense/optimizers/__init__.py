"""The optimisers, one a file."""

from solver.dense.optimizers.adam import Adam
from solver.dense.optimizers.base import Optimizer
from solver.dense.optimizers.gauss_newton import GaussNewton
from solver.dense.optimizers.soap import Soap

__all__ = ["OPTIMIZERS", "Optimizer"]

OPTIMIZERS: dict[str, type[Optimizer]] = {"adam": Adam, "soap": Soap, "gauss_newton": GaussNewton}
