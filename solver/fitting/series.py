"""Velocity and pressure from dense, time-resolved vectors, a run of frames at a time."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from attn_pinn.solver.equations.state import FLOW, VELOCITY, State
from attn_pinn.solver.fitting.findings import LEAST_VORTICITY, grade, judge
from attn_pinn.solver.fitting.frames import frames_of, neighbours_of
from attn_pinn.solver.fitting.modes import Denoiser, bridged
from attn_pinn.solver.fitting.network import SplineNetwork, mixing
from attn_pinn.solver.fitting.pressure import integrator, regional_signs
from attn_pinn.solver.fitting.regression import Regression, Rows, interleaved
from attn_pinn.solver.fitting.smooth import FIRST_DECADES, by_field, lost_detail, penalties
from attn_pinn.solver.fitting.splines import Splines
from attn_pinn.solver.patches.fields.timeline import nearest
from attn_pinn.solver.physics.comparison import least_pressure
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.physics.trained import Check, Trained
from attn_pinn.solver.runtime.control import Control
from attn_pinn.solver.runtime.types import Array

SITES_PER_CELL, CELLS = 4, (2500, 6000)
"""Overlapping PIV windows hold no finer detail. The cells are at least and at most so many."""
RUN, MARGIN = 100, 12
"""In frames: the most that are worked out at once, and how many more are read on each side for the rate's sake."""
SEEN = 0.5
"""Of the frames of a run. A position with vectors in fewer is left out."""
WEAKEST = 1e-9
"""Of the strongest mode's energy: less is rounding."""
LEAST_CURL = 0.03
"""Of a mode's energy. One that is more nearly a potential flow keeps the rate that the frames give it."""
NO_BALANCE = (
    "The accelerations in the data are no pressure gradient: the frames are too far apart, the flow is 3-D, or the "
    "noise is too strong. For the mean pressure, remove domain.t and give `averaged: true`."
)
NOISY = "With `training.network: dense` the equations take part in the smoothing, which takes minutes."


class Balance:
    """∇p = −∂u/∂t − (u·∇)u + ν∇²u, for frames of splines."""

    def __init__(self, flow: Flow, splines: Splines) -> None:
        self._viscosity, self.xy = flow.viscosity, splines.points(flow.geometry)[0]
        self._tables = {each: splines.at(self.xy, each) for each in ("", "x", "y", "laplacian")}
        self._gradient = sparse.vstack([self._tables["x"], self._tables["y"]], format="csr")
        self._integrate = integrator(splines, self._gradient, np.ones(2 * len(self.xy)))

    def pressure(self, force: Array) -> Array:
        found = self._integrate(force)
        return found - (self._tables[""] @ found).mean(0)

    def __call__(self, times: Array, velocity: Array) -> tuple[dict[str, Array], State, Array]:
        """The coefficients (splines, frames), the flow at the points, and the force that is left over there."""
        fields, (near, weights) = by_field(VELOCITY, velocity.T), nearest(times, times)
        s, rate = State(), mixing(near, weights[:, 1], len(times))
        for c, own in fields.items():
            s |= {f"{c}_{each}".rstrip("_"): table @ own for each, table in self._tables.items()}
            s[f"{c}_t"] = (rate @ s[c].T).T
        force = np.vstack(
            [
                self._viscosity * s[f"{c}_laplacian"] - s[f"{c}_t"] - s.u * s[f"{c}_x"] - s.v * s[f"{c}_y"]
                for c in VELOCITY
            ]
        )
        pressure = self.pressure(force)
        left = force - self._gradient @ pressure
        fields["p"] = pressure - self._from_wrong_rates(np.vstack([s.u, s.v]), left)
        s["p"] = self.values(fields["p"])
        return fields, s, left

    def _from_wrong_rates(self, velocity: Array, left: Array) -> Array:
        """The pressure that errors in ∂u/∂t have made. They lie in the flow's modes, and their curl is `left`."""
        changes = velocity - velocity.mean(1, keepdims=True)
        energies, courses = np.linalg.eigh(changes.T @ changes)
        is_mode = energies > WEAKEST * energies[-1] + 1e-20
        modes = changes @ courses[:, is_mode] / np.sqrt(energies[is_mode])
        pressures = self.pressure(modes)
        curled = modes - self._gradient @ pressures
        return pressures @ np.linalg.solve(
            curled.T @ curled + LEAST_CURL * np.eye(is_mode.sum()), curled.T @ left
        )

    def values(self, coefficients: Array) -> Array:
        return self._tables[""] @ coefficients


