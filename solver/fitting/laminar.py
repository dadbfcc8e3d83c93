"""The steady solution of the equations that lies nearest to the data.

The equations hold exactly, so only the few parameters of `unknowns` are fitted, by Gauss–Newton. One factor gives the
flow's derivative by each, and with those their covariance.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array

from attn_pinn.solver.equations.state import FLOW
from attn_pinn.solver.fitting.estimate import Estimate
from attn_pinn.solver.fitting.forward import Forward
from attn_pinn.solver.fitting.readings import Readings
from attn_pinn.solver.fitting.unknowns import Trial
from attn_pinn.solver.patches.fields.network import PatchNetwork
from attn_pinn.solver.patches.fields.transfer import fitted_fields
from attn_pinn.solver.patches.fields.triangles import TrianglePatches
from attn_pinn.solver.patches.fields.window import Window
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.control import Control
from attn_pinn.solver.runtime.types import Array, Network
from attn_pinn.solver.spec import Training
from attn_pinn.solver.spec.boundaries import FlowRate

MOST_MESHES, MOST_STEPS, MOST_HALVINGS = 3, 12, 4
CHOOSING_STEPS = 5
"""After so many the prior stays, since two that are about as likely may take turns for ever."""
SETTLED = 0.2
"""In standard deviations of the parameters: a step too short to matter."""
LONGEST = 1.0
"""Of a step, in any parameter. The viscosity then changes by a factor of e."""
FOLLOWING = 0.1
"""How closely the open edges start from the smooth fit, which is at its worst there."""
HOPELESS = 3.0
"""Times the noise that a smooth fit leaves. A flow whose linearisation stays this far from the data is given up."""
CLOSE = 0.02
"""Of the data's spread: a misfit that is never a reason to give up."""
FREE = 1e6
"""The standard deviation of a reference pressure, before any data."""


class Posterior(NamedTuple):
    mean: Array
    root: Array
    """Its product with its transpose is the covariance."""
    prior: tuple[Array, Array]


def _triangle(rows: Array) -> Array:
    """The R of QR. Normal equations would square the spread between the constraints and the priors."""
    return np.asarray(np.linalg.qr(rows, "r"))


def posterior(trial: Trial, data: Array, ripples: Array, priors: Iterable[tuple[Array, Array]]) -> Posterior:
    """With that of the `priors` which makes the data likeliest.

    A row is a matrix's, with its target last. Those of `data` are over their noise, and may have further columns,
    which are free.
    """
    extra = data.shape[1] - 1 - trial.count
    fixed, ripples = (
        np.insert(rows, [trial.count] * extra, 0, axis=1) for rows in (trial.constraints, ripples)
    )
    data = _triangle(data)

    def reduced(prior: tuple[Array, Array], *rows: Array) -> Array:
        own = np.diag(np.r_[1 / prior[0], np.full(extra, 1 / FREE), 0])
        return _triangle(np.vstack([fixed, *rows, ripples / prior[1][: len(ripples), None], own]))

    def surprise(prior: tuple[Array, Array]) -> float:
        """−2 log of the evidence, but for a constant."""
        after, before = (np.abs(each.diagonal()) for each in (reduced(prior, data), reduced(prior)))
        return float(after[-1] ** 2 - before[-1] ** 2 + 2 * np.log(after[:-1] / before[:-1]).sum())

    prior = min(priors, key=surprise)
    both = reduced(prior, data)
    root = solve_triangular(both[:-1, :-1], np.eye(len(both) - 1))
    return Posterior(root @ both[:-1, -1], root, prior)


