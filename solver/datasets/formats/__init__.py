"""One reader a format. A file is known by its content, whatever its name."""

from pathlib import Path

from solver.datasets.formats import comsol, davis, delimited, matlab, netcdf, npz, tecplot
from solver.datasets.table import Format
from solver.host import InputError

FORMATS = [
    matlab.FORMAT,
    netcdf.FORMAT,
    npz.FORMAT,
    davis.FORMAT,
    comsol.FORMAT,
    tecplot.FORMAT,
    delimited.FORMAT,
]
"""The first that matches reads the file."""


def format_of(path: Path) -> Format:
    with path.open("rb") as file:
        head = file.read(1 << 14)
    if not head:
        raise InputError("the file is empty")
    for candidate in FORMATS:
        if candidate.matches(head):
            return candidate
    raise InputError(
        "this is neither UTF-8 text nor a NetCDF, MATLAB or NumPy file. From a spreadsheet, save it as CSV; from "
        "PIV or CFD software, export it as text (a binary .vc7, .plt or .vtk file is not read)"
    )
