"""The way into the dense network's training."""

from attn_pinn.solver.dense.marching import Marcher
from attn_pinn.solver.dense.settings import Settings, defaults
from attn_pinn.solver.dense.start import start_from
from attn_pinn.solver.dense.trainer import Trainer
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.solved import Solved
from attn_pinn.solver.physics.trained import Trained
from attn_pinn.solver.runtime.control import Control
from attn_pinn.solver.spec import Training

__all__ = ["defaults", "train"]


def trainer_for(flow: Flow, training: Training, control: Control) -> Trainer:
    if control.restored and "thetas" not in control.restored[1]:  # A run goes on as it began.
        training = training.model_copy(update={"time_windows": 1})
    settings = Settings.of(training)
    return (Marcher if settings.time_windows > 1 else Trainer)(flow, settings, control)


def train(flow: Flow, training: Training, control: Control, start: Solved | None = None) -> Trained:
    """Train until `control` or the schedule says to stop, and give the best model."""
    trainer = trainer_for(flow, training, control)
    if control.restored:
        trainer.restore()
    else:
        if start is not None:
            start_from(trainer.network, start, trainer.span, control)
        trainer.begin()
    return trainer.run()
