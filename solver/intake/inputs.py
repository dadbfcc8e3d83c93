"""Loads what a spec only names: datasets, earlier jobs and classical solutions."""

from functools import cache
from pathlib import Path

import numpy as np

from attn_pinn.solver.datasets import Dataset
from attn_pinn.solver.intake.observations import observations_of
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.tables import Tabulated
from attn_pinn.solver.results.model import Model
from attn_pinn.solver.runtime.control import Halt
from attn_pinn.solver.runtime.host import Host, InputError, Progress
from attn_pinn.solver.runtime.types import Array
from attn_pinn.solver.spec import Problem
from attn_pinn.solver.spec.sources import FromClassical, FromDataset, FromJob, Source, Values


class Inputs:
    def __init__(self, host: Host, folder: Path, device: str) -> None:
        self._host, self._folder, self._device = host, folder, device
        self._reported = -1.0
        self.dataset = cache(self._dataset)
        self.model = cache(lambda job: Model.load(host.model(job)))

    def flow(self, problem: Problem) -> Flow:
        return Flow(problem, self._values, observations_of(problem, self.dataset))

    def reference(self, problem: Problem) -> Dataset | None:
        if not isinstance(problem.reference, FromDataset | FromClassical):
            return None
        data = self.dataset(problem.reference)
        data.require_velocity("a reference")
        return data.for_density(problem.fluid.density)

    def _dataset(self, source: FromDataset | FromClassical) -> Dataset:
        if isinstance(source, FromDataset):
            return Dataset.load(self._host.dataset(source.dataset))
        from attn_pinn.solver import classical  # It loads torch.

        reynolds = source.classical.reynolds
        key = f"classical-wake-1-{reynolds!r}"
        self._host.cached(
            key, self._folder / key, lambda path: classical.wake(reynolds, path, self._device, self._tick)
        )
        return Dataset.load(self._folder / key)

    def _tick(self, fraction: float) -> None:
        if interrupt := self._host.interrupt():
            raise Halt(interrupt)
        if round(fraction, 2) != self._reported:
            self._reported = round(fraction, 2)
            self._host.report(Progress(0, fraction, None, "reference"), None)

    def _values(self, source: Source) -> Values:
        if isinstance(source, FromDataset | FromClassical):
            data = self.dataset(source)
            return Tabulated(
                data.interpolate, data.covers, data.arrays["x"], data.arrays["y"], data.arrays.get("t")
            )
        assert isinstance(source, FromJob)
        model = self.model(source.job)

        def last(x: Array, y: Array, t: Array) -> dict[str, Array]:
            values = model.evaluate(x, y, model.t_reached)
            if np.isnan(values["u"]).any():
                raise InputError(
                    f"job {source.job!r} has no fluid in part of this domain; keep its box and obstacles"
                )
            return values

        return last
