"""The learning rate: a linear warm-up, then a cosine decay that ends with the steps or with the time."""

import math
from dataclasses import dataclass, field
from statistics import geometric_mean

from attn_pinn.solver.dense.settings import Settings
from attn_pinn.solver.runtime.control import Control, Stop

WARM_BY_TIME = (0.10, 0.15)
"""Between these shares of the time, the warm-up is completed. Until then only the steps count, so that a run
whose steps fit into its time does not depend on the clock."""
FIRST_LOOK = 40
"""Rounds after which a run without a budget first asks whether to go on. It asks again at each doubling."""
GAIN = 2.0
"""A run has stalled when doubling its length has lowered the loss by less than this factor."""
SMALL_LOSS = 1e-5
"""Residuals of about 0.3%, which the decay that follows lowers further."""
FIRST_WINDOW = 4
"""The shares of the budget that the first window gets. Each other starts from a trained network, and gets one."""
WINDOW_STEPS = 1000
"""In a share, where there is no budget."""
LATER_RATE, LATER_WARM_UP = 0.4, 20
"""The later windows' share of the learning rate, and their warm-up in steps. More would undo what they start from."""
CLOCK_LAG = 0.02
"""Of the time: the steps may be so far behind the clock before it ends a window."""


@dataclass
class Ending:
    """The steps over which the rate decays, once they are known, and what the end will then be called."""

    start: int
    end: int | None
    stop: Stop = "steps"
    losses: list[float] = field(default_factory=list)
    window: int = 0
    """Of a march: the one under way, which began at the step `start`."""


class Schedule:
    def __init__(self, settings: Settings, control: Control) -> None:
        self.settings, self.control = settings, control
        self.ending = Ending(settings.warmup_steps, control.max_steps)
        self.reserve = 0.0
        """Seconds that are kept for work after the last step."""

    def _time_between(self, start: float, end: float) -> float:
        control = self.control
        usable = control.max_seconds - control.compile_seconds - self.reserve
        return ((control.seconds - control.compile_seconds) / max(usable, 1e-9) - start) / (end - start)

    @property
    def progress(self) -> float:
        """Of the decay, from 0 to 1."""
        start, end = self.ending.start, self.ending.end
        by_steps = 0.0 if end is None else (self.control.step - start) / max(end - start, 1)
        return min(max(by_steps, self._time_between(WARM_BY_TIME[1], 1), 0.0), 1.0)

    @property
    def rate(self) -> float:
        warmup = self.settings.warmup_steps
        warm = max(self.control.step / warmup, self._time_between(*WARM_BY_TIME)) if warmup else 1.0
        return self.settings.learning_rate * warm if warm < 1 else self._decayed()

    def _decayed(self) -> float:
        high, low = self.settings.learning_rate, self.settings.final_learning_rate
        return low + (high - low) / 2 * (1 + math.cos(math.pi * self.progress))

    def stop(self, step_seconds: float) -> Stop | None:
        if self.ending.end is not None and self.control.step >= self.ending.end:
            return self.control.stop() or self.ending.stop
        return self.control.stop(step_seconds + self.reserve)

    def observe(self, loss: float) -> None:
        """Take a round's loss. Without a budget, one that is small or has stalled starts the decay."""
        ending = self.ending
        if ending.end is not None or self.control.has_budget:
            return
        ending.losses.append(loss + 1e-300)
        rounds = len(ending.losses)
        if rounds % FIRST_LOOK or (rounds // FIRST_LOOK).bit_count() > 1:
            return
        before, now = (geometric_mean(ending.losses[3 * end // 4 : end]) for end in (rounds // 2, rounds))
        if now < SMALL_LOSS or now * GAIN > before:
            ending.start, ending.end = self.control.step, 2 * self.control.step
            ending.stop = "converged" if now < SMALL_LOSS else "stalled"


class WindowSchedule(Schedule):
    """The budget is shared out among the windows of a march, and the rate rises and decays in each."""

    def __init__(self, settings: Settings, control: Control) -> None:
        super().__init__(settings, control)
        self._shares = FIRST_WINDOW + settings.time_windows - 1
        unbudgeted = None if control.has_budget else WINDOW_STEPS * self._shares
        self.ending = Ending(0, control.max_steps or unbudgeted)

    @property
    def progress(self) -> float:
        """Of the window."""
        window, by_steps = self.ending.window, self.control.step / (self.ending.end or math.inf)
        spent = self._shares * max(by_steps, self._time_between(CLOCK_LAG, 1))
        return min(max(spent - (FIRST_WINDOW + window - 1) if window else spent / FIRST_WINDOW, 0.0), 1.0)

    @property
    def rate(self) -> float:
        share, warmup = (
            (LATER_RATE, LATER_WARM_UP) if self.ending.window else (1.0, self.settings.warmup_steps)
        )
        return share * min((self.control.step - self.ending.start + 1) / (warmup + 1), 1) * self._decayed()

    @property
    def window_is_over(self) -> bool:
        """The last one ends with the run."""
        return self.progress == 1 and self.ending.window + 1 < self.settings.time_windows

    def next_window(self) -> None:
        self.ending.window, self.ending.start = self.ending.window + 1, self.control.step
