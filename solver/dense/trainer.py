"""The training loop. It runs in rounds of steps; between two rounds it reviews the model and draws new points."""

import math
import time
from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor

from attn_pinn.solver import weighting
from attn_pinn.solver.dense.aids import Aids
from attn_pinn.solver.dense.channels import fused_within
from attn_pinn.solver.dense.findings import judge
from attn_pinn.solver.dense.loss import Loss
from attn_pinn.solver.dense.measurements import Balance, Measurements
from attn_pinn.solver.dense.pools import pools_for
from attn_pinn.solver.dense.replay import Replay, Step
from attn_pinn.solver.dense.schedule import Ending, Schedule
from attn_pinn.solver.dense.settings import Settings
from attn_pinn.solver.dense.span import Span
from attn_pinn.solver.dense.start import fresh_network
from attn_pinn.solver.dense.stepper import Stepper
from attn_pinn.solver.dense.terms import DATA
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.trained import Trained
from attn_pinn.solver.runtime.control import Control, Halt, Stop
from attn_pinn.solver.spec.methods import OPTIMIZERS

REFILL_ROUNDS = 10
"""The pools take fresh points after this many rounds, by when each has been drawn about 30 times."""
WEIGHTING_UPDATES = 10
"""The most in a round. The residual's pattern changes slowly, and an update costs a good part of a step."""
CHECK_POINTS = 2048
"""The most points of each kind on which models are compared. They cost about one step a round."""
BLOWN_UP = 1e12
"""A loss this many times the best one will not come back."""
COMPILE_SHARE = 0.25
"""Of the time that is left: a compiler that takes longer is not waited for."""
UNCERTAINTY_SECONDS, UNCERTAINTY_SHARE = 4.0, 0.1
"""What the uncertainty of an unknown viscosity takes, and the most of the budget that is kept for it."""
ALLOCATOR_BYTES = 30 << 20
"""Once it has freed a block this large, glibc stops handing a step's memory back to the system each time."""
CHECK, FILL, SHUFFLE = range(3)
"""The streams of random numbers."""