def _runs(count: int) -> Iterator[tuple[slice, slice]]:
    """The frames to read, and those among them to keep."""
    for own in np.array_split(np.arange(count), math.ceil(count / RUN)):
        first = max(own[0] - MARGIN, 0)
        yield slice(first, own[-1] + 1 + MARGIN), slice(own[0] - first, own[-1] + 1 - first)


def _squares(s: State, kept: slice) -> Array:
    """Of the velocity, the vorticity and the pressure: means over the points, added up over the frames."""
    parts = np.hypot(s.u, s.v), s.vorticity, s.p
    return np.array([np.square(part[:, kept]).mean(0).sum() for part in parts])


def fitted(flow: Flow, control: Control, rng: np.random.Generator) -> Trained:
    frames, tick = frames_of(flow), control.heed_host
    assert frames
    times, vectors = frames.times, frames.vectors
    splines = Splines.over(
        flow.geometry, frames.sites, int(np.clip(len(frames.sites) / SITES_PER_CELL, *CELLS))
    )
    matrix = sparse.vstack(
        [interleaved(VELOCITY, {c: splines.at(frames.sites)}) for c in VELOCITY], format="csr"
    )
    terms, balance = penalties(flow, splines, VELOCITY, VELOCITY), Balance(flow, splines)
    fields = {name: np.empty((len(times), len(splines))) for name in FLOW}
    (sizes, errors), misfit, outliers, used, decades = np.zeros((2, 3)), 0.0, 0, np.zeros(0, bool), None
    shared = 0.0
    for read, kept in _runs(len(times)):
        tick()
        measured = frames.velocities(read)
        seen = np.isfinite(measured).mean(0) >= SEEN
        given = measured[:, seen]
        if not np.array_equal(seen, used):
            used, data = seen, Rows(matrix[seen], bridged(times[read], given)[0][len(given) // 2])
            decades = (
                decades or Regression(data, terms, FIRST_DECADES).tuned(list(terms), tick, [2.0, 1.0]).decades
            )
            denoised, neighbours = Denoiser(data, terms, decades, tick), neighbours_of(frames, seen)
        whole, unknown = denoised.mended(times[read], given, neighbours)
        spurious = int(np.count_nonzero((unknown & np.isfinite(given))[kept]))
        velocity = denoised(times[read], whole)
        own, s, left = balance(times[read], velocity)
        residual = whole - (data.matrix @ velocity.T).T
        # The flow moves by about its error when the data gets as much noise again.
        again = denoised(times[read], whole + rng.choice([-1.0, 1.0], whole.shape) * residual)
        moved = balance(times[read], again)[1]
        unseen = balance.pressure(regional_signs(balance.xy, len(whole), rng) * left)
        change = State({name: moved[name] - s[name] for name in s})
        change["p"] = np.hypot(change.p, balance.values(unseen))
        sizes, errors = sizes + _squares(s, kept), errors + _squares(change, kept)
        for name in FLOW:
            fields[name][read][kept] = own[name].T[kept]
        misfit, outliers = misfit + np.square(residual[kept]).mean(1).sum(), outliers + spurious
        shared += (residual * residual[:, neighbours[:, 0]])[kept].mean(1).sum()
        control.step += 1
        control.report(min(read.stop / len(times), 1), data=float(np.square(residual).mean()))

    sizes, errors = np.sqrt(sizes / len(times)), np.sqrt(errors / len(times))
    chance = 2 * misfit / math.sqrt(vectors)
    lost = lost_detail(splines, math.sqrt(max(shared - chance, 0) / len(times)))
    errors = np.hypot(errors, [lost["velocity"], lost["vorticity"], lost["velocity"] * sizes[0]])
    least = [1e-9, LEAST_VORTICITY * sizes[0], least_pressure(flow, sizes[0])]
    shares = dict(zip(("velocity", "vorticity", "pressure"), errors / np.maximum(sizes, least), strict=True))
    trained = Trained(SplineNetwork(splines, fields, times), "converged")
    trained.check = Check({name: shares[name] for name in ("velocity", "pressure")})
    if grade("pressure", shares["pressure"]) == "unknown":
        trained.withheld, shares["pressure"] = ("p",), math.nan
    judge(trained, shares, NO_BALANCE if trained.withheld else None, NOISY)
    noise = math.sqrt(misfit / len(times)) * flow.units.velocity
    trained.metrics["observations"] = {
        "method": "series",
        "used": vectors,
        "misfit": math.sqrt(2) * noise,
        "noise": noise,
        "outliers": outliers,
    }
    return trained
