"""The quickest matrix product that torch has for a device and a precision."""

import functools

import torch
from torch import Tensor

ONEDNN_WORK = 1 << 19
"""Multiplications below which oneDNN's cost for a call outweighs its faster kernels."""


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`. On an AMD processor oneDNN does this in float32 twice as fast as torch's default, MKL."""
    work = left.numel() * right.shape[1]
    if left.is_cpu and left.dtype == torch.float32 and work >= ONEDNN_WORK and _has_onednn():
        return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")
    return left @ right


@functools.cache
def _has_onednn() -> bool:
    return torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_linear_pointwise")
