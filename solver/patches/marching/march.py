"""One pass of the patch network through time, a window at a time. Its mesh follows the flow between windows."""

import math
from typing import Any

import numpy as np

from attn_pinn.solver.patches.context import Context, moved
from attn_pinn.solver.patches.fields.timeline import NODES
from attn_pinn.solver.patches.loss.errors import ErrorMeter, sizes_of
from attn_pinn.solver.patches.loss.loads import LoadMeter
from attn_pinn.solver.patches.loss.space import Space
from attn_pinn.solver.patches.marching.bdf import HISTORY, Step, Stepper
from attn_pinn.solver.patches.marching.record import Pass
from attn_pinn.solver.patches.marching.start import started, starts_roughly
from attn_pinn.solver.patches.marching.step_size import StepSize
from attn_pinn.solver.patches.marching.steps import Steps
from attn_pinn.solver.patches.marching.wear import REJECTED, URGENT, Wear
from attn_pinn.solver.patches.meshing.grading import Graded
from attn_pinn.solver.patches.newton import losses
from attn_pinn.solver.physics.detail import Switch

WINDOW = 96
"""The most steps in a window."""
FORGIVING = 0.75
"""The layers that a jump in an input leaves have no thickness at first, and soon forget their errors. The tolerance
goes with the time since to the power of minus this."""
FACTOR_STEPS = 6
"""The time steps that cost as much as a factor."""
JARRED = 100
"""A new mesh moves the flow by up to this many times a step's error, and no shorter step removes that."""


class March:
    def __init__(self, context: Context, run: Pass, resumed: tuple[Space, list[Any]] | None = None) -> None:
        self.context, self.flow, self.run = context, context.flow, run
        self._step_size = StepSize(self.flow, context.detail)
        self.typical: Any = None
        """The mean flow of the last window, if that was a whole one on this mesh."""
        if resumed:
            self.space, states = resumed
            self.states, [self.typical] = states[: len(run.times)], states[len(run.times) :] or [None]
            return
        at_once = [switch for switch in context.detail.switches if switch.before <= 0]
        t = max((switch.after for switch in at_once), default=0.0)
        self.space, x = started(context, run, t)
        self._restart(x, t, self.flow.starts_impulsively or any(switch.impulsive for switch in at_once))
        run.rebuilt = len(self.space.mesh)

    def _restart(self, x: Any, t: float, is_impulsive: bool) -> None:
        self.run.times, self.states = [t], [x]
        self.run.dt = self._step_size.first(t, self.run.allowed, is_impulsive)
        self.run.jolt = t if t or starts_roughly(self.context) else None

    def _leniency(self, t: float) -> float:
        since = math.inf if self.run.jolt is None else t - self.run.jolt
        return max(self._step_size.memory / 2 / since, 1.0) ** FORGIVING

    def advance(self, bar: tuple[float, float]) -> None:
        """March one window and store it, as far as it got. `bar` is this pass's span of the progress bar."""
        run, end = self.run, self.flow.duration
        coming = (each for each in self.context.detail.switches if each.before >= run.times[-1])
        switch = next(coming, Switch(end, end, False))
        steps = Steps(self.space, run.times[-1], self.states[-1], is_first=len(run.times) == 1)
        wear = Wear(self.space.graded)
        stepper = Stepper(self.space, self.context.go_on, self.typical)
        try:
            self._take_steps(stepper, steps, wear, switch.before, bar)
        finally:
            run.work += stepper.factors * FACTOR_STEPS * self.space.size
            if steps.times:
                steps.store(run, self.context.control.folder)
        is_whole = len(steps.states) == WINDOW
        self.typical = sum(steps.states) / WINDOW if is_whole else None
        if run.times[-1] < switch.before:
            if (graded := wear.next_mesh(self.context, run, is_whole)) is not None:
                self._move(graded)
        elif switch.after < end - self._step_size.shortest:
            x = stepper.projected(self.states[-1], switch.after) if switch.impulsive else self.states[-1]
            self._restart(x, switch.after, switch.impulsive)
        else:
            run.ends[-1] = end
            self.context.learn(self.space.graded, wear.peak)

    def _take_steps(
        self, stepper: Stepper, steps: Steps, wear: Wear, end: float, bar: tuple[float, float]
    ) -> None:
        run, space = self.run, self.space
        measure, weigh = ErrorMeter(space, near_bodies=True), LoadMeter(space)
        while run.times[-1] < end and len(steps.times) < WINDOW:
            self.context.go_on()
            t = self._step_size.next_time(run.times[-1], run.dt, end)
            dt, tolerance, sizes = t - run.times[-1], run.allowed * self._leniency(t), np.array(run.sizes)
            allowed = self._step_size.allowed(tolerance, dt)
            step = stepper.step(run.times, self.states, t, run.time_order, space.weights(sizes), allowed)
            self._count(step, t, bar)
            over = self._judge(step, dt, allowed)
            if step is None or over is None:
                continue
            x = space.levelled(step.x)
            sides = stepper.form.sides(x)
            # Just after a start or a new mesh, the jumps show how the flow settles in, and not the mesh.
            errors, is_settled = measure(sides, sizes), not run.unsettled and len(run.times) > 2
            if is_settled:
                wear.note(errors, tolerance)
                if errors.total > REJECTED * tolerance and not run.is_full:
                    return
                run.forgiven += dt * run.allowed**2 * ((errors.total / tolerance) ** 2 + over**2)
            if is_settled or (tolerance > run.allowed and not run.unsettled):
                run.error += dt * float(errors.local.sum())
            steps.add(t, x, weigh(sides), not run.unsettled)
            self._accept(t, x)
            if wear.worst > URGENT and len(steps.times) > NODES + HISTORY and not self.run.is_full:
                return

    def _judge(self, step: Step | None, dt: float, allowed: float) -> float | None:
        """Choose the next step. Gives this one's error over what it may have, or None if it is to be done again."""
        run = self.run
        if step is None and dt <= self._step_size.shortest:
            raise FloatingPointError(
                f"the flow blew up at t = {self.flow.units.user_time(np.array(run.times[-1])):.6g}"
            )
        if step:
            run.time_order = self._step_size.order_after(run.time_order, step.truncation)
        over = step.truncation.get(run.time_order, 0.0) / allowed if step else math.inf
        if run.unsettled and over < JARRED:
            return 0.0
        run.dt, stands = self._step_size.after(dt, over, run.time_order)
        return over if stands else None

    def _count(self, step: Step | None, t: float, bar: tuple[float, float]) -> None:
        control = self.context.control
        control.step += 1
        self.run.work += self.space.size
        if step and (control.report_due or t == self.flow.duration or control.step == control.max_steps):
            fraction = float(np.interp(t, (0, self.flow.duration), bar))
            user_time = float(self.flow.units.user_time(np.array(t)))
            control.report(fraction, t=user_time, **losses(self.space, step.rows))

    def _accept(self, t: float, x: Any) -> None:
        run = self.run
        run.times, self.states = [*run.times, t][-HISTORY:], [*self.states, x][-HISTORY:]
        run.unsettled = max(run.unsettled - 1, 0)
        sizes = sizes_of(self.space, x)
        run.largest = np.maximum(run.largest or sizes, sizes).tolist()
        run.sizes = np.maximum(run.sizes, sizes).tolist()

    def _move(self, graded: Graded) -> None:
        space = self.context.space(graded, self.run.order)
        self.space, self.states = space, moved(self.space, self.run.times, self.states, space)
        self.run.unsettled, self.typical = HISTORY if len(self.states) > 1 else 0, None
