"""Where the patch network's arrays lie. On a CPU they are NumPy's, whose calls are cheaper and products faster."""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

BATCH, GPU_BATCH = 1 << 21, 1 << 28
"""The entries of the matrices that are worked on together. On a CPU they stay within the cache."""
WORTH_SHARING = 1 << 18
"""Fewer entries are done before another thread has woken."""
MOST_THREADS = 8
"""Threads take turns at the Python between their products, so more would only wait."""
SMALLEST_HALF = 20
"""LAPACK inverts a smaller matrix as fast as products do."""
_HELPERS = ContextVar[tuple[ThreadPoolExecutor, ...]]("helpers", default=())


@contextmanager
def own_threads() -> Iterator[None]:
    """Within it, `Device.in_batches` has as many threads as BLAS had, and BLAS has one.

    The products are too small for BLAS to share out, and its waiting threads would slow all else.
    """
    threads = min((each["num_threads"] for each in _blas().info()), default=os.cpu_count() or 1)
    with ExitStack() as stack:
        stack.enter_context(_blas().limit(limits=1))
        helpers = [stack.enter_context(ThreadPoolExecutor(1)) for _ in range(1, min(threads, MOST_THREADS))]
        stack.callback(_HELPERS.reset, _HELPERS.set(tuple(helpers)))
        yield


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class Device:
    """`xp` is the module whose functions serve its arrays."""

    def __init__(self, name: str = "cpu") -> None:
        self.name = name
        self.xp: Any = np if name == "cpu" else import_module("torch")

    def put(self, array: Any) -> Any:
        return array if self.xp is np else self.xp.tensor(np.ascontiguousarray(array), device=self.name)

    def get(self, array: Any) -> NDArray[Any]:
        return array if self.xp is np else array.cpu().numpy()

    def zeros(self, shape: Any, like: Any = None) -> Any:
        return self.xp.zeros(shape, dtype=self.xp.float64 if like is None else like.dtype, device=self.name)

    def like(self, array: Any, dtype: Any) -> Any:
        return array.astype(dtype, copy=False) if self.xp is np else array.to(dtype)

    def inverse(self, matrices: Any) -> Any:
        """`inv_ex` does not wait for the host to check its result."""
        return np.linalg.inv(matrices) if self.xp is np else self.xp.linalg.inv_ex(matrices)[0]

    def inverse_by_halves(self, matrices: Any) -> Any:
        """Mostly by products, which are faster. It does not pivot between halves, so each must have an inverse."""
        half = matrices.shape[1] // 2
        if 2 * half <= SMALLEST_HALF or self.xp is not np:
            return self.inverse(matrices)
        first = self.inverse_by_halves(matrices[:, :half, :half])
        right, below = first @ matrices[:, :half, half:], -matrices[:, half:, :half]
        second = self.inverse_by_halves(matrices[:, half:, half:] + below @ right)
        inverse = np.empty_like(matrices)
        inverse[:, half:, half:] = second
        inverse[:, half:, :half] = lower = second @ (below @ first)
        inverse[:, :half, half:] = -(right @ second)
        inverse[:, :half, :half] = first - right @ lower
        return inverse

    def in_batches(
        self, work: Callable[[slice], None], count: int, entries: int, tick: Callable[[], None]
    ) -> None:
        """Call `work` on slices that cover `count` items of so many entries, side by side within `own_threads`."""
        helpers = _HELPERS.get() if self.xp is np else ()
        threads = max(min(count * entries // WORTH_SHARING, len(helpers) + 1), 1)
        rounds = math.ceil(count * entries / threads / (BATCH if self.xp is np else GPU_BATCH))
        parts = min(rounds * threads, count)
        batches = [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
        for start in range(0, parts, threads):
            tick()
            mine, *theirs = batches[start : start + threads]
            others = [helper.submit(work, some) for helper, some in zip(helpers, theirs, strict=False)]
            work(mine)
            for other in others:
                other.result()
