"""How far two solutions of one flow lie apart."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from attn_pinn.solver.equations.state import VELOCITY
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.types import Array, Network

POINTS, TIMES = 1200, 14
WIDEST = 100.0
"""Errors are measured against the flow in at most this area, so that a wide far field does not hide them."""
AFTER_JOLT = 0.02
"""The share of the span after a jump in an input in which no time is compared. No solution has its layer."""
STILL = 1e-9
"""A field below this is nothing."""
UNIFORM = 0.05
"""Of the stresses of a flow, U² + νU/H. A pressure that varies by less is as good as uniform."""
MOST_LAG = 0.02
"""The share of the time elapsed by which one pass may be taken to trail the other."""


def rms(*components: ArrayLike) -> float:
    """Of the length of a vector with these components."""
    return math.sqrt(sum(np.mean(np.square(component)) for component in components))


def least_speed(flow: Flow) -> float:
    """The least against which an error in the velocity is measured.

    Where the pressure can carry a force, as it does gravity, the fluid may be at rest but for the error of that.
    """
    forcing = zip(flow.problem.forcing, flow.geometry.periodic, strict=True)
    is_carried = flow.equations.scalars or any(value and not periodic for (_, value), periodic in forcing)
    return 1e-4 if is_carried else STILL


def least_pressure(flow: Flow, speed: float) -> float:
    """The same for the pressure, in a flow of this RMS speed."""
    speed = max(speed, least_speed(flow))
    return UNIFORM * speed * (speed + flow.viscosity / flow.geometry.size.min())


class Difference(NamedTuple):
    errors: dict[str, float]
    """Relative: of `velocity`, `pressure` and each scalar, at equal times."""
    in_phase: float
    """Of the velocity over the span, once the lag is taken out. That then counts as its share of the time elapsed."""
    lag: float
    """At the end."""


def difference(
    flow: Flow,
    earlier: Network,
    later: Network,
    centres: Array | None = None,
    jolts: Sequence[float] = (),
    steps: Array | None = None,
) -> Difference:
    """In a wide box, half of the points are among `centres` of patches, or it would hide a wake."""
    rng, fields = np.random.default_rng(0), flow.equations.fields
    xy = flow.geometry.sample(POINTS, rng)
    if centres is not None and flow.geometry.fluid.area > WIDEST:
        xy[::2] = centres[rng.choice(len(centres), len(xy[::2]))]
    # The times are uneven, so that they do not keep step with a cycle.
    t = (np.arange(TIMES) + rng.random(TIMES)) / TIMES * flow.duration
    if steps is not None:  # A short pulse takes many of a march's steps, and so gets some of the times.
        t = np.sort(np.r_[t, np.quantile(steps, (np.arange(TIMES // 2) + 0.5) / (TIMES // 2))])
    for jolt in jolts:
        clear = min(jolt + AFTER_JOLT * flow.duration, flow.duration)
        t[(jolt <= t) & (t < clear)] = clear
    t = t[:1] if flow.steady else t
    *after, u_t, v_t = later.values(xy, t[:, None], [*fields, "u_t", "v_t"])
    before, now = earlier.values(xy, t[:, None], fields), np.array(after)
    for values in (before, now):
        values[2] -= values[2].mean(1, keepdims=True)
    squares, sizes = np.square(now - before).mean((1, 2)), np.square(now).mean((1, 2))
    speed = max(sizes[:2].sum(), least_speed(flow) ** 2)
    stress = least_pressure(flow, math.sqrt(speed)) ** 2
    errors = {"velocity": squares[:2].sum() / speed, "pressure": squares[2] / max(sizes[2], stress)}
    errors |= dict(zip(fields[3:], squares[3:] / np.maximum(sizes[3:], STILL**2), strict=True))
    errors = {name: math.sqrt(square) for name, square in errors.items()}
    if flow.steady:
        return Difference(errors, errors["velocity"], 0.0)

    rate, lag = np.array([u_t, v_t]), np.zeros(len(t))
    shifted = before[:2]
    for _ in range(3):  # Gauss–Newton on the lag at each time.
        lag += ((now[:2] - shifted) * rate).mean((0, 2)) / (np.square(rate).mean((0, 2)) + speed / t**2)
        lag = lag.clip(-MOST_LAG * t, np.minimum(MOST_LAG * t, flow.duration - t))
        shifted = earlier.values(xy, (t + lag)[:, None], VELOCITY)
    lasts = np.diff(np.r_[0, (t[1:] + t[:-1]) / 2, flow.duration]) / flow.duration
    in_phase = lasts @ (np.square(now[:2] - shifted).mean(2).sum(0) / speed + (lag / t) ** 2)
    return Difference(errors, min(math.sqrt(in_phase), errors["velocity"]), float(abs(lag[-3:]).max()))
