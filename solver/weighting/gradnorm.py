"""Gradient balancing, after Wang, Teng and Perdikaris (2021)."""

from typing import Any

from attn_pinn.solver.weighting.base import Weighting

RATE = 0.1
"""The share of the way, in the logarithm, that an update goes. One batch's gradients are too noisy for more."""
LIMITS = (0.01, 100.0)
"""Of a factor. A term that is nearly met has nearly no gradient, and would get a factor without bound."""


class GradNorm(Weighting):
    """Moves each term's factor to where its gradient is as long as the momentum term's."""

    balances = True

    def balance(self, gradient_norms: Any) -> None:
        ratio = self._single(gradient_norms[0] / gradient_norms)
        wanted = self.xp.where(self.xp.isfinite(ratio) & (ratio > 0), ratio.clip(*LIMITS), self.factors)
        self.factors *= (wanted / self.factors) ** RATE
