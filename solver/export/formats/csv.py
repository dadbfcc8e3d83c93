"""Comma-separated text: a header, then a row for each grid point and time."""

from collections.abc import Iterator, Sequence

import numpy as np
import orjson
from numpy.typing import ArrayLike

from solver.export.blocks import points, spans
from solver.export.fields import Fields

PIECE_VALUES = 1 << 16


def encode(fields: Fields) -> Iterator[bytes]:
    header = [*(["t"] if fields.t is not None else []), "x", "y", *fields.names]
    yield ",".join(header).encode() + b"\n"
    for step in fields.steps:
        time = [] if fields.t is None else [fields.t[step]]
        for rows in spans(len(fields.y), PIECE_VALUES // (len(fields.x) * len(header))):
            values = [fields.read(name, step, rows).ravel() for name in fields.names]
            yield lines([*time, *points(fields.x, fields.y[rows]), *values])


def lines(columns: Sequence[ArrayLike]) -> bytes:
    """orjson prints the shortest text that reads back exactly, many times faster than a CSV writer."""
    text = orjson.dumps(np.column_stack(np.broadcast_arrays(*columns)), option=orjson.OPT_SERIALIZE_NUMPY)
    return text[2:-2].replace(b"],[", b"\n").replace(b"null", b"NaN") + b"\n"
