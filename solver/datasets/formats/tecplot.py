"""Tecplot ASCII, as TSI Insight, DaVis, PIVlab and CFD codes write it: point or block zones of nodal values."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from solver.datasets.mapping import Mapping
from solver.datasets.table import Column, Format, Table, check_rows
from solver.datasets.text import check_lines, open_text
from solver.host import InputError
from solver.state import Array

_SIGNATURE = rb"(?im)(?:^|\r|\xbb\xbf)[ \t]*(?:TITLE\b.*)?VARIABLES\s*="
_WORDS = re.compile(r'\n(?=[ \t]*(?!nan|inf)[a-z"#(])', re.IGNORECASE)
_NUMBERS = re.compile(r"\n(?=[ \t]*[-+.\d])")
_QUOTED = re.compile(r'"[^"\n]*"')
_VARIABLES = re.compile(
    r"VARIABLES\s*=(.*?)(?=\b(?:ZONE|DATASETAUXDATA|VARAUXDATA|TITLE|FILETYPE)\b|\Z)", re.I | re.S
)
_PIVLAB_UNITS = re.compile(r"# x \[(.*?)\].y \[(.*?)\].u \[(.*?)\].v \[(.*?)\]")


def read(path: Path, mapping: Mapping) -> Iterator[Table]:
    check_lines(path)
    with open_text(path) as file:
        blocks = _blocks("\n" + file.read())
    names: list[Column] = []
    previous: list[Array] = []
    interval, from_davis = None, False
    for header, body in blocks:
        if not names:
            names = _variables(header)
            interval = _number(header, "MicrosecondsPerDeltaT")
            from_davis = bool(re.search(r'ZONE T="Frame \d+"', header))
            if from_davis and names and names[0].unit is None and mapping.units.length is None:
                raise InputError(
                    "it states no units, and DaVis writes such files with mm beside m/s; give mapping.units, "
                    'such as {"length": "mm", "velocity": "m/s"}'
                )
        zone = _QUOTED.sub('""', header)
        if names and (not previous or re.search(r"\bZONE\b", zone, re.I)):
            previous = _zone(zone, body, len(names), previous, mapping)
            yield Table(
                [replace(name, values=values) for name, values in zip(names, previous, strict=True)],
                time=_number(zone, "SOLUTIONTIME"),
                frame_interval=interval and interval * 1e-6,
                zero_is_missing=from_davis,
                may_hold_temperature=True,
            )


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each run of header lines, with the numbers that follow it. Comments among the numbers stay there."""
    start = 0
    while body := _NUMBERS.search(text, start):
        end = _WORDS.search(text, body.end())
        while end and text[end.end() : end.end() + 80].lstrip().startswith("#"):
            end = _WORDS.search(text, end.end())
        stop = end.start() if end else len(text)
        yield text[start : body.start()], text[body.end() : stop]
        start = stop


def _variables(header: str) -> list[Column]:
    masked = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), header)
    if (found := _VARIABLES.search(masked)) is None:
        return []
    labels = re.findall(r""""([^"]*)"|'([^']*)'|([^\s,;]+)""", header[found.start(1) : found.end(1)])
    columns = [Column.labelled("".join(label), None) for label in labels]
    if units := _PIVLAB_UNITS.search(header):
        columns[:4] = [
            replace(column, unit=unit) for column, unit in zip(columns, units.groups(), strict=False)
        ]
    return columns


def _number(header: str, name: str) -> float | None:
    match = re.search(rf'\b(?:{name})\s*=\s*"?([-+]?[.\d]+(?:e[-+]?\d+)?)', header, re.I)
    return float(match[1]) if match else None


def _zone(header: str, body: str, width: int, previous: list[Array], mapping: Mapping) -> list[Array]:
    if re.search("CELLCENTERED", header, re.I):
        raise InputError("it has cell-centred values; export the values at the nodes")
    sizes = [int(size) for name in ("I", "J", "K", "N|NODES") if (size := _number(header, name)) is not None]
    count = int(np.prod(sizes, dtype=object)) if sizes else None
    check_rows(count or 0)
    shared = _shared(header) if previous else set()
    own = width - len(shared)
    values = _values(body, mapping)
    has_elements = re.search(r"\b(?:N|NODES)\s*=", header, re.I)
    count = len(values) // own if count is None else count
    if len(values) < count * own or (len(values) > count * own and not has_elements):
        raise InputError(
            f"a zone should hold {count:,} points of {own} variables, but has {len(values):,} numbers"
        )
    values = values[: count * own]
    in_blocks = re.search(r"\b(?:F|DATAPACKING)\s*=\s*(?:FE)?BLOCK", header, re.I)
    columns = iter(values.reshape(own, count) if in_blocks else values.reshape(count, own).T)
    return [previous[index] if index + 1 in shared else next(columns) for index in range(width)]


def _shared(header: str) -> set[int]:
    """The variables, from 1, that a zone takes over from the one before."""
    match = re.search(r"\b(?:VARSHARELIST|D)\s*=\s*\(([^)]*)\)", header, re.I)
    ranges = (
        re.findall(r"(?<![=\d])(\d{1,4})(?:-(\d{1,4}))?", re.sub(r"=\s*\d+", "", match[1])) if match else []
    )
    return {index for first, last in ranges for index in range(int(first), int(last or first) + 1)}


def _values(body: str, mapping: Mapping) -> Array:
    """Every number in order. Lines may break anywhere."""
    if "#" in body:
        body = re.sub(r"#.*", "", body)
    if "*" in body:
        check_rows(sum(map(int, re.findall(r"(\d+)\*", body))) // 10)
        body = re.sub(r"(\d+)\*([^\s,]+)", lambda run: f"{run[2]} " * int(run[1]), body)
    sample = body[:4096]
    decimal_comma = "." not in sample and re.search(r"\d,\d+[ \t;]+[-\d]", sample)
    if mapping.decimal == "," or (mapping.decimal is None and decimal_comma):
        body = body.replace(",", ".")
    cells = body.encode().translate(bytes.maketrans(b" \t,;Dd", b"\n\n\n\nee"))
    return pd.read_csv(io.BytesIO(cells), header=None, dtype=np.float64)[0].to_numpy()


FORMAT = Format("Tecplot text", lambda head: b"\0" not in head and re.search(_SIGNATURE, head), read)
