"""The network and the device that a spec gets. Only a look at the GPU loads torch."""

from collections.abc import Iterable

from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.observations import Observations
from attn_pinn.solver.runtime.host import InputError
from attn_pinn.solver.spec import Spec, SpecError, Training
from attn_pinn.solver.spec.methods import NETWORKS

CPU_NETWORKS = ("patches", "fit")
"""`device: auto` keeps these on the CPU, since no GPU has been measured to train them faster."""


def network_for(spec: Spec) -> str:
    """As far as the spec tells. Unsteady observations may yet prove dense enough for a fit."""
    if spec.training.needs("dense"):
        return "dense"
    if not spec.problem.observations:
        return "patches"
    return "dense" if spec.problem.domain.t and spec.training.network != "fit" else "fit"


def wanted_device(spec: Spec) -> str:
    """`cpu`, `cuda`, or `auto` for a GPU if there is one."""
    device = spec.training.device
    return "cpu" if device == "auto" and network_for(spec) in CPU_NETWORKS else device


def gpu_fault() -> str | None:
    """Why no job can run on a GPU here. A card may report as available and still lack this torch's kernels."""
    import torch

    if not torch.cuda.is_available():
        return "torch finds no GPU here"
    try:
        square = torch.ones(2, 2, device="cuda")
        (square @ square).tanh().sum().item()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        headline = str(error).strip().partition("\n")[0]
        return f"the GPU cannot run torch {torch.__version__} ({headline})"
    return None


def device_for(spec: Spec) -> str:
    if (wanted := wanted_device(spec)) == "cpu":
        return "cpu"
    if (fault := gpu_fault()) and wanted == "cuda":
        raise InputError(f"training.device is cuda, but {fault}; use auto or cpu")
    return "cpu" if fault else "cuda"


def require_vectors(spec: Spec, tables: Iterable[Observations]) -> None:
    if network_for(spec) == "dense" and not any(table.is_vector.any() for table in tables):
        why = (
            "an unsteady flow, or the dense network, needs u and v together at some points, beside any taps and "
            "probes; map the component that is missing, or add a dataset of vectors"
        )
        raise SpecError([(("problem", "observations"), why)])


def resolve(spec: Spec, flow: Flow) -> Training:
    """The user's settings, with the recipe's in place of those left out."""
    name, device = network_for(spec), device_for(spec)
    if flow.observations:
        require_vectors(spec, [flow.observations])
    if flow.observations and not spec.training.needs("dense") and NETWORKS["fit"].suits(flow, spec.training):
        name, device = "fit", "cpu"
    chosen = spec.training.model_copy(update={"network": name, "device": device})
    return Training(**NETWORKS[name].defaults(flow, chosen) | chosen.model_dump(exclude_none=True))
