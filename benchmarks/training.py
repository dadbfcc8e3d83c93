"""Training without export or metrics, for the benchmarks that compare methods."""

import atexit
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np

from attn_pinn.solver.dense import training as dense
from attn_pinn.solver.dense.trainer import Trainer
from attn_pinn.solver.intake import recipe
from attn_pinn.solver.intake.wellposed import parse_spec
from attn_pinn.solver.physics.flow import Flow, Observations
from attn_pinn.solver.physics.trained import Trained
from attn_pinn.solver.results.model import Model
from attn_pinn.solver.runtime.control import Control
from attn_pinn.solver.runtime.host import Host
from attn_pinn.solver.runtime.types import Array
from attn_pinn.solver.spec import Spec
from attn_pinn.solver.spec.methods import NETWORKS
from attn_pinn.solver.spec.sources import Source, Values


class CpuControl(Control):
    """Spends the budget in processor time, which other work on the machine does not use up."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.began = time.process_time()

    @property
    def seconds(self) -> float:
        return time.process_time() - self.began


def _folder() -> Path:
    """For a run's files. It stays until the process ends, since a march's network goes on reading from it."""
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(prefix="attn-pinn-"), ignore_errors=True)
    return Path(folder)


def _no_data(source: Source) -> Values:
    raise KeyError(source)


def flow_of(spec: Spec, measured: Observations | None = None) -> Flow:
    """Of a spec that names no dataset besides its observations."""
    return Flow(spec.problem, _no_data, measured)


def trainer_for(spec: Spec, measured: Observations | None = None) -> Trainer:
    """The dense network's, without a budget, for taking single steps."""
    flow = flow_of(spec, measured)
    control = Control(Host(), _folder(), None, None)
    return dense.trainer_for(flow, recipe.resolve(spec, flow), control)


def train(
    spec: Spec,
    measured: Observations | None = None,
    host: Host | None = None,
    clock: Literal["processor", "wall"] = "processor",
    load: Callable[[Source], Values] = _no_data,
) -> tuple[Flow, Trained, Control]:
    """`max_seconds` is counted on that clock, and `load` gives the values of any dataset."""
    flow = Flow(spec.problem, load, measured)
    settings, kind = recipe.resolve(spec, flow), Control if clock == "wall" else CpuControl
    control = kind(host or Host(), _folder(), settings.max_seconds, settings.steps)
    return flow, NETWORKS[str(settings.network)].train(flow, settings, control, None), control


def fit(
    problem: dict[str, Any],
    training: dict[str, Any],
    measured: Observations | None = None,
    host: Host | None = None,
) -> tuple[Model, Trained, Control]:
    """Train, with `max_seconds` counted in processor time."""
    spec = parse_spec({"problem": problem, "training": training})
    flow, trained, control = train(spec, measured, host)
    assert trained.network, trained.error
    model = Model(spec, flow, trained.network, flow.duration, extras=trained.extras)
    model.withheld = trained.withheld
    return model, trained, control


def velocity(fields: dict[str, Array]) -> Array:
    return np.column_stack([fields["u"], fields["v"]])


def relative_error(found: Array, truth: Array) -> float:
    return float(np.linalg.norm(found - truth) / np.linalg.norm(truth))
