"""A progress bar on standard error. Where that is a file, it becomes a line every few seconds."""

import time
from datetime import timedelta
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

LOG_SECONDS = 10


class ProgressBar:
    def __init__(self, shown: bool = True) -> None:
        self._console = Console(stderr=True, quiet=not shown, markup=False, highlight=False)
        self._live = shown and (self._console.is_terminal or self._console.is_jupyter)
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[detail]}", markup=False),
            console=self._console,
            disable=not self._live,
            refresh_per_second=4,
        )
        self._task = self._bar.add_task("starting", total=1, detail="")
        self._logged = ("", 0.0)

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._live:
            self._bar.stop()

    def show(
        self,
        stage: str,
        fraction: float,
        step: int | None = None,
        seconds_left: float | None = None,
        loss: float | None = None,
    ) -> None:
        parts = [
            step and f"step {step}",
            loss is not None and f"loss {loss:.2e}",
            seconds_left and f"at most {timedelta(seconds=round(seconds_left))} left",
        ]
        detail = ", ".join(part for part in parts if isinstance(part, str))
        self._bar.update(self._task, description=stage, completed=fraction, detail=detail)
        last_stage, last_time = self._logged
        if not self._live and (stage != last_stage or time.monotonic() - last_time > LOG_SECONDS):
            self._logged = (stage, time.monotonic())
            self.say(f"{stage} {fraction:.0%} {detail}".rstrip())

    def say(self, message: str) -> None:
        self._console.print(message, soft_wrap=True)
