"""Find the table in a text file, and hand it to pandas."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solver.datasets.dataset import MAX_ROWS
from solver.datasets.mapping import Mapping
from solver.datasets.table import check_bytes, check_rows
from solver.host import InputError

SEPARATORS = ("\t", ";", ",", "|", " ")
HEAD_LINES = 300
CHUNK_ROWS, CHUNK_CELLS = 1 << 15, 1 << 24
MAX_LINE = 1 << 22
MAX_COLUMNS = 50_000

_NUMBER = re.compile(
    r"[-+−]?(?:(?:\d[\d.,'’\u00a0\u202f]*|[.,]\d+)(?:[ed][-+−]?\d+)?|nan|inf)", re.IGNORECASE
)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def open_text(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def check_lines(path: Path) -> None:
    """Refuse too many rows before parsing any. The shortest row has 8 bytes."""
    if path.stat().st_size > 8 * MAX_ROWS:
        with path.open("rb") as file:
            count = 0
            for block in iter(partial(file.read, 1 << 20), b""):
                count += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
                check_rows(count - HEAD_LINES)


def split(line: str, separator: str) -> list[str]:
    """The cells of a line, without empty ones at its end. A space stands for any run of blanks."""
    line = line.replace("\t", " ").strip() if separator == " " else line
    cells = [
        cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def is_data(cells: list[str]) -> bool:
    found = count_numbers(cells)
    return found >= 2 and 2 * found >= sum(map(bool, cells)) and not cells[0].startswith(("#", "%"))


@dataclass(frozen=True)
class Text:
    """The first lines of a file, and how its rows of numbers are written."""

    path: Path
    lines: list[str]
    separator: str
    start: int
    """The first line with as many numbers as most have."""
    width: int

    @classmethod
    def open(cls, path: Path) -> "Text":
        check_lines(path)
        with open_text(path) as file:
            lines = file.read(MAX_LINE).split("\n", HEAD_LINES)
            if len(lines) > HEAD_LINES or file.read(1):
                lines.pop()
        sample = [line[:2000] for line in lines if line.strip()][-30:]
        separator = max(SEPARATORS, key=lambda mark: sum(_score(split(line, mark)) for line in sample))
        cells_by_line = [split(line, separator) for line in lines]
        if not lines or max(map(len, cells_by_line)) > MAX_COLUMNS:
            raise InputError(f"a table has at most {MAX_COLUMNS:,} columns")
        rows = {n: cells for n, cells in enumerate(cells_by_line) if is_data(cells)}
        if not rows:
            raise InputError("no rows of numbers were found; a table needs a column each for x, y, u and v")
        usual = Counter(map(count_numbers, reversed(rows.values()))).most_common(1)[0][0]
        start = next(n for n, cells in rows.items() if count_numbers(cells) >= usual)
        width = max(len(cells) for n, cells in rows.items() if n >= start)
        return cls(path, lines, separator, start, width)

    def columns(self, mapping: Mapping, start: int, width: int) -> list[NDArray[Any]]:
        """`width` columns from the line `start` on: numbers, or text where pandas finds something else."""
        decimal, thousands = self._marks(mapping, start)
        line = self.lines[self.start]
        trailing = 0 if self.separator == " " else len(line) - len(line.rstrip().rstrip(self.separator + " "))
        columns, rows = [np.empty(0) for _ in range(width)], 0
        with open_text(self.path) as file:
            for _ in range(start):
                file.readline()
            try:
                # In chunks, so that a footer or a stray word slows only the rows around it.
                for chunk in pd.read_csv(
                    file,
                    sep=r"\s+" if self.separator == " " else self.separator,
                    names=range(width + trailing + 1),
                    decimal=decimal,
                    thousands=thousands,
                    skipinitialspace=" " in line,  # It costs a quarter of the time.
                    comment="#" if self.separator == " " else None,
                    low_memory=False,
                    chunksize=min(CHUNK_ROWS, CHUNK_CELLS // width),
                ):
                    check_rows(rows := rows + len(chunk))
                    check_bytes(8 * rows * width)
                    columns = list(map(_extended, columns, _columns(chunk, width, decimal, thousands)))
            except pd.errors.ParserError as error:
                cause = str(error).rpartition(": ")[2].strip()
                cause = re.sub(r"(?<=line )\d+", lambda number: str(int(number[0]) + start), cause)
                raise InputError(f"its rows are not all alike ({cause})") from error
        return columns

    def _marks(self, mapping: Mapping, start: int) -> tuple[str, str | None]:
        """The decimal mark and the thousands separator."""
        cells = [
            c for line in self.lines[start:] for c in split(line, self.separator)[:50] if _NUMBER.fullmatch(c)
        ]
        commas, points = [c for c in cells if "," in c], [c for c in cells if "." in c]
        decimal: str | None = mapping.decimal
        if decimal is None and not commas:
            decimal = "."
        elif decimal is None:
            both = next((c for c in commas if "." in c), None)
            if both is not None:
                decimal = "," if both.rindex(",") > both.rindex(".") else "."
            elif not all(_GROUPED.fullmatch(c) or c.count(",") > 1 for c in commas):
                decimal = ","
            elif points:
                decimal = "."
            else:
                raise InputError(
                    f'{commas[0]} could be a decimal or in thousands; give mapping.decimal, "," or "."'
                )
        other, holding = (",", commas) if decimal == "." else (".", points)
        grouping = re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{other}\d{{3}})+(\{decimal}\d*)?")
        if wrong := [cell for cell in holding if not grouping.fullmatch(cell)]:
            raise InputError(
                f"{wrong[0]} does not have the decimal mark {decimal!r} (mapping.decimal) of the rest"
            )
        return decimal, other if holding else None


def _score(cells: list[str]) -> int:
    found = count_numbers(cells)
    return 2 * found - sum(map(bool, cells)) if found > 1 else 0


def _columns(chunk: pd.DataFrame, width: int, decimal: str, thousands: str | None) -> list[NDArray[Any]]:
    """The first `width` columns, without empty rows, repeated headers and footers."""
    columns = [
        cells.to_numpy() if cells.dtype.kind in "fiub" else _respelled(cells, decimal, thousands)
        for _, cells in chunk.items()
    ]
    extra = np.logical_or.reduce([pd.notna(column) for column in columns[width:]])
    del columns[width:]
    numeric = [pd.to_numeric(c, errors="coerce") if c.dtype == object else c for c in columns]
    keep = np.add.reduce([~np.isnan(column) for column in numeric], dtype=np.uint16) >= 2
    if (extra & keep).any():
        row = chunk.index[np.argmax(extra & keep)] + 1
        raise InputError(f"row {row} of the data has more cells than the {width} columns")
    if not keep.all():
        columns = [column[keep] for column in columns]
    return [_as_numbers(column) if column.dtype == object else column for column in columns]


def _extended(column: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
    """Grown in place, which takes half the memory of joining the chunks at the end."""
    column, end = column.astype(np.result_type(column, more), copy=False), len(column)
    column.resize(end + len(more), refcheck=False)
    column[end:] = more
    return column


def _respelled(cells: pd.Series, decimal: str, thousands: str | None) -> NDArray[Any]:
    """A column in which pandas found text, with floats in place of the cells that are numbers."""
    spelling = str.maketrans("−dD" + decimal, "-ee.", "'’\u00a0\u202f" + (thousands or ""))
    foreign = "." if decimal == "," and thousands is None else "\0"

    def value(cell: object) -> object:
        if isinstance(cell, str) and _NUMBER.fullmatch(cell := cell.strip()):
            if foreign in cell:
                raise InputError(f"{cell!r} has a decimal point, but other numbers have a decimal comma")
            with suppress(ValueError):
                return float(cell.translate(spelling))
        return np.nan if cell == "" else cell

    return np.array([value(cell) for cell in cells.to_numpy(dtype=object)], dtype=object)


def _as_numbers(column: NDArray[Any]) -> NDArray[Any]:
    try:
        return column.astype(np.float64)
    except ValueError:
        return column
