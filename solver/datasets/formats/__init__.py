"""One reader a format. A file is known by its content, whatever its name."""

from pathlib import Path

from attn_pinn.solver.datasets.table import File, Format, check_bytes
from attn_pinn.solver.runtime.host import InputError
from attn_pinn.solver.runtime.registry import Registry

FORMATS: Registry[Format] = Registry(
    __name__,
    matlab="matlab:FORMAT",
    netcdf="netcdf:FORMAT",
    vtk="vtk:FORMAT",
    workbook="workbook:FORMAT",
    npz="npz:FORMAT",
    probes="openfoam:PROBES",
    surface="openfoam:SURFACE",
    sets="openfoam:SET",
    cfd_post="cfd_post:FORMAT",
    davis="davis:FORMAT",
    comsol="comsol:FORMAT",
    tecplot="tecplot:FORMAT",
    delimited="delimited:FORMAT",
)
"""The first that matches reads the file."""
HEAD_BYTES = 1 << 14
"""Enough to hold what marks a format, below any remarks."""


def opened(name: str, path: Path) -> File:
    check_bytes(path.stat().st_size)
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise InputError("the file is empty")
    return File(name, path, head)


def format_of(file: File) -> Format:
    for candidate in FORMATS.values():
        if candidate.matches(file):
            return candidate
    raise InputError(
        "this is neither UTF-8 text nor a workbook, NetCDF, MATLAB, NumPy or VTK file. From PIV or CFD software, "
        "export it as text (a binary .vc7 or .plt file is not read)"
    )
