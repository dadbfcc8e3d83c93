"""One layer's work on channels: a matrix product, then a pointwise step, and the way back through both.

A layer's output has the shape (neurons, channels, points). The channels are the value, its derivatives by x and y,
by t if the flow is unsteady, and its Laplacian. Where no derivative is needed, there is the value alone.
"""

import functools
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

import torch
from torch import Tensor

logger = logging.getLogger(__name__)

CHANNELS = ("", "_x", "_y", "_t", "_laplacian")
"""What each adds to a field's name in a `State`."""


def times_slope(channel: Tensor, s: Tensor) -> Tensor:
    """`channel` × (1 − s²), the slope of tanh where its value is s, in one pass over memory."""
    return torch.ops.aten.tanh_backward.default(channel, s)


def activate(z: Tensor, bias: Tensor) -> Tensor:
    """The channels of tanh(z + bias), from those of z."""
    if z.shape[1] == 1:
        return torch.tanh(z + bias[:, None, None])
    value, *slopes, laplacian = z.unbind(1)
    s = torch.tanh(value + bias[:, None])
    bend = torch.addcmul(slopes[0] * slopes[0], slopes[1], slopes[1])
    curvature = torch.addcmul(laplacian, s, bend, value=-2)
    return torch.stack([s, *(times_slope(channel, s) for channel in (*slopes, curvature))], dim=1)


def activate_back(a: Tensor, gradient: Tensor) -> Tensor:
    """The gradient by z, from the gradient by `a = activate(z, bias)`. It needs `a` only, so z is never kept."""
    if a.shape[1] == 1:
        return times_slope(gradient, a)
    s, a_x, a_y, *a_rest = a.unbind(1)
    _, g_x, g_y, *g_rest = channels = gradient.unbind(1)
    d_g, d_g_x, d_g_y, *d_g_rest = (times_slope(channel, s) for channel in channels)
    # What reaches z through the factor d = 1 − s² of every derivative, and through s in the Laplacian.
    through_d = torch.addcmul(a_x * g_x, a_y, g_y)
    for a_channel, g_channel in zip(a_rest, g_rest, strict=True):
        through_d = torch.addcmul(through_d, a_channel, g_channel)
    through_s = torch.addcmul(a_x * a_x, a_y, a_y)
    bent = s * g_rest[-1]
    return torch.stack(
        [
            torch.addcmul(torch.addcmul(d_g, s, through_d, value=-2), through_s, g_rest[-1], value=-2),
            torch.addcmul(d_g_x, bent, a_x, value=-4),
            torch.addcmul(d_g_y, bent, a_y, value=-4),
            *d_g_rest,
        ],
        dim=1,
    )


class Pointwise(NamedTuple):
    forward: Callable[[Tensor, Tensor], Tensor]
    backward: Callable[[Tensor, Tensor], Tensor]


EAGER = Pointwise(activate, activate_back)
COMPILING = threading.Lock()
"""Held by the thread that compiles, which runs kernels on the device and may outlast the job that started it."""
HEED_SECONDS = 0.05
"""Between two looks, during a compilation, at whether the job must stop: too short for a user to notice."""


@functools.cache
def fused(device: torch.device, dtype: torch.dtype, channels: int) -> Pointwise:
    """Each step as one compiled loop for any size, or EAGER on a machine that cannot compile."""
    compiled = Pointwise(*(torch.compile(step, dynamic=True) for step in EAGER))
    try:
        # Any sizes will do that differ from each other, so that the compiler does not take them for one.
        z = torch.zeros(96, channels, 1000, device=device, dtype=dtype)
        compiled.backward(compiled.forward(z, z.new_zeros(96)), z)
    except torch._dynamo.exc.TorchDynamoException as error:
        logger.warning(
            "Training without compiled kernels, which is slower: %s", str(error).partition("\n")[0]
        )
        return EAGER
    return compiled


def fused_within(seconds: float, like: Tensor, channels: int, heed: Callable[[], None]) -> Pointwise:
    """Compile in a thread, and call `heed` meanwhile. If that raises, or the time is up, the thread ends alone."""

    def compile_alone() -> Pointwise:
        with COMPILING:
            return fused(like.device, like.dtype, channels)

    deadline, pool = time.monotonic() + seconds, ThreadPoolExecutor(1)
    compiling = pool.submit(compile_alone)
    pool.shutdown(wait=False)
    while wait([compiling], timeout=HEED_SECONDS).not_done:
        heed()
        if time.monotonic() > deadline:
            return EAGER
    return compiling.result()
