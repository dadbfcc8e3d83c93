"""Scaled dot-product attention over the residuals: softmax(QKᵀ/√d)V."""

import math
from typing import Any

import numpy as np

from attn_pinn.solver.weighting.base import PLACE_FEATURES, Weighting

SHARPNESS = 4.0
"""At the start a place attends to the keys within about 1/SHARPNESS of it."""
RATE = 0.03
"""Of the maps, which can so change by their own size in about a hundred updates."""
FORGETTING = 0.1
"""Of the gradient's moments in an update. The residual keeps moving, so they remember only about ten."""
BATCH = 256
"""The places whose residuals one update learns from: plenty for the 40 entries of the maps."""
LEAST_SCORE = -30.0
"""Below a place's best. Farther keys would get denormal shares, on which a CPU is very slow."""
DEPTH = 8
"""Of queries and keys, padded with zeros to a size that the fused attention kernels take."""
SCORES = 1 << 17
"""Those that NumPy works on together. They stay within the cache."""
GOLDEN = (math.sqrt(5) - 1) / 2
"""Its multiples spread evenly, so the keys change from update to update without random numbers."""


class Attention(Weighting):
    """A place's weight is the size of the residual at the keys to which it attends.

    The keys are `keys` of the latest points, or all of them; a key's value is the size of its residual. Queries
    are made of a place, and keys of a place and its residual. Descent on the weighted loss would only hide the
    residual, so the maps to Q and K have an objective of their own: to predict the residual's size at places
    that are not keys. They learn along which directions, in space, time and wall distance, it is alike.
    """

    pointwise = True

    def __init__(self, keys: int) -> None:
        super().__init__(keys)
        query = SHARPNESS * np.eye(PLACE_FEATURES + 1, PLACE_FEATURES, dtype=np.float32)
        self.maps: Any = np.stack([query, query])
        """From a place and 1 to its query, and from a place and its residual to its key. They take in 1/√d."""
        self.moments: Any = np.zeros((2, *self.maps.shape), np.float32)
        self.memory: Any = np.zeros((keys, PLACE_FEATURES + 1), np.float32)
        self.updates: Any = np.zeros((), np.int64)

    def importance(self, places: Any) -> Any:
        (query, key), value = self._projected(places), self.xp.exp(self.memory[:, -1])
        if self.xp is np:
            parts = np.array_split(query, len(query) * len(key) // SCORES + 1)
            return np.concatenate([self._softmax(part @ key.T) @ value for part in parts])
        functional = self.xp.nn.functional
        query, key = (functional.pad(side, (0, DEPTH - side.shape[1])) for side in (query, key))
        sides = (side[None, None] for side in (query, key, value[:, None].expand(-1, DEPTH).contiguous()))
        return functional.scaled_dot_product_attention(*sides, scale=1.0)[0, 0, :, 0]

    def learn(self, places: Any, residual: Any) -> None:
        xp, n = self.xp, len(places)
        self.updates += 1
        known = xp.column_stack([self._single(places), xp.log(self._sizes(residual))])
        turn = xp.asarray(xp.asarray(self.updates, dtype=xp.float64) * GOLDEN % 1 * n, dtype=xp.int64)
        keys = (xp.arange(self.keys, device=known.device) * n // self.keys + turn) % n
        batch = (xp.arange(BATCH, device=known.device) * n // BATCH + turn + 1) % n
        self.memory[...] = known[keys]
        self._descend(self.gradient(known[batch], itself=batch[:, None] == keys))

    def gradient(self, batch: Any, itself: Any) -> Any:
        """By the maps, of the gamma deviance between the batch's residuals and what attention makes of them."""
        xp, places = self.xp, batch[:, :-1]
        (query, key), value = self._projected(places), xp.exp(self.memory[:, -1])
        shares = self._softmax(xp.where(itself, -1e9, query @ key.T))
        predicted = shares @ value
        by_predicted = (1 - xp.exp(batch[:, -1]) / predicted) / predicted / len(batch)
        by_scores = shares * (value - predicted[:, None]) * by_predicted[:, None]
        by_query, by_key = by_scores @ key[:, :-1], by_scores.T @ query
        by_key = by_key[:, :-1] - by_key[:, -1:] * key[:, :-1]
        return xp.stack([self._with_ones(places).T @ by_query, self.memory.T @ by_key])

    def _descend(self, gradient: Any) -> None:
        self.moments += FORGETTING * (self.xp.stack([gradient, gradient * gradient]) - self.moments)
        self.maps -= RATE * self.moments[0] / (self.moments[1] ** 0.5 + 1e-12)

    def _projected(self, places: Any) -> tuple[Any, Any]:
        """Q and K. One further column makes their product -|q - k|²/2, up to a constant for each query.

        Attention therefore starts local.
        """
        key = self.memory @ self.maps[1]
        query = self._with_ones(places @ self.maps[0, :-1] + self.maps[0, -1])
        return query, self.xp.column_stack([key, -0.5 * (key * key).sum(1)])

    def _with_ones(self, rows: Any) -> Any:
        return self.xp.column_stack([rows, self.xp.ones_like(rows[:, 0])])

    def _softmax(self, scores: Any) -> Any:
        shares = self.xp.exp((scores - self.xp.amax(scores, 1)[:, None]).clip(LEAST_SCORE))
        return shares / shares.sum(1)[:, None]