class Trainer:
    def __init__(self, flow: Flow, settings: Settings, control: Control) -> None:
        self.flow, self.settings, self.control = flow, settings, control
        # A run goes on as it began, and a checkpoint without this entry is of one that had no aids.
        self.aided = (
            control.restored[0].get("aided", False) if control.restored else settings.recipe == "auto"
        )
        aids = Aids.for_flow(flow) if self.aided else Aids()
        self.schedule = Schedule(settings, control)
        self.span = Span(flow, flow.duration / settings.time_windows)
        self.network = fresh_network(self.span, aids, settings)
        self.loss = Loss(self.network)
        self.optimizer = OPTIMIZERS[settings.optimizer](self.loss)

        theta, steps = self.network.theta, self.optimizer.round_steps
        pools = pools_for(self.span, aids, settings, steps, theta)
        count = min(CHECK_POINTS, 2 * settings.collocation_points)
        self.checks = [
            pool.sample(count, self._rng(CHECK), theta.new_ones(len(weighting.TERMS))) for pool in pools
        ]
        self.measurements = Measurements(flow, settings, self.loss, steps) if flow.observations else None
        factors = [1.0, settings.divergence_weight, settings.boundary_weight, 1.0]
        if self.measurements:
            pools += self.measurements.pools
            factors[DATA] = self.measurements.balance.weight
            self.schedule.reserve = (
                min(UNCERTAINTY_SECONDS, UNCERTAINTY_SHARE * control.max_seconds) * flow.viscosity_is_unknown
            )
        weights = weighting.make(settings.weighting, settings.attention_keys)
        self.stepper = Stepper(self.optimizer, weights, pools, factors, settings.move_points)
        self.best = theta.clone()
        self.best_parts: list[float] | None = None

    def _rng(self, stream: int, turn: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, stream, turn])

    @property
    def _round(self) -> int:
        return self.control.step // self.optimizer.round_steps

    def begin(self) -> None:
        self.best.copy_(self.network.theta)
        if self.measurements and self.measurements.gauges:
            self.measurements.gauges.level()
        self._keep_if_best(self._check())
        self.fill()
        self.shuffle()

    def restore(self) -> None:
        assert self.control.restored
        description, arrays = self.control.restored
        self._adopt({name: torch.tensor(array) for name, array in arrays.items()})
        self.best_parts, self.schedule.ending = description["best"], Ending(**description["ending"])
        if self.measurements:
            self.measurements.adopt(Balance(**description["balance"]))
        self.fill()

    def save(self) -> None:
        description = {"aided": self.aided, "best": self.best_parts, "ending": asdict(self.schedule.ending)}
        if self.measurements:
            description["balance"] = asdict(self.measurements.balance)
        self.control.save(description, {name: tensor.cpu().numpy() for name, tensor in self._state().items()})

    def _state(self) -> dict[str, Tensor]:
        return {**self.stepper.state_dict(), "best": self.best}

    def _adopt(self, tensors: dict[str, Tensor]) -> None:
        self.best.copy_(tensors.pop("best"))
        self.stepper.load_state_dict(tensors)

    def prepare(self) -> Step:
        """The step in its fastest form."""
        started, theta = time.monotonic(), self.network.theta
        torch.empty(ALLOCATOR_BYTES, dtype=torch.uint8)
        try:
            if self.settings.compile:
                seconds, channels = COMPILE_SHARE * self.control.seconds_left, self.network.embedding.channels
                self.network.pointwise = fused_within(seconds, theta, channels, self._heed)
            return Replay(self.stepper) if theta.is_cuda and self.optimizer.replayable else self.stepper
        finally:
            self.control.compile_seconds += time.monotonic() - started

    def run(self) -> Trained:
        try:
            stop = self._loop()
        except Halt as halt:
            stop = halt.stop
        self.loss.heed = lambda: None
        if stop == "suspend":
            self.save()
            return Trained(None, stop)
        return self._result(stop)

    def _loop(self) -> Stop:
        control, fast, seconds = self.control, None, 0.0
        while not (stop := self.schedule.stop(seconds)):
            if fast is None and control.step:  # The first step is reported before anything is compiled.
                fast = self.prepare()
            started, rate = time.monotonic(), self.schedule.rate
            self.loss.heed = self._heed
            parts = self.advance(fast or self.stepper, rate)
            self.loss.heed = lambda: None
            seconds = time.monotonic() - started
            if not sum(parts) < BLOWN_UP * max(1.0, sum(self.best_parts or ())):
                return "failed"
            self.tend()
            if control.report_due or control.step == self.schedule.ending.end:
                self._report(parts, rate)
            if control.checkpoint_due:
                self.save()
        return stop

    def advance(self, step: Step, rate: float) -> list[float]:
        """Take one step."""
        self.stepper.step.fill_(self.control.step)
        self.stepper.rate.fill_(rate)
        parts = step(
            self.control.step % math.ceil(self.optimizer.round_steps / WEIGHTING_UPDATES) == 0
        ).tolist()
        self.control.step += 1
        self.optimizer.tend(self.control.step)
        return parts

    def _heed(self) -> None:
        if stop := self.control.stop():
            raise Halt(stop)

    def _report(self, parts: list[float], rate: float) -> None:
        losses: dict[str, float | None] = dict(zip(weighting.TERMS, parts, strict=True))
        losses["data"] = parts[DATA] if self.measurements else None
        fraction = self.control.step / (self.schedule.ending.end or math.inf)
        self.control.report(fraction, total=self._total(parts), learning_rate=rate, **losses)

    def tend(self) -> None:
        """Do what is due after a step."""
        if self.control.step % self.optimizer.round_steps == 0:
            self.review()

    def review(self) -> None:
        """End a round."""
        parts = self._check()
        if self.measurements:
            others = self._total([*parts[:DATA], 0.0])
            self.stepper.factors[DATA] = self.measurements.rebalance(others, self.schedule.progress)
        self._keep_if_best(parts)
        self.schedule.observe(self._total(parts))
        self.renew()

    def renew(self) -> None:
        """Begin a round."""
        if self.stepper.weigh.balances:
            self.stepper.balance()
        if self._round % REFILL_ROUNDS == 0:
            self.fill()
        self.shuffle()

    def shuffle(self) -> None:
        self.stepper.shuffle(self._rng(SHUFFLE, self._round))

    def fill(self) -> None:
        rng = self._rng(FILL, self._round // REFILL_ROUNDS)
        for pool in self.stepper.pools:
            pool.fill(rng)

    def _check(self) -> list[float]:
        """The parts of the loss on points that stay the same. Only the observations among them are trained on."""
        residuals = [self.loss.residual(check.term, check.table) for check in self.checks]
        parts = self.stepper.parts(self.checks, residuals).tolist()
        if self.measurements:
            parts[DATA] = self.measurements.misfit().total
        return parts

    def _total(self, parts: list[float]) -> float:
        return sum(factor * part for factor, part in zip(self.stepper.factors.tolist(), parts, strict=True))

    def _keep_if_best(self, parts: list[float]) -> None:
        if self._total(parts) < (math.inf if self.best_parts is None else self._total(self.best_parts)):
            self.best.copy_(self.network.theta)
            self.best_parts = parts

    def _result(self, stop: Stop) -> Trained:
        if stop != "failed" and self.control.step:
            self._keep_if_best(self._check())
        self.network.theta.copy_(self.best)
        network = self.network.with_theta(self.best.cpu())
        trained = Trained(network, stop, weighting.learned(self.stepper.weigh), self._failure(stop))
        if self.flow.viscosity_is_unknown:
            trained.viscosity = float(network.viscosity)
        if self.measurements and stop != "failed":
            judge(trained, self.flow, self.measurements, self.stepper)
        return trained

    def _failure(self, stop: Stop) -> str | None:
        if stop != "failed":
            return None
        return (
            f"the loss became NaN or blew up at step {self.control.step}; lower learning_rate, which was "
            f"{self.settings.learning_rate:g}, or raise warmup_steps. The best model before that is kept"
        )
