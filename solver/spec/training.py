"""How to train. Whatever is left out, the recipe fills in."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from attn_pinn.solver.spec.methods import NETWORKS, OPTIMIZERS, WEIGHTINGS
from attn_pinn.solver.spec.schema import Name, Positive, Strict

SHARED = (
    "recipe",
    "max_seconds",
    "steps",
    "seed",
    "device",
    "init_from",
    "network",
    "weighting",
    "optimizer",
)
PATCHES_ONLY = ("tolerance", "patch_order", "max_patches")
MAX_WINDOWS = 2000

Points = Annotated[int, Field(ge=16, le=1_048_576)]
Weight = Annotated[Positive, Field(le=1e12)]
if TYPE_CHECKING:
    NetworkName = str
    WeightingName = str
    OptimizerName = str
else:
    NetworkName = Literal[*NETWORKS]
    WeightingName = Literal[*WEIGHTINGS]
    OptimizerName = Literal[*OPTIMIZERS]


class Training(Strict):
    recipe: Literal["auto", "paper"] = "auto"
    max_seconds: Annotated[Positive, Field(le=7 * 86_400)] | None = None
    """The budget for training, compiling included, over all attempts."""
    steps: Annotated[int, Field(ge=1, le=100_000_000)] | None = None
    """The most optimiser steps. Beside `max_seconds`, whichever comes first ends the run."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    device: Literal["auto", "cpu", "cuda"] = "auto"
    init_from: Name | None = None
    """The id of a job whose model training starts from."""
    network: NetworkName | None = None
    """`auto` takes `patches`, or `fit` for observations; and `dense` for its own settings or sparse unsteady data."""
    weighting: WeightingName = "attention"
    attention_keys: Annotated[int, Field(ge=2, le=16_384)] | None = None
    """The points to which each point attends. As many as there are points give attention in its full form."""
    optimizer: OptimizerName | None = None

    # The patch network.
    tolerance: Annotated[float, Field(ge=1e-12, le=0.1)] | None = None
    """The estimated velocity error, relative to the flow's speed, at which refinement stops."""
    patch_order: Annotated[int, Field(ge=3, le=16)] | None = None
    """A patch has as many features as a polynomial of this degree has terms."""
    max_patches: Annotated[int, Field(ge=4, le=20_000)] | None = None

    # The dense network.
    time_windows: Annotated[int, Field(ge=1, le=MAX_WINDOWS)] | None = None
    """The equal parts of the span on which the network is trained in turn, each from the end of the last."""
    layers: Annotated[int, Field(ge=1, le=32)] | None = None
    """The number of hidden layers."""
    width: Annotated[int, Field(ge=2, le=1024)] | None = None
    fourier_features: Annotated[int, Field(ge=0, le=512)] | None = None
    """Pairs of a sine and a cosine that the network sees beside the coordinates."""
    fourier_scale: Annotated[Positive, Field(le=1e4)] | None = None
    """Their typical wavenumber, per width of the largest obstacle or else of the domain."""
    learning_rate: Annotated[Positive, Field(le=1e12)] | None = None
    """The rate at the end of the warm-up."""
    final_learning_rate: Annotated[float, Field(ge=0, le=1e12)] | None = None
    """The rate at the end of the cosine decay."""
    warmup_steps: Annotated[int, Field(ge=0, le=100_000_000)] | None = None
    collocation_points: Points | None = None
    """The points at which a step takes the residual of the equations."""
    boundary_points: Points | None = None
    """The points of a step on the boundary. As many again lie at the start of an unsteady flow."""
    data_points: Points | None = None
    """The most observations that a step uses."""
    move_points: bool | None = None
    """Whether `attention` and `rba` decide where points are drawn, instead of multiplying their residuals."""
    boundary_weight: Weight | None = None
    """β, the factor of the boundary and initial conditions in the loss."""
    divergence_weight: Weight | None = None
    """γ, the factor of the divergence in the loss."""
    data_weight: Weight | None = None
    """The factor of the observations in the loss. If it is left out, it follows the noise that is found."""
    precision: Literal["float32", "float64"] | None = None
    compile: bool | None = None
    """Whether to compile the pointwise steps. If it is left out, they are compiled when that saves time."""

    def needs(self, network: str) -> list[str]:
        """The settings that are given and that only this kind of network can honour."""
        given = [key for key, value in self if value is not None and key not in SHARED]
        own = [key for key in given if (key in PATCHES_ONLY) == (network == "patches")]
        if network == "dense":
            own += ["recipe"] * (self.recipe == "paper")
            own += ["optimizer"] * (self.optimizer not in (None, "gauss_newton"))
        return own + ["network"] * (self.network == network)
