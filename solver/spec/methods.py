"""The networks, weightings and optimisers that a spec may name. Their names are known without importing torch."""

from typing import Any

from attn_pinn.solver.runtime.registry import Registry

NETWORKS: Registry[Any] = Registry(
    "attn_pinn.solver", patches="patches.trainer", dense="dense.training", fit="fitting.trainer"
)
READERS: Registry[Any] = Registry(
    "attn_pinn.solver",
    patches="patches.fields.network:unpack",
    dense="dense.network:unpack",
    dense_windows="dense.windows:unpack",
    splines="fitting.network:unpack",
)

WEIGHTINGS: Registry[Any] = Registry(
    "attn_pinn.solver.weighting",
    attention="attention:Attention",
    none="none:Uniform",
    gradnorm="gradnorm:GradNorm",
    rba="rba:ResidualBased",
)

OPTIMIZERS: Registry[Any] = Registry(
    "attn_pinn.solver.dense.optimizers",
    adam="adam:Adam",
    soap="soap:Soap",
    gauss_newton="gauss_newton:GaussNewton",
)
