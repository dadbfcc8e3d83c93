"""The interface of a weighting, which by itself weights nothing."""

from typing import Any, ClassVar

import numpy as np

from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.types import Array
from attn_pinn.solver.weighting.places import places

FLOOR = 0.1
"""No point weighs less, so a small weighted residual still bounds the plain one."""

LEAST_SIZE = 1e-3
"""Of a residual, beside the mean. Its logarithm stays bounded where the residual happens to cross zero."""

PLACE_FEATURES = 4
"""A place is x, y, t and the logarithm of the distance to a wall, each brought into [-1, 1]."""

TERMS = ("momentum", "divergence", "boundary", "data")


class Weighting:
    """Gives each place a weight for its momentum residual, and each term of the loss a factor.

    It works on NumPy's arrays, so that the patch network need not load torch, or after `to` on torch's tensors.
    All state lies in arrays of fixed shape that change in place, and no method reads a value back to the host.
    So `state` is a complete checkpoint, and a CUDA graph can replay a call and `learn`.
    """

    pointwise: ClassVar[bool] = False
    """Whether weights differ from place to place. If not, `learn` does nothing."""
    balances: ClassVar[bool] = False
    """Whether `balance` wants calling now and then."""

    def __init__(self, keys: int) -> None:
        self.keys = keys
        self.xp: Any = np
        """The module whose functions serve its arrays."""
        self.factors: Any = np.ones(len(TERMS), np.float32)
        """What multiplies each of TERMS."""

    def state(self) -> dict[str, Any]:
        """Whatever a subclass keeps is an array."""
        return {name: each for name, each in vars(self).items() if name not in ("keys", "xp")}

    def to(self, device: Any) -> None:
        import torch

        self.xp = torch
        vars(self).update({name: torch.asarray(each, device=device) for name, each in self.state().items()})

    def __call__(self, places: Any) -> Any:
        """The weights (n,) of `places` (n, 4): at least FLOOR, with mean 1 over these places."""
        importance = self.importance(self._single(places))
        return self.xp.asarray(FLOOR + (1 - FLOOR) * importance / importance.mean(), dtype=places.dtype)

    def field(self, places: Any) -> Any:
        """The weights as a function of place alone, with a mean near 1 over the places last learned from."""
        return FLOOR + (1 - FLOOR) * self.importance(self._single(places))

    def on(self, flow: Flow, xy: Array, t: Array) -> Array:
        """`field` at points (n, 2) and times (k, n) or (k, 1) of a flow."""
        return np.array([self.field(row) for row in places(flow, xy, t)], float)

    def importance(self, places: Any) -> Any:
        """Positive, and about 1 on average."""
        return self.xp.ones_like(places[:, 0])

    def learn(self, places: Any, residual: Any) -> None:
        """Take in the unweighted residual (n, rows) of momentum, and of any scalars, at `places` (n, 4)."""

    def balance(self, gradient_norms: Any) -> None:
        """Take in the norm of each term's gradient, without its factor; zero for a term that is absent."""

    def _single(self, array: Any) -> Any:
        return self.xp.asarray(array, dtype=self.factors.dtype)

    def _sizes(self, residual: Any) -> Any:
        """The lengths of the residuals over their mean: positive and finite, whatever comes in."""
        with np.errstate(over="ignore"):
            size = self.xp.linalg.vector_norm(self._single(residual), axis=1)
        size = self.xp.nan_to_num(size, nan=0.0, posinf=0.0) + 1e-20
        return size / size.mean() + LEAST_SIZE
