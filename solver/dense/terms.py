"""The kinds of residual in the loss, each with its derivative by the network's output.

A term's points are the columns of a table. The first three rows are x, y and t, and the others are its own.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attn_pinn.solver import weighting
from attn_pinn.solver.dense.aids import Aids
from attn_pinn.solver.dense.corners import taper
from attn_pinn.solver.dense.network import as_state
from attn_pinn.solver.equations.dual import Dual
from attn_pinn.solver.equations.state import VELOCITY, State, slopes
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.sampling import BoundarySample
from attn_pinn.solver.runtime.types import Array

MOMENTUM, DIVERGENCE, BOUNDARY, DATA = range(len(weighting.TERMS))
"""The parts of the loss. A scalar's equation counts with the momentum, and a start with the boundary."""
LOG_VISCOSITY, TAPER = "log viscosity", "corner taper"
PullBack = Callable[[Tensor], tuple[Tensor, Tensor | None]]
"""From a gradient by the residual: that by the network's output, and at each point that by the viscosity's logarithm,
if the viscosity is unknown and takes part."""


class Term(ABC):
    derivatives: bool
    """Whether the residual needs more channels than the value."""
    parts: tuple[int, ...]
    """For each component of the residual, the part of the loss to which it counts."""

    @abstractmethod
    def linearised(self, out: Tensor, table: Tensor, viscosity: Tensor) -> tuple[Tensor, PullBack]:
        """The residual (components, points), from the network's output (fields, channels, points), and the way back."""

    def residual(self, out: Tensor, table: Tensor, viscosity: Tensor) -> Tensor:
        return self.linearised(out, table, viscosity)[0]


class Interior(Term):
    """The flow's equations, which duals differentiate.

    There is a row for each transported field, then the divergence, and then those of any stream function.
    """

    derivatives = True

    def __init__(self, flow: Flow, aids: Aids) -> None:
        self.flow, self.aids, self.outputs = flow, aids, aids.outputs(flow)
        self._stream = None if aids.curl else aids.stream
        self.parts = (MOMENTUM,) * len(flow.equations.transported) + (DIVERGENCE,) * (
            3 if self._stream else 1
        )
        self.given = (*flow.equations.given, TAPER) if aids.corners else tuple(flow.equations.given)

    def table(self, xy: Array, t: Array) -> Array:
        given = [np.broadcast_to(values, len(t)) for values in self.flow.given(xy, t).values()]
        given += [taper(self.aids.corners, xy)] if self.aids.corners else []
        return np.vstack([xy.T, t, *given, weighting.places(self.flow, xy, t).T])

    @staticmethod
    def places(table: Tensor) -> Tensor:
        return table[-weighting.PLACE_FEATURES :].T

    def _rows(self, state: State, given: Iterable[Any], viscosity: Any) -> list[Any]:
        equations = self.flow.equations
        if self.flow.viscosity_is_unknown:
            equations = replace(equations, viscosity=viscosity)
        state = State(state, **dict(zip(self.given, given, strict=False)))
        rows = equations.residuals(state)
        if self.aids.corners:
            rows |= {c: state[TAPER] * rows[c] for c in VELOCITY}
        of_stream = self._stream.residuals(state) if self._stream else []
        return [*(rows[c] for c in equations.transported), rows["p"], *of_stream]

    def residual(self, out: Tensor, table: Tensor, viscosity: Tensor) -> Tensor:
        return torch.stack(self._rows(as_state(out, self.outputs), table[3:], viscosity))

    def linearised(self, out: Tensor, table: Tensor, viscosity: Tensor) -> tuple[Tensor, PullBack]:
        state = State({name: Dual(value, {name: 1.0}) for name, value in as_state(out, self.outputs).items()})
        given = (Dual(values, {}) for values in table[3:])
        rows = self._rows(state, given, Dual(viscosity, {LOG_VISCOSITY: viscosity}))

        def pull_back(gradient: Tensor) -> tuple[Tensor, Tensor | None]:
            by_out = torch.zeros_like(out)
            by = as_state(by_out, self.outputs)
            if self.flow.viscosity_is_unknown:
                by[LOG_VISCOSITY] = torch.zeros_like(gradient[0])
            for row, by_row in zip(rows, gradient.unbind(), strict=True):
                for name, partial in row.partials.items():
                    if isinstance(partial, Tensor):
                        by[name].addcmul_(by_row, partial)
                    else:
                        by[name].add_(by_row, alpha=partial)
            return by_out, by.get(LOG_VISCOSITY)

        return torch.stack([row.value for row in rows]), pull_back


