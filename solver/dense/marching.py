"""Trains the dense network on one window of time after another, each from the end of the last.

A fit to all of a long span at once prefers a steady flow, whose loss is small too.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from attn_pinn.solver import weighting
from attn_pinn.solver.dense.pools import IMPULSIVE_SHARE
from attn_pinn.solver.dense.schedule import WindowSchedule
from attn_pinn.solver.dense.settings import Settings
from attn_pinn.solver.dense.trainer import Trainer
from attn_pinn.solver.dense.windows import Windows
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.quadrature import over_fluid
from attn_pinn.solver.physics.trained import Trained
from attn_pinn.solver.runtime.control import Control, Stop
from attn_pinn.solver.runtime.types import Array

START_SHARE = 8.0
"""Of the boundary's weight, for a window's start. What is lost there is lost for good, and in every window."""
SHRINKING = 0.99
"""Of all weights, between windows. Left to wander, they grow until the neurons saturate and stop learning."""
LEVEL_TIMES = 9
"""At which a window's mean pressure is taken, where no boundary fixes it."""


class Marcher(Trainer):
    schedule: WindowSchedule

    def __init__(self, flow: Flow, settings: Settings, control: Control) -> None:
        super().__init__(flow, settings, control)
        self.schedule = WindowSchedule(settings, control)
        self.thetas: list[NDArray[Any]] = []
        """Of the finished windows."""
        self._enter_window()

    def _enter_window(self) -> None:
        self.span.start = len(self.thetas) * self.span.length
        if self.thetas:
            self.span.before = self.network.with_theta(torch.tensor(self.thetas[-1]))
        is_impulsive = self.flow.starts_impulsively and not self.thetas
        for pool in self.stepper.pools:
            if pool.is_start:
                pool.share.fill_(IMPULSIVE_SHARE if is_impulsive else START_SHARE)

    def _rng(self, stream: int, turn: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, stream, turn, self.schedule.ending.window])

    def tend(self) -> None:
        if self.schedule.window_is_over:
            self.thetas.append(self.network.theta.cpu().numpy().copy())
            self.network.delay(self.span.length)
            self.network.theta[:-1].mul_(SHRINKING)
            self.schedule.next_window()
            self._enter_window()
            self.fill()
            self.shuffle()
        elif self.control.step % self.optimizer.round_steps == 0:
            self.renew()

    def _state(self) -> dict[str, Tensor]:
        thetas = np.reshape(self.thetas, (-1, len(self.best)))
        return super()._state() | {"thetas": torch.from_numpy(thetas)}

    def _adopt(self, tensors: dict[str, Tensor]) -> None:
        self.thetas = list(tensors.pop("thetas").numpy())
        self._enter_window()
        super()._adopt(tensors)

    def _result(self, stop: Stop) -> Trained:
        """The window under way counts if it has had its whole share of the budget, or if there is no other."""
        thetas, count = self.thetas, self.settings.time_windows
        if stop in ("time", "steps") or not thetas:
            thetas = [*thetas, (self.best if stop == "failed" else self.network.theta).cpu().numpy()]
        build = self.network.with_theta(torch.tensor(thetas[-1]))
        windows = Windows(build, self.span.length, np.array(thetas), np.zeros((len(thetas), LEVEL_TIMES)))
        if self.flow.pressure_is_relative:
            windows.levels = self._mean_pressures(windows)
        trained = Trained(windows, stop, weighting.learned(self.stepper.weigh), self._failure(stop))
        trained.t_reached = len(thetas) * self.span.length if len(thetas) < count else None
        return trained

    def _mean_pressures(self, windows: Windows) -> Array:
        xy, weight = over_fluid(self.flow.geometry, None)
        t = np.linspace(0, windows.length, LEVEL_TIMES)[:, None]
        pressures = (windows.network(index).values(xy, t, ["p"])[0] for index in range(len(windows.thetas)))
        return np.array([pressure @ weight / weight.sum() for pressure in pressures])
