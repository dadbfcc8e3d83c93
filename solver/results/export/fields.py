"""Read a stored fields file in pieces."""

import difflib
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from io import IOBase
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from attn_pinn.solver.results.export import netcdf
from attn_pinn.solver.results.export.blocks import row_spans
from attn_pinn.solver.results.formats import Look
from attn_pinn.solver.runtime.host import InputError
from attn_pinn.solver.runtime.types import Array

AXES = ("t", "y", "x")
SPEED = "speed"
"""The one field that is not stored, but worked out from u and v."""


@dataclass(frozen=True)
class Fields:
    """A choice of the fields and times of an open file."""

    file: h5py.File
    names: tuple[str, ...]
    x: Array
    y: Array
    t: Array | None
    """The chosen times; None when no chosen field changes with time."""
    first: int = 0
    """The file's index of t[0]."""
    metrics: Callable[[], Mapping[str, Any]] = dict
    """Reads the run's, where they are at hand. They may take longer than a field does, and few formats need them."""
    look: Look = field(default_factory=Look)

    @property
    def available(self) -> tuple[str, ...]:
        return (*_stored(self.file), SPEED) if "u" in self.file and "v" in self.file else _stored(self.file)

    @property
    def axes(self) -> dict[str, Array]:
        """The coordinates, in storage order."""
        return ({} if self.t is None else {"t": self.t}) | {"y": self.y, "x": self.x}

    @property
    def steps(self) -> range:
        """An index for each chosen time; a steady field has one."""
        return range(1 if self.t is None else len(self.t))

    @property
    def steps_reached(self) -> range:
        """The steps up to the time that the solution reached, and never none."""
        reached = self.attributes().get("t_reached")
        if self.t is None or reached is None:
            return self.steps
        slack = 1e-9 * (self.t[-1] - self.t[0])
        return range(max(1, int(np.searchsorted(self.t, reached + slack, side="right"))))

    @property
    def obstacles(self) -> dict[str, list[list[float]]]:
        """Each obstacle's outline, as a list of corners."""
        return dict(json.loads(self.attributes()["obstacles"]))

    def attributes(self, name: str = "/") -> dict[str, Any]:
        """Those of a field or axis, or by default of the file."""
        if name == SPEED:
            return self.attributes("u") | {"long_name": SPEED}
        found = netcdf.attributes_of(self.file[name])
        # Not every file of format 1 holds its own verdict.
        if name == "/" and "verdict" not in found and (verdict := self.metrics().get("verdict")):
            found["verdict"] = verdict
        return found

    def shape(self, name: str) -> tuple[int, ...]:
        rank = self.file["u" if name == SPEED else name].ndim
        return (len(self.steps), len(self.y), len(self.x))[-rank:]

    def select(self, names: Sequence[str] = (), t: float | None = None) -> "Fields":
        """Only these fields, if any are named, and only the stored time nearest to `t`, if it is given."""
        for name in names:
            if name not in self.available:
                close = difflib.get_close_matches(name.lower(), self.available, 1)
                hint = f" (did you mean {close[0]!r}?)" if close else ""
                raise InputError(f"there is no field {name!r}{hint}; choose from {', '.join(self.available)}")
        chosen = replace(self, names=tuple(dict.fromkeys(names)) or self.names)
        if self.t is None or all(len(self.shape(name)) == 2 for name in chosen.names):
            return replace(chosen, t=None)
        if t is None:
            return chosen
        step = int(np.abs(self.t - check_time(t, self.t[0], self.t[-1])).argmin())
        return replace(chosen, t=self.t[step : step + 1], first=self.first + step)

    def shown(self, look: Look, metrics: Callable[[], Mapping[str, Any]]) -> "Fields":
        """With what pictures and outlines need beside the file."""
        return replace(self, look=look, metrics=cache(metrics))

    def read(self, name: str, step: int, rows: slice) -> Array:
        """Some rows of a field at one of `steps`."""
        if name == SPEED:
            return np.hypot(self.read("u", step, rows), self.read("v", step, rows))
        variable = self.file[name]
        values: Array = variable[rows] if variable.ndim == 2 else variable[self.first + step, rows]
        return values

    def bands(self) -> Iterator[slice]:
        return row_spans(self.x, self.y)

    def blocks(self, name: str) -> Iterator[Array]:
        """All of a field, in storage order."""
        for step in self.steps if len(self.shape(name)) == 3 else range(1):
            yield from (self.read(name, step, rows) for rows in self.bands())

    def strides(self, side: int) -> tuple[int, int]:
        """The steps along y and x that leave at most `side` points along each."""
        return math.ceil(len(self.y) / side), math.ceil(len(self.x) / side)

    def frame(self, name: str, step: int, side: int) -> Array:
        """One time of a field, thinned by `strides(side)`."""
        down, across = self.strides(side)
        return np.concatenate(
            [
                self.read(name, step, rows)[-rows.start % down :: down, ::across].copy()
                for rows in self.bands()
            ]
        )

    def drawable(self, name: str, step: int, side: int) -> Array:
        """A `frame` carried two cells into the obstacles, so that its colours meet their outlines."""
        values = self.frame(name, step, side)
        for grid in (values, values.T) * 2 if np.isnan(values).any() else ():
            for gap, source in ((grid[1:], grid[:-1]), (grid[:-1], grid[1:])):
                np.copyto(gap, source, where=np.isnan(gap))
        return values


@contextmanager
def open_fields(source: Path | IOBase) -> Iterator[Fields]:
    """Every stored field and time of a fields file, given by its path or as a seekable stream."""
    with h5py.File(source, "r") as file:
        version = netcdf.attributes_of(file).get("format_version")
        if version != netcdf.FORMAT_VERSION:
            raise InputError(f"this fields file has format {version}; format {netcdf.FORMAT_VERSION} is read")
        yield Fields(file, _stored(file), file["x"][:], file["y"][:], file["t"][:] if "t" in file else None)


def check_time(t: float, start: float, end: float) -> float:
    """`t`, moved into the span if it misses only by rounding."""
    slack = 1e-6 * (end - start)
    if not start - slack <= t <= end + slack:
        raise InputError(f"t = {t:g} is outside the flow's times, {start:g} to {end:g}")
    return min(max(t, start), end)


def _stored(file: h5py.File) -> tuple[str, ...]:
    return tuple(name for name in file if name not in AXES)
