"""A trained flow, in the user's units. Its file holds all that is needed to evaluate it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from attn_pinn.solver.equations.state import FLOW, State
from attn_pinn.solver.equations.units import Units
from attn_pinn.solver.patches.fields.stream_function import STREAM_FUNCTION, WithStreamFunction
from attn_pinn.solver.physics.flow import Flow, not_loaded
from attn_pinn.solver.physics.quadrature import over_fluid
from attn_pinn.solver.results.truth import truth_of
from attn_pinn.solver.runtime import tensors
from attn_pinn.solver.runtime.host import InputError
from attn_pinn.solver.runtime.types import Array, Network, Packed
from attn_pinn.solver.spec import Spec
from attn_pinn.solver.spec.methods import READERS
from attn_pinn.solver.spec.sources import Values
from attn_pinn.solver.weighting import Weighting, unpack

FORMAT = 2
EXTRA_FIELDS = {"mode_vorticity": ("mode", "vorticity")} | {f"{c}_std": ("std", c) for c in FLOW}
"""Each as one of a model's further flows, and its field."""
BLOCK, SCATTERED_BLOCK = 2**18, 2**15
"""The most points times times that are evaluated at once, and the most points that each have their own time."""
GAUGE_TIMES = 65
WEIGHTING = "weighting/"
ZEROED_BYTES = 64
"""No trained network ends in this many zeros."""


