"""A stand-in for a GPU holds the solvers to its rules about where tensors lie. It runs none of CUDA's kernels."""

import numpy as np
import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from attn_pinn.solver.classical.grid import PolarGrid
from attn_pinn.solver.classical.marching import March
from attn_pinn.solver.classical.operators import Operators
from attn_pinn.solver.classical.probes import Probe
from attn_pinn.solver.classical.street import momentum_residual
from benchmarks import gpu_checks
from benchmarks.training import fit, relative_error, velocity
from tests.solver.dense import test_observations as observed
from tests.solver.flows import REST, box, circle

CUDA = torch.device("cuda")
MAY_MIX = {Tensor.__getitem__, Tensor.__setitem__, Tensor.copy_}


def on_gpu(value):
    if isinstance(value, Tensor):
        return getattr(value.untyped_storage(), "on_gpu", False)
    return isinstance(value, str | torch.device) and str(value) == "cuda"


def marked(tensor):
    tensor.untyped_storage().on_gpu = True
    return tensor


class StandIn(TorchFunctionMode):
    """Marks the memory of tensors that were asked for on `cuda`, and of all that is computed from them."""

    calls = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        given = tree_leaves((args, kwargs))
        if function is torch._C._nn._parse_to or not any(map(on_gpu, given)):
            return function(*args, **kwargs)
        self.calls += 1
        if function == Tensor.device.__get__:
            return CUDA
        assert function not in (Tensor.numpy, Tensor.__array__), "NumPy cannot read a GPU's memory"
        if function is Tensor.cpu:
            return args[0].clone()
        moves = function is Tensor.to or "device" in kwargs
        if function in MAY_MIX:
            assert on_gpu(args[0]) or function is Tensor.copy_, "a GPU's tensor is used in one on the host"
        elif not moves:
            on_host = [each for each in given if isinstance(each, Tensor) and each.ndim and not on_gpu(each)]
            assert not on_host, f"{function.__name__} mixes devices"
        args, kwargs = tree_map_only((str, torch.device), lambda d: "cpu" if on_gpu(d) else d, (args, kwargs))
        result = function(*args, **kwargs)
        if function is Tensor.copy_:
            return result
        if function is Tensor.to and len(args) > 1 and isinstance(args[1], Tensor) and not on_gpu(args[1]):
            return result.clone()
        return tree_map_only(Tensor, lambda t: marked(t.clone() if moves and not on_gpu(t) else t), result)


@pytest.fixture(autouse=True)
def _has_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "max_memory_allocated", lambda: 0)


@pytest.mark.parametrize(
    "misuse",
    [lambda t: t + torch.ones(2), lambda t: t.numpy(), np.asarray, lambda t: torch.ones(2)[t.long()]],
)
def test_the_stand_in_refuses_what_a_gpu_would(misuse):
    with StandIn(), pytest.raises(AssertionError):
        misuse(torch.zeros(2, device="cuda") * 2)


LID = {"top": {"type": "velocity", "u": 1, "v": 0}, "nu": 0.02, "obstacles": [circle([0.5, 0.4], 0.2)]}
STIRRED, STARTED = box(**LID), box(**LID, t=(0, 0.5), initial=REST)
DENSE = {"layers": 2, "width": 12, "fourier_features": 2, "steps": 12}
DENSE |= {"collocation_points": 64, "boundary_points": 32}


@pytest.mark.parametrize(
    ("problem", "training"),
    [
        (STIRRED, {"steps": 4}),
        (STARTED, {"steps": 12, "weighting": "rba", "max_patches": 40}),
        (STARTED, DENSE | {"optimizer": "adam", "move_points": False}),
        (STIRRED, DENSE | {"optimizer": "soap", "weighting": "gradnorm", "steps": 10}),
        (STIRRED, DENSE | {"optimizer": "gauss_newton", "weighting": "rba"}),
    ],
)
def test_a_run_keeps_its_tensors_on_their_device(solve, problem, training):
    with StandIn() as gpu:
        outcome, there, _ = solve(problem, **training, device="cuda")
    _, here, _ = solve(problem, **training, device="cpu")
    assert outcome.metrics["cost"]["device"] == "cuda" and gpu.calls > 1000
    flows = (velocity(model.evaluate([0.2, 0.8], [0.9, 0.8], model.t_reached)) for model in (there, here))
    assert relative_error(*flows) < 1e-3


def test_so_does_a_fit_to_measurements():
    training = DENSE | {"steps": 101, "data_points": 64, "weighting": "gradnorm"}
    with StandIn() as gpu:
        _, trained, _ = fit(
            observed.problem({"guess": 0.2}), training, observed.samples(observed.kovasznay, 100)
        )
    assert gpu.calls > 1000 and trained.metrics["inferred"]["kinematic_viscosity_uncertainty"] > 0


def test_so_does_the_classical_solver():
    def wake(device):
        operators = Operators(PolarGrid(32, 33, 7.0), 50, device)
        march, probe = (
            March(operators, np.zeros((32, 33)), 0.01),
            Probe(operators, np.ones(2), np.arange(2.0)),
        )
        march.advance(5)
        drag, _ = operators.forces(march.vorticity).tolist()
        return [drag, momentum_residual(march, probe), *probe(operators.fields(march.vorticity)["p"])]

    with StandIn():
        there = wake("cuda")
    assert there == pytest.approx(wake("cpu"))


class Repeatable(TorchDispatchMode):
    """Refuses the sums of floats that a GPU takes in no fixed order, after `torch.use_deterministic_algorithms`."""

    UNORDERED = (
        "index_add",
        "index_reduce",
        "scatter_add",
        "scatter_reduce",
        "put",
        "bincount",
        "histc",
        "cumsum",
    )

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name = operation.overloadpacket.__name__.strip("_")
        accumulates = name.startswith("index_put") and any(each is True for each in args[3:4])
        if name in self.UNORDERED or accumulates:
            floats = [each for each in args if isinstance(each, Tensor) and each.is_floating_point()]
            assert not floats, f"{name} is not repeatable on a GPU"
        return operation(*args, **kwargs or {})


def test_a_sum_in_no_fixed_order_is_refused():
    with Repeatable(), pytest.raises(AssertionError, match="index_add"):
        torch.zeros(2).index_add_(0, torch.tensor([0, 0]), torch.ones(2))


@pytest.mark.parametrize(
    ("optimizer", "weighting"), [("soap", "attention"), ("adam", "rba"), ("gauss_newton", "gradnorm")]
)
def test_the_dense_network_takes_no_such_sum(optimizer, weighting):
    training = DENSE | {"optimizer": optimizer, "weighting": weighting, "steps": 6, "device": "cpu"}
    with Repeatable():
        trained = fit(observed.problem({"guess": 0.2}), training, observed.samples(observed.kovasznay, 50))[1]
    assert trained.stop == "steps"


def test_nor_does_the_classical_solver():
    with Repeatable():
        assert gpu_checks.classical("cpu") == 0


def test_auto_takes_the_gpu_for_the_dense_network_only(solve):
    with StandIn():
        devices = [solve(STIRRED, **how)[0].metrics["cost"]["device"] for how in ({"steps": 1}, DENSE)]
    assert devices == ["cpu", "cuda"]


def test_a_card_that_cannot_run_torch_is_passed_over_or_named(solve, monkeypatch):
    def no_kernel(*_):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging consider...")

    monkeypatch.setattr(torch.cuda, "_lazy_init", no_kernel)
    assert solve(STIRRED, **DENSE)[0].metrics["cost"]["device"] == "cpu"
    assert "no kernel image is available); use auto" in solve(STIRRED, **DENSE, device="cuda")[0].error
