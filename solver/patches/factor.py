"""The inverse of the Jacobian. Each patch's own unknowns are eliminated first, and the fronts solve for the rest."""

from collections.abc import Callable
from typing import Any

from attn_pinn.solver.patches.linear.fronts import Fronts
from attn_pinn.solver.patches.loss.weak import Instant, WeakForm


class Factor:
    def __init__(
        self, form: WeakForm, x: Any, instant: Instant, tick: Callable[[], None], rough: bool = False
    ) -> None:
        """`tick` is called now and then, and may raise.

        A `rough` factor is in single precision, unless a patch is a sliver. That takes half the time and memory, and
        iterations make up for it.
        """
        space = self.space = form.space
        self.rate, device, own, xp = instant.rate, space.device, space.own - 1, space.device.xp
        fields, patches, points = len(space.transported), len(space.mesh), space.tables.side_points
        size, dtype = (
            fields * points,
            xp.float32 if rough and space.is_regular else (device.zeros(1) * instant.rate).dtype,
        )
        # The first three are kept transposed, since a row times a matrix streams from memory a third faster.
        shapes = (own, own), (own, 3 * size), (3 * size, own), (3, 3, size, size), (3 * size,), (3 * size,)
        self._inverse, self._below, self._right, blocks, push, outflow = (
            xp.empty((patches, *shape), dtype=dtype, device=device.name) for shape in shapes
        )
        jacobian = form.jacobian(x, instant, dtype)

        def eliminate(some: slice) -> None:
            matrices = jacobian(some)
            below, right = matrices[:, own + 1 :, :own], matrices[:, :own, own + 1 :]
            self._inverse[some] = device.inverse_by_halves(matrices[:, :own, :own]).mT
            self._below[some] = below.mT
            xp.matmul(right.mT, self._inverse[some], out=self._right[some])
            left = matrices[:, own + 1 :, own + 1 :] - below @ self._right[some].mT
            # From the order field, side, point to one block for each pair of sides.
            left = xp.moveaxis(left.reshape(len(left), fields, 3, points, fields, 3, points), (2, 5), (1, 2))
            blocks[some].reshape(left.shape)[...] = left
            push[some], outflow[some] = matrices[:, own + 1 :, own], matrices[:, own, own + 1 :]

        device.in_batches(eliminate, patches, space.width**2, tick)
        self._fronts = Fronts(space.plan, blocks, space.by_side(push), space.by_side(outflow), tick)

    def solve(self, rows: Any, rate: complex = 0.0) -> Any:
        """The unknowns whose product with the Jacobian is `rows` (patches, width).

        A time step's `rate` may be near the factor's own. Inertia and pressure then outweigh the rest, and the
        answer is scaled for them.
        """
        space, own, given = self.space, self.space.own - 1, rows.dtype
        if (ratio := rate / self.rate if rate else 1) != 1:
            rows = rows / ratio
            rows[:, space.columns["p"]] *= ratio
        # The rows of an interface nearly cancel, so they are added up before they are rounded.
        forces = space.device.like(space.on_interfaces(rows), self._inverse.dtype)
        inner = space.device.like(rows[:, : own + 1], self._inverse.dtype)
        halfway = inner[:, None, :own] @ self._inverse
        taken = space.by_side((halfway @ self._below)[:, 0])
        values, pressure = self._fronts.solve(forces, taken, inner[:, own])
        x = space.device.zeros(space.size, values)
        inner, traces = space.split(x)
        traces[...] = values.reshape(traces.shape)
        around = traces[space.interface].swapaxes(1, 2).reshape(len(rows), 1, -1)
        inner[:, :own], inner[:, own] = (halfway - around @ self._right)[:, 0], pressure
        if ratio != 1:
            inner[:, space.columns["p"]] *= ratio
        return space.device.like(x, given)
