"""Small tables of points in text files: a polygon's outline, or places at which to evaluate a flow."""

import csv
import re
from pathlib import Path

from attn_pinn.errors import Error

Row = list[float]

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([ed][+-]?\d+)?", re.IGNORECASE)
AXIS = re.compile(r"#?\s*(x|y|t|time)(?![a-z])", re.IGNORECASE)


def read_outline(path: Path) -> list[Row]:
    """The corners in a CSV file, or in an aerofoil file of the Selig or Lednicer kind."""
    first, *rest = rows = read_points(path, "xy")
    if min(first) > 1 and all(count.is_integer() for count in first) and sum(first) == len(rest):
        upper, lower = rest[: int(first[0])], rest[int(first[0]) :]
        if upper[0] == lower[0]:  # Lednicer: two counts, then each surface from the leading edge.
            return upper[::-1] + lower[1:]
    return rows


def read_points(path: Path, axes: str) -> list[Row]:
    """The columns that a header names after `axes`. Without a header, the file holds just those, in order."""
    try:
        lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None
    columns: list[int] | None = None
    table: dict[int, list[str]] = {}
    for number, line in enumerate(lines, 1):
        cells = _cells(line.replace("−", "-"))
        numeric = [bool(NUMBER.fullmatch(cell)) for cell in cells]
        if not any(numeric) and (named := _header(cells, axes)) and not table:
            columns = named
        elif line.lstrip().startswith("#") or not any(numeric):
            continue
        elif columns and max(columns) < len(cells) and all(numeric[column] for column in columns):
            table[number] = [cells[column] for column in columns]
        elif not columns and all(numeric) and len(cells) > 1:
            table[number] = _unnamed(cells, axes, f"{path}, line {number}")
        elif columns or table:
            raise Error(f"{path}, line {number}: {line[:60]!r} does not give numbers for {', '.join(axes)}")
    if not table:
        raise Error(
            f"{path} has no rows of {', '.join(axes)}; save it as UTF-8 text with a point on each line"
        )
    if all(any(mark in cell for row in table.values() for cell in row) for mark in ".,"):
        raise Error(f"{path} has both '.' and ',' in its numbers; use one decimal mark and no digit groups")
    return [
        [float(cell.lower().replace(",", ".").replace("d", "e")) for cell in row] for row in table.values()
    ]


def _cells(line: str) -> list[str]:
    """A comma parts cells only where nothing else does; beside another separator it is a decimal mark."""
    words = line.split()
    separator = next((mark for mark in ";|\t" if mark in line.strip()), None)
    if separator is None and ("," not in line or (len(words) > 1 and all(map(NUMBER.fullmatch, words)))):
        separator = None if any(word.endswith(",") for word in words) else " "
    if separator == " ":
        line = re.sub(r"\s+(?=[(\[])", "", " ".join(words))  # Units stay with their names.
    cells = next(csv.reader([line[:10_000]], delimiter=separator or ",", skipinitialspace=True))
    cells = [cell.strip().removesuffix(",") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _header(cells: list[str], axes: str) -> list[int] | None:
    found = [(match := AXIS.match(cell)) and match[1][0].lower() for cell in cells if cell != "#"]
    return [found.index(axis) for axis in axes] if all(found.count(axis) == 1 for axis in axes) else None


def _unnamed(cells: list[str], axes: str, place: str) -> list[str]:
    """A last column of zeros is the z that CAD programs add."""
    if len(cells) == len(axes) or (len(cells) == len(axes) + 1 and not cells[-1].strip("+-0.,eE")):
        return cells[: len(axes)]
    raise Error(
        f"{place}: there are {len(cells)} numbers; add a header that names the columns {', '.join(axes)}"
    )
