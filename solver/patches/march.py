"""One pass of the patch network through time, a window at a time. Time steps and patches follow the flow."""

import math
import os
from dataclasses import dataclass, field

import numpy as np
import torch

from solver.control import Halt
from solver.patches.layout import MAX_LEVEL, Layout
from solver.patches.network import NODES, Window
from solver.patches.session import Session
from solver.patches.stepper import HISTORY, ORDER, Step, Stepper

WINDOW = 48
"""The most steps in a window."""
E = lambda k, d: float(os.environ.get(k, d))
PATCH_ERROR = E("PE", 1.0)
TIME_ERROR = E("TE", 0.3)
URGENT, IDLE = 3.0, E("IDLE", 0.02)
"""A patch ends its window when its error is this many times what it may have, and merges when it is this share."""
GROWTH = 1.5
"""Third-order backward differences are stable while steps grow by no more than this."""
LOOSEST = 0.05
STABLE_REYNOLDS = 30


@dataclass
class Pass:
    tolerance: float
    """What it aims at."""
    allowed: float
    """What it keeps to now: more, if time or patches run short."""
    dt: float = 0.0
    ends: list[float] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    moved: bool = False
    """Whether the next window has a new layout."""
    patches: int = 0
    work: int = 0
    """Patches times steps."""
    error: float = 0.0
    size: float = 0.0
    """The integrals over time of the squares of the local error and of the velocity."""

    @property
    def t(self) -> float:
        return self.ends[-1] if self.ends else 0.0