class Search:
    def __init__(self, forward: Forward, readings: Readings, bearable: float) -> None:
        """It gives up on a velocity that is farther from the data than `bearable`."""
        self.forward, self.trial, self.readings, self.bearable = forward, forward.trial, readings, bearable
        self._levels = readings.levels()
        self.found = Posterior(
            np.empty(0), np.empty(0), max(self.trial.priors(), key=lambda each: each[0].sum())
        )

    def _residual(self) -> Array:
        """Without the reference pressures."""
        left = self.readings.value - self._reading @ self.forward.x
        return left - self._levels @ np.linalg.lstsq(self._levels, left)[0]

    def _linearise(self, choose_prior: bool) -> None:
        self.sensitivities, self.residual = self.forward.sensitivities(), self._residual()
        matrix = np.hstack([self._reading @ self.sensitivities.T, self._levels])
        target = self.residual + matrix[:, : self.trial.count] @ self.trial.parameters
        self.noise, self.counts = self.readings.weighed(self.residual, 1.0)
        slopes = self._ripples @ self.sensitivities.T
        ripples = np.column_stack([slopes, slopes @ self.trial.parameters - self._ripples @ self.forward.x])
        for index in range(3):  # The noise, the outliers and the prior each depend on the others.
            self.weights = np.sqrt(self.counts) / np.maximum(self.noise, self.readings.stated)
            data = self.weights[:, None] * np.column_stack([matrix, target])
            priors = self.trial.priors() if index == 1 and choose_prior else [self.found.prior]
            self.found = posterior(self.trial, data, ripples, priors)
            leverage = np.square(self.weights[:, None] * matrix @ self.found.root).sum(1)
            self.noise, self.counts = self.readings.weighed(target - matrix @ self.found.mean, 1 - leverage)

    def _cost(self) -> float:
        own, ripples = self.found.prior
        parts = (
            self.weights * self._residual(),
            self.trial.parameters / own,
            self._ripples @ self.forward.x / ripples,
        )
        return sum(float(part @ part) for part in parts)

    def settle(self) -> bool:
        """Gauss–Newton on the present mesh. False if it finds no best flow."""
        forward, trial = self.forward, self.trial
        self._reading = self.readings.matrix(FLOW, forward.design)
        xy, terms = trial.ripples()
        self._ripples = csr_array(terms) @ forward.design(xy, "p")
        for count in range(MOST_STEPS):
            self._linearise(count < CHOOSING_STEPS)
            if count and self.noise[self.readings.field != "p"].max(initial=0) > self.bearable:
                return False
            start, x, cost = trial.parameters, forward.x, self._cost()
            step = self.found.mean[: trial.count] - start
            spread = np.linalg.norm(self.found.root[: trial.count], axis=1)
            if (np.abs(step) <= SETTLED * spread).all():
                return True
            for share in min(LONGEST / np.abs(step).max(), 1) / 2 ** np.arange(MOST_HALVINGS):
                if forward.follow(start + share * step, x + share * step @ self.sensitivities) and (
                    self._cost() < cost or not count  # The start may not meet the constraints.
                ):
                    break
            else:
                trial.move_to(start)
                forward.x = x
                return bool((np.abs(step) <= spread).all())
            forward.context.control.step += 1
            forward.context.control.report(data=float(np.mean(self._residual() ** 2)))
        return False


def laminar_flow(
    flow: Flow, training: Training, control: Control, readings: Readings, start: Network, noise: float
) -> Estimate | None:
    """`start` is a smooth fit, and `noise` what that misses the data by. None if no steady flow fits."""
    trial = Trial(flow, len(readings))
    if trial.open:
        rows = trial.following(start) / FOLLOWING
        trial.move_to(posterior(trial, rows, rows[:0], trial.priors()).mean)
    forward = Forward(trial, training, control)
    search, space = (
        Search(forward, readings, max(HOPELESS * noise, CLOSE * readings.only("u", "v").spread)),
        None,
    )
    for _ in range(MOST_MESHES):
        forward.train()
        course = forward.course
        if course.solved is None or (course.solved > 1 and not trial.viscosity_is_unknown):
            return None
        if course.solved > 1:  # The guess was too thin a fluid to have a steady flow.
            trial.move_to(trial.parameters + math.log(course.solved) * np.eye(trial.count)[-1])
            course.solved = course.thickening = 1.0
        if forward.space is space:
            break
        space = forward.space
        if not search.settle():
            return None
    return _estimate(search)


def _estimate(search: Search) -> Estimate:
    forward, trial, units = search.forward, search.trial, search.trial.units
    # Misfits that neighbours share, as those of overlapping PIV windows do, are fewer independent readings.
    shared = search.readings.shared(search.weights * search.residual)
    root = search.found.root[: trial.count] * (1 + shared) / (1 - shared)
    changes, spread, trained = search.sensitivities.T @ root, np.linalg.norm(root, axis=1), forward.trained()
    scatter = np.tensordot(root, forward.load_slopes(search.sensitivities), (0, 0))
    trained.check = trained.check and trained.check._replace(scatter=scatter)

    def mapped(values: Callable[[Array], dict[str, Array]]) -> PatchNetwork:
        mesh, basis = forward.space.mesh, forward.space.basis
        patches = TrianglePatches(mesh, basis, trial.equations.fields)
        return PatchNetwork.still(
            Window(patches, np.zeros(1), fitted_fields(mesh, basis, trial.equations.fields, values)[None])
        )

    def draws(xy: Array, name: str) -> Array:
        return forward.design(xy, name) @ changes

    estimate = Estimate(trained, draws, mapped, search.readings, search.residual, search.noise, search.counts)
    estimate.figures["method"] = "laminar"
    inferred = trained.metrics["inferred"] = {}
    for index, place in enumerate(trial.guesses, trial.first_guess):
        edge, factor = next(edge for edge in trial.edges if edge.place == place), 1 + trial.parameters[index]
        rate = edge.condition.rate if isinstance(edge.condition, FlowRate) else None
        name, unit = (
            (f"{edge.label}_rate", rate) if isinstance(rate, float) else (f"{edge.label}_factor", 1.0)
        )
        inferred |= {name: factor * unit, f"{name}_uncertainty": spread[index] * abs(unit)}
        estimate.parameters[name] = spread[index] / max(abs(factor), 1e-12)
    if trial.viscosity_is_unknown:
        trained.viscosity, estimate.parameters["kinematic_viscosity"] = trial.viscosity, spread[-1]
        inferred["kinematic_viscosity_uncertainty"] = spread[-1] * trial.viscosity * units.viscosity
    return estimate