class Values(Term):
    """`count` of the network's fields, from the one numbered `first`, have given values."""

    derivatives = False

    def __init__(self, part: int, count: int = len(VELOCITY), first: int = 0) -> None:
        self.parts, self.fields = (part,) * count, slice(first, first + count)

    @staticmethod
    def table(xy: Array, t: Array, values: Array) -> Array:
        return np.vstack([xy.T, t, values.T])

    def linearised(self, out: Tensor, table: Tensor, viscosity: Tensor) -> tuple[Tensor, PullBack]:
        def pull_back(gradient: Tensor) -> tuple[Tensor, None]:
            by_out = torch.zeros_like(out)
            by_out[self.fields, 0] = gradient
            return by_out, None

        return out[self.fields, 0] - table[3:], pull_back


class Measured(Values):
    """Measured velocities. A misfit beyond `tolerance` counts less and less, so a spurious vector has little pull."""

    def __init__(self, tolerance: Tensor) -> None:
        super().__init__(DATA)
        self.tolerance = tolerance

    def linearised(self, out: Tensor, table: Tensor, viscosity: Tensor) -> tuple[Tensor, PullBack]:
        misfit, pull_back = super().linearised(out, table, viscosity)
        slope = self.tolerance / torch.hypot(misfit, self.tolerance)
        return self.tolerance * torch.asinh(misfit / self.tolerance), lambda gradient: pull_back(
            slope * gradient
        )


class Conditions(Term):
    """A boundary condition for each transported field, linear in the fields and their slopes.

    The velocity's slopes count as viscous stresses: their coefficients are those at the flow's stated viscosity, and
    follow it where it is unknown.
    """

    def __init__(self, flow: Flow, aids: Aids) -> None:
        self.flow, fields = flow, aids.outputs(flow)
        self.parts = (BOUNDARY,) * len(flow.equations.transported)
        sites = [(edge, *flow.geometry.quadrature(edge, 1)[:2]) for edge in flow.edges]
        rows = (row for edge, xy, normal in sites for row in flow.rows(edge, xy, normal, np.zeros(len(xy))))
        self.derivatives = any(row.terms.keys() - set(fields) for row in rows)
        self.names = [name for c in fields for name in ((c, *slopes(c)) if self.derivatives else (c,))]
        """Of the leading channels of each field."""

    def table(self, sample: BoundarySample) -> Array:
        known = dict(zip(self.flow.equations.on_boundary, sample.coefficients.T, strict=True))
        coefficients = [known.get(name, np.zeros_like(sample.target.T)) for name in self.names]
        return np.vstack([sample.xy.T, sample.t, sample.target.T, *coefficients])

    def linearised(self, out: Tensor, table: Tensor, viscosity: Tensor) -> tuple[Tensor, PullBack]:
        count, channels = len(self.parts), len(self.names) // len(out)
        target, coefficients = table[3 : 3 + count], table[3 + count :].view(len(out), channels, count, -1)
        follows = self.derivatives and self.flow.viscosity_is_unknown
        stresses = slice(len(VELOCITY)), slice(1, channels)
        if follows:
            coefficients = coefficients.clone()
            coefficients[stresses].mul_(viscosity / self.flow.viscosity)

        def pull_back(gradient: Tensor) -> tuple[Tensor, Tensor | None]:
            by_out = torch.zeros_like(out)
            by_out[:, :channels] = (coefficients * gradient).sum(2)
            return by_out, (by_out[stresses] * out[stresses]).sum((0, 1)) if follows else None

        return (coefficients * out[:, :channels, None]).sum((0, 1)) - target, pull_back
