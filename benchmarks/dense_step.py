"""One Adam step of the paper's 8 × 128 network with attention, beside its peers and its matrix products alone.

python -m benchmarks.dense_step [--device cuda] [--points N]

Each row runs in a process of its own. With `--device cuda` JAX joins in; that has not yet been run on a GPU.
"""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from statistics import median

import torch

from attn_pinn.solver.dense.trainer import ALLOCATOR_BYTES
from attn_pinn.solver.intake.wellposed import parse_spec
from attn_pinn.solver.runtime.products import product
from attn_pinn.solver.spec import Spec
from benchmarks.table import header, row
from benchmarks.training import trainer_for

LAYERS, WIDTH, BOUNDARY = 8, 128, 256
POINTS = {"cpu": 4096, "cuda": 8192}
SECONDS = 4
Step = Callable[[], object]


def spec_for(device: str, points: int, **training: object) -> Spec:
    training = {"recipe": "paper", "device": device, "collocation_points": points, **training}
    return parse_spec({"problem": {"case": "taylor_green"}, "training": training})


def ours(device: str, points: int, compile: bool) -> Step:
    trainer = trainer_for(spec_for(device, points, compile=compile))
    trainer.begin()
    return partial(trainer.advance, trainer.prepare(), 1e-3)


def products(
    device: str, points: int, multiply: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
) -> Step:
    """Each layer's three products, on the blocks that the step uses, with operands that stay in the cache."""
    network = trainer_for(spec_for(device, points)).network
    columns = [5 * (block.stop - block.start) for block in network.blocks(points, True)] + [BOUNDARY] * 2
    operands = {
        (rows, n): torch.randn(rows, n, device=device) for rows in (3, WIDTH) for n in (3, WIDTH, *columns)
    }

    def step() -> None:
        for n in columns:
            for layer, (below, above) in enumerate(pairwise([3, *[WIDTH] * LAYERS, 3])):
                multiply(operands[above, below], operands[below, n])
                multiply(operands[above, n], operands[below, n].T)
                if layer:
                    multiply(operands[below, above], operands[above, n])

    return step


def deepxde(device: str, points: int) -> Step:
    from benchmarks.peers import deepxde_flow  # It takes the GPU by itself, if there is one.

    return deepxde_flow.adam_step(spec_for(device, points), LAYERS, WIDTH, points, BOUNDARY)


def jax(device: str, points: int) -> Step:
    from benchmarks.peers import jax_step

    return jax_step.adam_step(LAYERS, WIDTH, points, BOUNDARY)


def measure(make: Callable[[str, int], Step], device: str, points: int) -> tuple[float, float]:
    """The median milliseconds of a step, and the peak megabytes of the process or, on a GPU, of torch there."""
    torch.empty(ALLOCATOR_BYTES, dtype=torch.uint8)  # Every row gets the allocator as the trainer leaves it.
    step, times = make(device, points), [0.0]
    for _ in range(3):
        step()
    while sum(times) < SECONDS:
        started = time.perf_counter()
        step()
        if device == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    on_host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return 1e3 * median(times[1:]), (torch.cuda.max_memory_reserved() if device == "cuda" else on_host) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--points", type=int)
    parser.add_argument("--jax", action="store_true", help="include JAX on a CPU too")
    options = parser.parse_args()
    on_gpu = options.device == "cuda"
    points = options.points or POINTS[options.device]

    rows: dict[str, Callable[[str, int], Step]] = {
        "attn-pinn": partial(ours, compile=True),
        "attn-pinn, not compiled": partial(ours, compile=False),
        "DeepXDE on torch": deepxde,
        "The products alone, as the step does them": partial(products, multiply=product),
        "The products alone, by `torch.mm`": partial(products, multiply=torch.mm),
    }
    if on_gpu or options.jax:
        rows["JAX, jitted forward mode (its GPU memory is not counted)"] = jax
    print(f"{points:,} points, float32, {options.device}, {torch.get_num_threads()} threads.\n")
    header("", "ms a step", "Beside attn-pinn", "Peak MB")
    first = None
    for name, make in rows.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            milliseconds, megabytes = pool.submit(measure, make, options.device, points).result()
        first = first or milliseconds
        row([name, f"{milliseconds:.3g}", f"{milliseconds / first:.2f}×", f"{megabytes:.0f}"])


if __name__ == "__main__":
    main()
