"""The formats in which stored fields are given out. Each turns `Fields` into a stream of bytes."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from solver.export.fields import Fields, open_fields
from solver.export.formats import csv, gif, nc, npz, png, vtk


class Format(NamedTuple):
    encode: Callable[[Fields], Iterator[bytes]]
    suffix: str
    media_type: str

    def write(self, fields: Fields, path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(self.encode(fields))


FORMATS = {
    "nc": Format(nc.encode, ".nc", "application/x-netcdf"),
    "npz": Format(npz.encode, ".npz", "application/octet-stream"),
    "csv": Format(csv.encode, ".csv", "text/csv"),
    "vtk": Format(vtk.encode, ".zip", "application/zip"),
    "png": Format(png.encode, ".png", "image/png"),
    "gif": Format(gif.encode, ".gif", "image/gif"),
}


def write_picture(fields_path: Path, path: Path) -> None:
    """Draw the vorticity at the last time that the solution reached."""
    with open_fields(fields_path) as fields:
        FORMATS["png"].write(fields.select(["vorticity"]), path)
