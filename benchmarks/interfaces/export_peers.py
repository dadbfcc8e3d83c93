"""The usual way to turn the vorticity in fields.nc into each format, with the field's own libraries."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib.animation import PillowWriter
from matplotlib.figure import Figure
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOXML import vtkXMLImageDataWriter


def _vorticity(source: Path) -> xr.DataArray:
    return xr.open_dataset(source).vorticity


def nc(source: Path, path: Path) -> None:
    _vorticity(source).to_netcdf(path)


def npz(source: Path, path: Path) -> None:
    field = _vorticity(source)
    np.savez(path, vorticity=field.values, **field.coords)


def csv(source: Path, path: Path) -> None:
    _vorticity(source).to_dataframe().to_csv(path)


def vtk(source: Path, path: Path) -> None:
    for step, frame in enumerate(_vorticity(source).values):
        image = vtkImageData(dimensions=(*frame.shape[::-1], 1))
        image.GetPointData().SetScalars(numpy_to_vtk(frame.ravel()))
        writer = vtkXMLImageDataWriter(
            file_name=f"{path}{step}.vti", input_data=image, encode_appended_data=False
        )
        writer.SetCompressorTypeToNone()
        writer.Write()


def png(source: Path, path: Path) -> None:
    figure = Figure(figsize=(7.6, 6.3), dpi=130)
    _vorticity(source)[-1].plot.imshow(ax=figure.add_subplot(aspect="equal"), robust=True)
    figure.savefig(path)


def gif(source: Path, path: Path) -> None:
    field, figure, film = _vorticity(source), Figure(figsize=(7.6, 6.3)), PillowWriter()
    image = field[0].plot.imshow(ax=figure.add_subplot(aspect="equal"), robust=True)
    with film.saving(figure, path, dpi=90):
        for frame in field.values:
            image.set_data(frame)
            film.grab_frame()


PEERS: dict[str, tuple[str, list[str], Callable[[Path, Path], None]]] = {
    "nc": ("xarray", ["netCDF4"], nc),
    "npz": ("xarray, NumPy", ["netCDF4"], npz),
    "csv": ("xarray, pandas", ["netCDF4"], csv),
    "vtk": ("xarray, VTK", ["netCDF4", "vtkmodules.vtkIOXML"], vtk),
    "png": ("xarray, Matplotlib", ["netCDF4", "matplotlib.figure"], png),
    "gif": ("xarray, Matplotlib", ["netCDF4", "matplotlib.figure"], gif),
}
"""For each format: the peer's name, what it imports beside xarray, and its writer."""
