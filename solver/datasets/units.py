"""The units that flow data comes in."""

import re
from functools import lru_cache
from typing import NamedTuple

PIXEL, FRAME = "px", "frame"

LENGTHS = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "nm": 1e-9, "km": 1e3, "in": 0.0254, "ft": 0.3048}
TIMES = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "day": 86400.0}
PRESSURES = {
    "pa": 1.0,
    "hpa": 1e2,
    "kpa": 1e3,
    "mbar": 1e2,
    "bar": 1e5,
    "atm": 101325.0,
    "psi": 6894.757293168,
}
PRESSURES |= {"n/m2": 1.0, "kg/m/s2": 1.0, "m2/s2": 1.0, "mmhg": 133.322387415}
UNITLESS = {"", "-", "1", "null", "none", "dimensionless", "nondimensional"}

_SPELLINGS = {
    r" since .*": "",
    r"[µμ]|micro": "u",
    r"milli": "m",
    r"centi": "c",
    r"met(er|re)s?|(?<=u)ns\b": "m",
    r"sec(ond)?s?": "s",
    r"minutes?": "min",
    r"hours?|\bhr\b": "h",
    r"days": "day",
    r"inch(es)?": "in",
    r"pascals?": "pa",
    r"pix(el)?s?": PIXEL,
    r"frames|delta ?t|\bdt\b": FRAME,
    r"[ .*·]*([a-z]+)(?:\^|\*\*)?(?:-1|⁻¹)": r"/\1",
    r"[ .*·]*([a-z]+)(?:\^|\*\*)?(?:-2|⁻²)": r"/\g<1>2",
    r"[ _]per[ _]|_": "/",
    r"²": "2",
    r"[ ^]": "",
}


class Unit(NamedTuple):
    """`factor` turns it into SI, but for a length in pixels or a time in frames."""

    factor: float
    pixels: bool = False
    frames: bool = False


@lru_cache(maxsize=1024)
def spelling(text: str) -> str:
    """One spelling for `m/s`, `m s^-1`, `M/SEC` and `metres per second`."""
    text = text[:200].strip().lower()
    for pattern, replacement in _SPELLINGS.items():
        text = re.sub(pattern, replacement, text)
    return text


def parse(text: str, kind: str) -> Unit | None:
    """A unit of length, time, velocity or pressure; None if the text is not one."""
    text = spelling(text)
    if kind == "length":
        return Unit(1.0, pixels=True) if text == PIXEL else Unit(LENGTHS[text]) if text in LENGTHS else None
    if kind == "time":
        return Unit(1.0, frames=True) if text == FRAME else Unit(TIMES[text]) if text in TIMES else None
    if kind == "pressure":
        return Unit(PRESSURES[text]) if text in PRESSURES else None
    above, _, below = text.partition("/")
    if text == "ms":  # What is left of m/s in a name that cannot hold a slash.
        return Unit(1.0)
    length, time = parse(above, "length"), parse(below or FRAME, "time")
    return length and time and Unit(length.factor / time.factor, length.pixels, time.frames)


def is_unit(text: str) -> bool:
    return any(parse(text, kind) for kind in ("length", "time", "velocity", "pressure"))
