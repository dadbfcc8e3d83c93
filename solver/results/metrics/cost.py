"""What a run took."""

import re
import sys
from pathlib import Path
from typing import Any

from attn_pinn.solver.runtime.control import Control


def cost(control: Control, device: str) -> dict[str, Any]:
    return {
        "train_seconds": control.train_seconds,
        "compile_seconds": control.compile_seconds,
        "steps": control.step,
        "peak_memory_bytes": _peak_gpu_bytes() if device == "cuda" else peak_resident_bytes(),
        "device": device,
    }


def _peak_gpu_bytes() -> int:
    import torch

    return torch.cuda.max_memory_allocated()


def peak_resident_bytes() -> int | None:
    if sys.platform == "linux":  # Unlike getrusage, this is a peak that a worker can reset between jobs.
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return None
