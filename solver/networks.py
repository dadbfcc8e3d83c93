"""The kinds of network, and which one a spec gets."""

from typing import TYPE_CHECKING, Any, Protocol

import torch

from solver.control import Control, Trained
from solver.flow import Flow
from solver.host import InputError
from solver.methods import NETWORKS
from solver.spec import Spec, Training

if TYPE_CHECKING:
    from solver.model import Model


class Kind(Protocol):
    """What the trainer of a kind offers."""

    def defaults(self, flow: Flow, training: Training) -> dict[str, Any]: ...
    def train(self, flow: Flow, training: Training, control: Control, start: "Model | None") -> Trained: ...


def device_for(training: Training) -> str:
    if training.device == "cuda" and not torch.cuda.is_available():
        raise InputError("training.device is cuda, but torch finds no GPU here; use auto or cpu")
    return "cuda" if training.device != "cpu" and torch.cuda.is_available() else "cpu"


def resolve(spec: Spec, flow: Flow) -> Training:
    """The user's settings, with the recipe's in place of those left out."""
    name = "dense" if spec.problem.observations or spec.training.needs("dense") else "patches"
    chosen = spec.training.model_copy(update={"network": name, "device": device_for(spec.training)})
    return Training(**NETWORKS[name].defaults(flow, chosen) | chosen.model_dump(exclude_none=True))