class March:
    """`history` holds the last few times, on the layout of the next window."""

    def __init__(self, session: Session, run: Pass, history: Window | None) -> None:
        self.session, self.flow, self.run = session, session.flow, run
        self._coarsest = Layout.coarsest(self.flow.geometry)
        self._settling = min(1.0, self.flow.duration / 10) * self.flow.starts_impulsively
        # A long step would damp the small disturbances from which shedding grows, and no error test would see it.
        unstable = self.flow.geometry.obstacles and self.flow.viscosity * STABLE_REYNOLDS < 1
        self._longest = min(self.flow.duration / 40, 0.15 if unstable else math.inf)
        self._shortest = 1e-4 * min(self.flow.duration, 1.0)
        self.history = history or self._start()

    def _allowed(self, t: float) -> float:
        """The layers that an impulsive start leaves on walls have no thickness at first, and soon do not matter."""
        early = max(1.0, self._settling / max(t, 1e-9))
        return self.run.allowed * math.sqrt(self.session.region) / 4 * early**1.5

    def _start(self) -> Window:
        layout, before = self._coarsest, math.inf
        while True:
            step = Stepper(self.session, self.session.grid(layout), 0.0).project()
            errors = step.loss.errors(step.at, lasting=False) / (PATCH_ERROR * self._allowed(self._settling))
            finer = self._adapted(layout, errors * (1 if self._settling else 10), merge=False)
            # Noise in a measured start is not worth following.
            if finer is layout or np.linalg.norm(errors) > 0.8 * before:
                break
            layout, before = finer, float(np.linalg.norm(errors))
        self.run.dt = self._shortest * (10 if self._settling else max(1, 1e2 * self.run.allowed**0.5))
        return Window(layout, np.zeros(1), step.layers[None].cpu().numpy())

    def advance(self, fraction: tuple[float, float]) -> None:
        """March one window and store it, as far as it got. `fraction` is the span of the progress bar for this pass."""
        session, run, layout = self.session, self.run, self.history.layout
        grid = session.grid(layout)
        stepper = Stepper(session, grid, run.t)
        times, layers = list(self.history.times), list(grid.tensor(self.history.layers))
        known, peak = len(times), np.zeros(len(layout))
        can_split = layout.cells[layout.cell, 0] < MAX_LEVEL
        began = session.control.seconds
        self._moved = run.moved
        its = []
        try:
            while times[-1] < self.flow.duration and len(times) < known + WINDOW:
                session.go_on()
                t, step = self._step(stepper, times, layers, settled=len(times) > known + ORDER)
                its.append(stepper.its)
                errors = step.loss.errors(step.at)
                if os.environ.get("VV"):
                    k = errors.argmax()
                    print(
                        f"  {t:.4f} its {stepper.its} drift {step.drift:.1e} eta {errors.max():.1e}",
                        layout.frames[0][k],
                        layout.size[k],
                        layout.is_cut[k],
                        ["%.1e" % r.square().sum() for r in step.at.residuals],
                        "%.1e" % step.layers[:, 0].abs().max(),
                    )
                run.error += (
                    (t - times[-1])
                    * float(errors @ errors + (step.drift / TIME_ERROR) ** 2)
                    * (self._allowed(math.inf) / self._allowed(t)) ** 2
                )
                run.size += (t - times[-1]) * session.size(grid, step.layers) ** 2
                run.work += len(layout)
                times.append(t)
                layers.append(step.layers)
                session.control.step += 1
                if session.control.report_due or t == self.flow.duration:
                    done = fraction[0] + (fraction[1] - fraction[0]) * t / self.flow.duration
                    session.control.report(
                        done, t=float(self.flow.units.user_time(np.array(t))), **step.at.parts()
                    )
                # The first steps on a new layout still carry the old one's error.
                if len(times) > known + ORDER:
                    peak = np.maximum(peak, errors * can_split / (PATCH_ERROR * self._allowed(t)))
                if peak.max() > URGENT and len(times) >= known + NODES:
                    break
        except (Halt, FloatingPointError):
            if len(times) > known:
                self._store(layout, times, layers, known)
            raise
        self._store(layout, times, layers, known)
        if os.environ.get("V"):
            print(
                f"t {run.t:.3f} dt {run.dt:.4f} n {len(times) - known} P {len(layout)} its {np.mean(its):.1f} peak {peak.max():.2f} allowed {run.allowed:.1e} s/step {(session.control.seconds - began) / len(its):.3f} T {session.control.seconds:.0f}",
                flush=True,
            )
        session.learn(step.loss, step.at, run.t)
        self._keep_pace((session.control.seconds - began) / (len(times) - known))
        self.history = Window(
            layout, np.array(times[-HISTORY:]), torch.stack(layers[-HISTORY:]).cpu().numpy()
        )
        if run.t < self.flow.duration:
            finer = self._adapted(layout, peak, merge=len(times) - known >= WINDOW / 3)
            run.moved = finer is not layout
            if run.moved:
                self.history = Window(
                    finer, self.history.times, session.carry(self.history, finer).cpu().numpy()
                )

    def _step(
        self, stepper: Stepper, times: list[float], layers: list[torch.Tensor], settled: bool
    ) -> tuple[float, Step]:
        run, left = self.run, self.flow.duration - times[-1]
        history = torch.stack(layers[-HISTORY:])
        while True:
            count = math.ceil(left / run.dt - 1e-9)
            t = self.flow.duration if count <= 1 else times[-1] + (left / count if count < 6 else run.dt)
            allowed = TIME_ERROR * self._allowed(t)
            step = stepper.step(np.array(times[-HISTORY:]), history, t, allowed)
            if not step.drift < 1e6:
                raise FloatingPointError(
                    f"the flow blew up at t = {self.flow.units.user_time(np.array(t)):.6g}"
                )
            if len(times) == 1:
                layers[0][:, 1] = step.layers[:, 1]
            # What the patches cannot hold looks like drift too, and no shorter step removes it.
            allowed = max(allowed, NOISE * float(np.linalg.norm(step.loss.errors(step.at))))
            ratio = (allowed / max(step.drift, 1e-300)) ** (1 / HISTORY)
            if not settled and self._moved:
                ratio = max(ratio, 1.0)
            if ratio < 0.95 or ratio > 1.25:
                run.dt = float(
                    np.clip(run.dt * np.clip(0.95 * ratio, 0.4, GROWTH), self._shortest, self._longest)
                )
            if ratio > 0.5 or t - times[-1] < 1.01 * self._shortest:
                return t, step
            self.session.go_on()

    def _store(self, layout: Layout, times: list[float], layers: list[torch.Tensor], known: int) -> None:
        first = max(min(known - 1, len(times) - NODES), 0)
        window = Window(layout, np.array(times[first:]), torch.stack(layers[first:]).cpu().numpy())
        self.run.files.append(self.session.store(window.thinned(0.1 * self.run.allowed)))
        self.run.ends.append(times[-1])
        self.run.patches = max(self.run.patches, len(layout))

    def _keep_pace(self, seconds_per_step: float) -> None:
        """Loosen the tolerance if the rest of the march would not fit the budget, and tighten it again if it would."""
        run, left = self.run, self.session.control.seconds_left
        needed = seconds_per_step * (self.flow.duration - run.t) / run.dt
        if needed > 0.9 * left and run.t > max(self._settling, 0.02 * self.flow.duration):
            run.allowed = min(
                run.allowed * min(needed / max(0.6 * left, 1e-9), 3), max(LOOSEST, run.tolerance)
            )
        elif needed < 0.5 * left:
            run.allowed = max(run.allowed / 1.25, run.tolerance)

    def _adapted(self, layout: Layout, errors: np.ndarray, merge: bool) -> Layout:
        """`errors` are each patch's, over what it may have."""
        worst = np.zeros(len(layout.cells))
        np.maximum.at(worst, layout.cell, errors)
        fixed = set(self._coarsest.leaves)
        idle = [k for k in np.flatnonzero(worst < IDLE) if layout.leaves[k] not in fixed] if merge else []
        while True:
            changed = layout.changed(split=np.flatnonzero(worst > 1), merge=idle)
            if len(changed) <= max(self.session.max_patches, len(layout)):
                break
            worst /= 1.5
            self.run.allowed *= 1.5
        needless = worst.max() <= 1 and len(changed) > 0.95 * len(layout)
        return layout if needless or changed.leaves == layout.leaves else changed


NOISE = E("NOISE", 0.02)
