"""The outlines of a flow's walls as VTK polygonal data, with the values that the metrics hold along them."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import Any
from xml.sax.saxutils import quoteattr

import numpy as np
from numpy.typing import ArrayLike

from attn_pinn.solver.results.export.fields import Fields

JUMP = 1.01
"""Two points that are this much further apart than their arc lengths say have a gap between them."""


def outlines(fields: Fields) -> str | None:
    """A line for each piece of wall. The cell array `outline` counts along the text array `names`."""
    surfaces = fields.metrics().get("surfaces", {})
    bare = {name: corners for name, corners in fields.obstacles.items() if name not in surfaces}
    walls = {name: _lists_along(surface) for name, surface in surfaces.items()}
    walls |= {
        name: dict(zip("xy", np.transpose([*ring, ring[0]]), strict=True)) for name, ring in bare.items()
    }
    if not walls:
        return None
    keys = dict.fromkeys(key for wall in walls.values() for key in wall)
    columns = {
        key: np.concatenate([wall.get(key, np.nan * wall["x"]) for wall in walls.values()]) for key in keys
    }
    x, y = columns.pop("x"), columns.pop("y")
    pieces = [(number, size) for number, wall in enumerate(walls.values()) for size in _pieces(wall)]
    numbers, sizes = np.transpose(pieces)
    notes = text_array("names", list(walls))
    if (time := fields.attributes().get("t_reached")) is not None:
        notes += _array("TimeValue", [time], extra=' NumberOfTuples="1"')
    points = _array("points", np.column_stack([x, y, 0 * x]), extra=' NumberOfComponents="3"')
    lines = _array("connectivity", np.arange(len(x)), "Int64") + _array("offsets", np.cumsum(sizes), "Int64")
    return (
        f"<PolyData>\n<FieldData>\n{notes}{verdict_array(fields)}</FieldData>\n"
        f'<Piece NumberOfPoints="{len(x)}" NumberOfLines="{len(sizes)}">\n'
        f"<PointData>\n{''.join(_array(key, values) for key, values in columns.items())}</PointData>\n"
        f"<CellData>\n{_array('outline', numbers, 'Int64')}</CellData>\n"
        f"<Points>\n{points}</Points>\n<Lines>\n{lines}</Lines>\n</Piece>\n</PolyData>\n"
    )


def verdict_array(fields: Fields) -> str:
    verdict = fields.attributes().get("verdict")
    return text_array("verdict", [verdict]) if verdict else ""


def text_array(name: str, texts: list[str]) -> str:
    """VTK writes text as the numbers of its bytes, with a zero after each string."""
    codes = " ".join(str(byte) for text in texts for byte in text.encode() + b"\0")
    return (
        f'<Array type="String" Name="{name}" NumberOfTuples="{len(texts)}" format="ascii">{codes}</Array>\n'
    )


def _lists_along(surface: Mapping[str, Any]) -> dict[str, np.ndarray]:
    lists = {key: values for key, values in surface.items() if isinstance(values, list)}
    return {key: np.array(values, float) for key, values in lists.items() if len(values) == len(surface["x"])}


def _pieces(wall: Mapping[str, np.ndarray]) -> Iterator[int]:
    """The number of points in each unbroken piece."""
    apart = np.hypot(np.diff(wall["x"]), np.diff(wall["y"]))
    along = np.abs(np.diff(wall["s"])) if "s" in wall else apart
    gaps = np.flatnonzero(apart > JUMP * along) + 1
    yield from np.diff([0, *gaps, len(wall["x"])])


def _array(name: str, values: ArrayLike, kind: str = "Float64", extra: str = "") -> str:
    """Binary, since VTK does not read NaN as text."""
    data = np.asarray(values, np.dtype(kind.lower()).newbyteorder("<")).tobytes()
    text = b64encode(len(data).to_bytes(8, "little") + data).decode()
    return f'<DataArray type="{kind}" Name={quoteattr(name)}{extra} format="binary">{text}</DataArray>\n'
