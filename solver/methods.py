"""The networks, weightings and optimisers that a spec may name. Their names are known without importing torch."""

from typing import TYPE_CHECKING

from solver.registry import Registry

if TYPE_CHECKING:
    from collections.abc import Callable

    from solver.dense.optimizers import Optimizer
    from solver.networks import Kind
    from solver.state import Network
    from solver.weighting import Weighting

NETWORKS: "Registry[Kind]" = Registry("solver", patches="patches.trainer", dense="dense.trainer")
READERS: "Registry[Callable[..., Network]]" = Registry(
    "solver", patches="patches.network:unpack", dense="dense.network:unpack"
)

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
