"""The networks, weightings and optimisers that a spec may name. Their names are known without importing torch."""

from typing import TYPE_CHECKING

from solver.registry import Registry

if TYPE_CHECKING:
    from solver.dense.optimizers import Optimizer
    from solver.networks import Kind
    from solver.weighting import Weighting

NETWORKS: "Registry[Kind]" = Registry("solver", patches="patches", dense="dense")

WEIGHTINGS: "Registry[type[Weighting]]" = Registry(
    "solver.weighting",
    attention="attention:Attention",
    none="none:Uniform",
    gradnorm="gradnorm:GradNorm",
    rba="rba:ResidualBased",
)

OPTIMIZERS: "Registry[type[Optimizer]]" = Registry(
    "solver.dense.optimizers",
    adam="adam:Adam",
    soap="soap:Soap",
    gauss_newton="gauss_newton:GaussNewton",
)
