"""The fields of a finished run on another grid, without training again."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from solver.export.fields import SPEED, check_time
from solver.export.quantities import FLOW
from solver.export.sampling import write_fields
from solver.export.statistics import STATISTICS
from solver.host import InputError
from solver.spec import parse_spec

if TYPE_CHECKING:
    from solver.model import Model


class Grid(NamedTuple):
    """Point counts; None keeps that of the run."""

    nx: int | None = None
    ny: int | None = None
    nt: int | None = None


def regrid(
    model: "Model", path: Path, grid: Grid, name: str | None, t: float | None, most_points: float = math.inf
) -> None:
    """Write a fields file that holds the field `name`, or all, at exactly `t`, or at all the grid's times."""
    spec = model.spec.to_json()
    spec["output"] |= {key: count for key, count in grid._asdict().items() if count is not None}
    span, times = model.spec.problem.domain.t, None
    if span is not None and (t is not None or name in STATISTICS):
        spec["output"]["nt"], times = 2, [span[0] if t is None else check_time(t, *span)]
    if name is not None and name not in STATISTICS:
        spec["output"].pop("statistics", None)
    output = parse_spec(spec).output
    nt, ny, nx = output.shape(model.spec.problem.domain)
    points = nx * ny * (1 if times else nt)
    if points > most_points:
        raise InputError(
            f"this grid has {points:,} points in all, and the server samples at most {most_points:,};"
            " ask for one time, or download the result and run `attn-pinn export` on it"
        )
    write_fields(model, output, path, times, extras=name not in (*FLOW, SPEED, *STATISTICS))