class Model:
    def __init__(
        self,
        spec: Spec,
        flow: Flow,
        network: Network,
        end: float,
        weighting: Packed | None = None,
        gauge: Array | None = None,
        extras: Mapping[str, Network] | None = None,
    ) -> None:
        """`end` is the scaled time that training reached."""
        self.spec, self.flow, self.network, self.end = spec, flow, network, end
        self.weighting, self.extras = weighting, extras or {}
        self.names = (*FLOW, "vorticity", *flow.equations.scalars, STREAM_FUNCTION)
        """The fields that `evaluate` gives, with any `deviations`, unless it is asked for others."""
        self.extra_names = tuple(name for name, (key, _) in EXTRA_FIELDS.items() if key in self.extras)
        self.deviations = tuple(name for name in self.extra_names if name.endswith("_std"))
        self._with_stream_function = WithStreamFunction(network, flow, end)
        self.units, self.time_scale = flow.units, flow.units.time
        self.pressure_is_relative = flow.pressure_is_relative
        self.t_reached: float | None = None
        if span := spec.problem.domain.t:
            self.t_reached = span[1] if end == flow.duration else span[0] + end * flow.units.time
        self.withheld: Sequence[str] = ()
        """Fields that a fit cannot know, and that are NaN."""
        self.gauge = self._mean_pressure() if gauge is None else gauge
        """(2, k): scaled times, and what is taken off the network's pressure at them."""
        self.truth: Values | None = truth_of(flow, None)
        self.verdict: str | None = None
        """That of the run's metrics, once they are known."""

    def _mean_pressure(self) -> Array:
        t = np.linspace(0, self.end, 1 if self.flow.steady else GAUGE_TIMES)
        if not self.pressure_is_relative or self.network.levels_pressure:
            return np.stack([t, 0 * t])
        xy, weight = over_fluid(self.flow.geometry, None)
        [pressure] = self.network.values(xy, t[:, None], ["p"])
        return np.stack([t, pressure @ weight / weight.sum()])

    def shift_pressure(self, t: Array, offsets: Array) -> None:
        """Take `offsets` off the pressure at the scaled times `t`, and their interpolation in between."""
        known = t[np.isfinite(offsets)]
        if not len(known):  # A fit has withheld the pressure.
            return
        times = np.unique(np.round(np.concatenate([self.gauge[0], known]), 12))
        shift = np.interp(times, known, offsets[np.isfinite(offsets)]) / self.units.pressure
        self.gauge = np.stack([times, np.interp(times, *self.gauge) + shift])

    def level_pressure(self, x: Array, y: Array, t: Array | None) -> None:
        """Make the pressure's mean over the fluid among these points zero, at each of the user's times `t`."""
        xy, time, covered = self._scaled(x, y, np.zeros((1, 1)) if t is None else t[:, None])
        if covered.any():
            xy, time = xy[covered.any(0)], time[covered.any(1)]
            blocks = np.array_split(time, min(len(time), 1 + len(time) * len(xy) // BLOCK))
            means = np.concatenate([self.state(xy, some, ["p"]).p.mean(axis=1) for some in blocks])
            self.shift_pressure(time[:, 0], means * self.units.pressure + self.units.ambient)

    def state(self, xy: Array, t: Array, names: Sequence[str]) -> State:
        """The network's values, with the level of the pressure fixed."""
        network = self._with_stream_function if STREAM_FUNCTION in names else self.network
        names = sorted(names, key=lambda name: name == STREAM_FUNCTION)
        values = dict(zip(names, network.values(xy, t, names), strict=True))
        if "p" in values:
            values["p"] -= np.interp(t, *self.gauge)
        return State(values, **{name: np.nan * values[name] for name in self.withheld if name in values})

    def final_flow(self, xy: Array) -> dict[str, Array]:
        """The scaled fields at the last time. They are zero wherever this flow has no fluid, and if withheld."""
        inside, names = self.flow.geometry.contains(xy), self.flow.equations.fields
        values = np.zeros((len(names), len(xy)))
        values[:, inside] = self.state(xy[inside], np.full((1, 1), self.end), names).stack(names)[:, 0]
        return dict(zip(names, np.nan_to_num(values), strict=True))

    def _scaled(self, x: ArrayLike, y: ArrayLike, t: ArrayLike | None) -> tuple[Array, Array, np.ndarray]:
        """Scaled points, scaled times, and which of them the model covers."""
        if t is None and not self.flow.steady:
            raise InputError("the flow is unsteady: give t as well")
        xy = self.flow.geometry.to_scaled(np.column_stack([x, y]).astype(float))
        time = self.units.scaled_time(np.asarray(0.0 if t is None else t, float))
        time = np.zeros(time.shape) if self.flow.steady else time
        time = time if time.ndim == 2 else np.broadcast_to(time, len(xy))
        slack = 1e-9 * self.end + 4 * np.spacing(abs(self.units.start)) / self.units.time
        covered = self.flow.geometry.contains(xy) & (time >= -slack) & (time <= self.end + slack)
        return xy, np.clip(time, 0, self.end), covered

    def evaluate(
        self, x: ArrayLike, y: ArrayLike, t: ArrayLike | None = None, names: Sequence[str] | None = None
    ) -> dict[str, Array]:
        """Fields in the user's units: NaN in obstacles, outside the domain and after `t_reached`.

        `x` and `y` are (n,). `t` is one time, (n,), or (k, 1) for all points at each of k times, which gives (k, n).
        """
        xy, time, covered = self._scaled(x, y, t)
        shape, names = covered.shape, names or (*self.names, *self.deviations)
        if time.ndim == 1 and len(time) and (time == time[0]).all():
            time, covered = time[:1, None], covered[None]
        fields = np.full((len(names), *covered.shape), np.nan)
        [places] = np.nonzero(np.atleast_2d(covered).any(0))
        moments = np.flatnonzero(covered.any(1))[:, None] if time.ndim == 2 else None
        step = SCATTERED_BLOCK if moments is None else max(BLOCK // max(len(moments), 1), 1)
        for some in (places[start : start + step] for start in range(0, len(places), step)):
            found = self._fields(xy[some], time[some] if moments is None else time[moments[:, 0]], names)
            fields[:, *((some,) if moments is None else (moments, some))] = found
        return dict(zip(names, fields.reshape(len(names), *shape), strict=True))

    def _fields(self, xy: Array, t: Array, names: Sequence[str]) -> list[Array]:
        def needed(*names: str) -> list[str]:
            return [part for name in names for part in (("u_y", "v_x") if name == "vorticity" else [name])]

        state, found = self.state(xy, t, needed(*(name for name in names if name in self.names))), []
        for name in names:
            key, field = EXTRA_FIELDS.get(name, (None, name))
            source = (
                state
                if key is None
                else State(zip(needed(field), self.extras[key].values(xy, t, needed(field)), strict=True))
            )
            scale, offset = self.units.of(field)
            if field == STREAM_FUNCTION and self.flow.equations.axisymmetric:
                scale *= self.units.length
            found.append(scale * getattr(source, field) + (offset if key is None else 0))
            if key == "std":  # Where it vanishes, as on a wall, its fit may dip below zero.
                found[-1] = np.abs(found[-1])
        return found

    @cached_property
    def _learned(self) -> Weighting | None:
        learned = self.weighting and unpack(*self.weighting)
        return learned if learned and learned.pointwise else None

    def attention(self, x: ArrayLike, y: ArrayLike, t: ArrayLike | None = None) -> Array | None:
        """The weights that the momentum residual had when training ended, if they differed from place to place."""
        if self._learned is None:
            return None
        xy, time, covered = self._scaled(x, y, t)
        weights = self._learned.on(self.flow, xy, np.nan_to_num(np.atleast_2d(time)))
        return np.where(covered, weights.reshape(covered.shape), np.nan)

    def reference(self, x: ArrayLike, y: ArrayLike, t: ArrayLike | None = None) -> dict[str, Array] | None:
        """The spec's reference, NaN where it has no value. A model from a file has it only if it is formulas."""
        time = np.asarray(self.units.start if t is None else t, float)
        return self.truth(np.asarray(x, float), np.asarray(y, float), time) if self.truth else None

    def save(self, path: Path) -> None:
        network, arrays = self.network.pack()
        network["weighting"], learned = self.weighting or (None, {})
        arrays |= tensors.under(WEIGHTING, learned)
        extras = {}
        for key, extra in self.extras.items():
            extras[key], own = extra.pack()
            arrays |= tensors.under(f"{key}/", own)
        description = {
            "spec": self.spec.to_json(),
            "units": asdict(self.units),
            "end": self.end,
            "verdict": self.verdict,
            "withheld": list(self.withheld),
            "network": network,
            "extras": extras,
        }
        tensors.save(path, FORMAT, description, {**arrays, "/gauge": self.gauge})

    @classmethod
    def load(cls, path: Path | str) -> Self:
        description, arrays = tensors.load(Path(path), FORMAT)
        if "network" not in description:
            raise InputError(f"{Path(path).name} is not a model")
        if tensors.CHECKSUM not in description:
            _refuse_zeroed_tail(Path(path), arrays)
        try:
            model = cls._read(description, arrays)
            if tensors.CHECKSUM not in description:  # Parts are read lazily, and must not fail later.
                model.network.pack()
                model.final_flow(model.flow.geometry.sample(1, np.random.default_rng(0)))
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError, RuntimeError) as error:
            raise tensors.damaged(Path(path), "its description does not fit its weights") from error
        return model

    @classmethod
    def _read(cls, description: dict[str, Any], arrays: tensors.Stored) -> Self:
        spec = Spec.model_validate(description["spec"])
        flow = Flow(spec.problem, not_loaded, units=Units(**description["units"]))
        network = description["network"]
        if network["kind"] not in READERS:
            raise InputError(
                f"the model has a network of kind {network['kind']!r}; upgrade attn-pinn to read it"
            )
        learned = network["weighting"] and (network["weighting"], tensors.within(WEIGHTING, arrays))
        read = READERS[network["kind"]](network, arrays, flow)
        extras = {
            key: READERS[each["kind"]](each, tensors.within(f"{key}/", arrays), flow)
            for key, each in description.get("extras", {}).items()
        }
        model = cls(spec, flow, read, description["end"], learned, arrays["/gauge"], extras)
        model.verdict = description.get("verdict")
        model.withheld = description.get("withheld", ())
        return model


def _refuse_zeroed_tail(path: Path, arrays: tensors.Stored) -> None:
    """What a broken copy leaves of a file that has no checksum. The weighting lies last, and may end in zeros."""
    tail = ZEROED_BYTES + sum(array.nbytes for array in tensors.within(WEIGHTING, arrays).values())
    if not np.memmap(path, mode="r")[-tail:].any():
        raise tensors.damaged(path, "its last weights are all zero")
