import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from attn_pinn.solver.dense.training import train, trainer_for
from attn_pinn.solver.intake import recipe
from attn_pinn.solver.intake.wellposed import parse_spec
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.results.model import Model
from attn_pinn.solver.runtime.control import Control
from attn_pinn.solver.runtime.host import Host

SMALL = {
    "network": "dense",
    "device": "cpu",
    "layers": 2,
    "width": 16,
    "fourier_features": 6,
    "compile": False,
}
SMALL |= {"collocation_points": 128, "boundary_points": 64, "attention_keys": 32}


@pytest.fixture(autouse=True)
def _one_thread():
    """Networks this small only wait for a second thread."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


class Keeper(Host):
    """Keeps checkpoints, and interrupts once it has been asked `after` times."""

    def __init__(self, folder, interrupt=None, after=0):
        self.folder, self.reason, self.left = folder, interrupt, after

    def interrupt(self):
        self.left -= 1
        return self.reason if self.left < 0 else None

    def save_checkpoint(self, folder):
        shutil.copytree(folder, self.folder, dirs_exist_ok=True)

    def restore_checkpoint(self, folder):
        if self.folder.exists():
            shutil.copytree(self.folder, folder, dirs_exist_ok=True)


@pytest.fixture
def keeper(tmp_path):
    return lambda *arguments: Keeper(tmp_path / "kept", *arguments)


@pytest.fixture
def prepare(tmp_path):
    def prepare(problem, measured=None, host=None, **training):
        problem = {"case": problem} if isinstance(problem, str) else problem
        spec = parse_spec({"problem": problem, "training": SMALL | training})
        flow = Flow(spec.problem, None, measured)
        training = recipe.resolve(spec, flow)
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        control = Control(host or Host(), folder, training.max_seconds, training.steps)
        return SimpleNamespace(spec=spec, flow=flow, training=training, control=control)

    return prepare


@pytest.fixture
def trainer(prepare):
    def trainer(*arguments, **training):
        run = prepare(*arguments, **training)
        trainer = trainer_for(run.flow, run.training, run.control)
        trainer.begin()
        return trainer

    return trainer


@pytest.fixture
def solve(prepare):
    def solve(*arguments, start=None, **training):
        run = prepare(*arguments, **training)
        run.trained = train(run.flow, run.training, run.control, start)
        if run.trained.network:
            run.model = Model(run.spec, run.flow, run.trained.network, run.flow.duration)
        return run

    return solve
