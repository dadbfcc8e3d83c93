"""A stream function ψ beside the fields, which keeps a flow from losing its mass on the way to the outlet.

A divergence of 1% costs the loss next to nothing, yet over 20 widths of a channel it takes a fifth of the flow. So the
network has one more output, with u = ∂ψ/∂y and v = −∂ψ/∂x in the loss. Along the inlet and the walls that join it, ψ is
known: it is the flow that has come in so far. A leak then counts by its whole size, at every cross-section.
In an unsteady plane flow, where leaks would add up over time, the velocity is the `curl` of ψ by construction.
"""

from functools import cached_property
from typing import Any

import numpy as np
import shapely

from attn_pinn.solver.dense.curl import Curl
from attn_pinn.solver.dense.outline import MEETING, followers
from attn_pinn.solver.dense.span import Span
from attn_pinn.solver.equations.state import State
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.geometry import Edge
from attn_pinn.solver.runtime.types import Array

STREAM = "stream function"
"""Its name among the network's outputs, which no scalar can have."""
PANELS = 1024
"""Along each edge, for the midpoint rule. A jump in an inflow then costs under 0.05% of its flow."""
TIMES = 32
"""At which a pool takes ψ along the edges of an unsteady flow. Each refill draws others."""
SURGE_TIMES = 256
MOST_PRESSURE_SCALE = 6.0
"""More would leave the pressure noisy once the surge is over."""
NO_FLOW = 1e-4
"""In scaled units. Less than this through an edge is the error of that rule."""


class Stream:
    """`edges` follow each other from one outlet to the next. The output is ψ over `scale`, the most that it spans."""

    def __init__(self, flow: Flow, edges: list[Edge]) -> None:
        self.flow, self.edges = flow, edges
        self.outer_radius = flow.geometry.origin[1] / flow.geometry.length + flow.geometry.size[1]
        self.arcs = np.cumsum([0, *np.repeat([edge.length / PANELS for edge in edges], PANELS)])
        self.scale = float(np.ptp(self.along(np.linspace(0, flow.duration, 1 if flow.steady else TIMES))))

    @cached_property
    def curl(self) -> Curl | None:
        """A flow that surges needs the pressure that speeds up all its fluid, which may be many times ρU²."""
        flow = self.flow
        if flow.steady or flow.equations.axisymmetric:
            return None
        t, size = np.linspace(0, flow.duration, SURGE_TIMES), flow.geometry.size
        surge = np.abs(np.gradient(np.ptp(self.along(t), axis=1), t)).max() * size.max() / size.min()
        return Curl(float(np.clip(surge, 1, MOST_PRESSURE_SCALE)), self.scale)

    def _breadth(self, given: dict[str, Any]) -> Any:
        """Round an axis, ψ is Stokes's stream function, whose slopes are the velocity times the radius."""
        return given["radius"] * (1 / self.outer_radius) if self.flow.equations.axisymmetric else 1.0

    def along(self, t: Array) -> Array:
        """ψ (times, arcs)."""
        through = [np.zeros((len(t), 1))]
        for edge in self.edges:
            xy, normal = self.flow.geometry.on_edge(edge, (np.arange(PANELS) + 0.5) * edge.length / PANELS)
            outward = self.flow.rows(edge, xy, normal, t[:, None])[0].target
            breadth = self._breadth(self.flow.given(xy, np.zeros(PANELS)))
            through.append(np.broadcast_to(outward * breadth * edge.length / PANELS, (len(t), PANELS)))
        return np.hstack(through).cumsum(axis=1)

    def sample(self, count: int, rng: np.random.Generator, span: Span) -> tuple[Array, Array, Array]:
        """Points on the edges, times, and the output (count, 1) there. It is counted from its mean along them."""
        times = span.times(1 if self.flow.steady else TIMES, rng)
        psi = self.along(times)
        psi -= np.trapezoid(psi, self.arcs)[:, None] / self.arcs[-1]
        panel = rng.choice(len(self.arcs) - 1, count, p=np.diff(self.arcs) / self.arcs[-1])
        when, share, xy = rng.integers(len(times), size=count), rng.random(count), np.empty((count, 2))
        for index, edge in enumerate(self.edges):
            mine = panel // PANELS == index
            arc = (panel % PANELS + share)[mine] * edge.length / PANELS
            xy[mine] = self.flow.geometry.on_edge(edge, arc)[0]
        values = (1 - share) * psi[when, panel] + share * psi[when, panel + 1]
        return xy, times[when], values[:, None] / self.scale

    def residuals(self, s: State) -> list[Any]:
        breadth = self._breadth(s)
        return [breadth * s.u - self.scale * s[f"{STREAM}_y"], breadth * s.v + self.scale * s[f"{STREAM}_x"]]


def stream_of(flow: Flow) -> Stream | None:
    """For a flow from a given inflow to an outlet. None for any other, or if a body emits fluid or takes it in."""
    fluid, given = flow.geometry.fluid, [edge for edge in flow.edges if edge.condition.sets_flux]
    if len(flow.edges) < len(flow.geometry.edges) or not isinstance(fluid, shapely.Polygon):
        return None
    for edge in flow.edges:
        middle = shapely.Point(edge.along(np.array(edge.length / 2))[0])
        is_tight = edge.condition.sets_flux and Stream(flow, [edge]).scale < NO_FLOW
        # Round a body that emits fluid, ψ would not come back to its own value.
        if not is_tight and not fluid.exterior.dwithin(middle, MEETING):
            return None
    following, runs = followers(given), []
    for edge in (edge for edge in given if edge not in following.values()):
        runs.append([edge])
        while runs[-1][-1] in following and len(runs[-1]) < len(given):
            runs[-1].append(following[runs[-1][-1]])
    widest = max((Stream(flow, run) for run in runs), key=lambda stream: stream.scale, default=None)
    return widest if widest and widest.scale > NO_FLOW else None
