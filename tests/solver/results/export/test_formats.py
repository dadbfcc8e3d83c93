import io
import tracemalloc
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLPolyDataReader

from attn_pinn.solver.results.export import open_fields
from attn_pinn.solver.results.formats import FORMATS, Look
from attn_pinn.solver.runtime.host import InputError


@pytest.fixture(params=[(0, 2), None], ids=["unsteady", "steady"])
def stored(request, waves, any_block_size):
    path = waves(t=request.param, statistics=request.param)[1]
    return path, xr.load_dataset(path)


@pytest.mark.parametrize("names", [[], ["vorticity"]])
def test_nc_is_the_stored_file_or_a_part(stored, export, names):
    path, data = stored
    found = xr.load_dataset(export(path, "nc", names), engine="netcdf4")
    xr.testing.assert_identical(found, data[names] if names else data)


def test_npz_has_the_names_and_shapes_of_netcdf(stored, export):
    path, data = stored
    with np.load(export(path, "npz")) as arrays:
        assert set(arrays) == set(data.variables)
        for name in arrays:
            np.testing.assert_array_equal(arrays[name], data[name], strict=True)


def test_csv_has_an_exact_row_for_each_point(stored, export):
    path, data = stored
    table = pd.read_csv(export(path, "csv"))
    expected = data.to_dataframe(dim_order=data.u.dims).reset_index()
    pd.testing.assert_frame_equal(table, expected, check_like=True, check_exact=True)


def test_vtk_reads_its_files_back(stored, export, tmp_path):
    path, data = stored
    zipfile.ZipFile(export(path, "vtk")).extractall(tmp_path)
    entries = list(ElementTree.parse(tmp_path / "fields.pvd").iter("DataSet"))
    assert len(entries) == data.sizes.get("t", 1)
    for entry in entries:
        reader = vtkXMLImageDataReader(file_name=str(tmp_path / entry.get("file")))
        reader.Update()
        image = reader.GetOutput()
        frame = data.sel(t=float(entry.get("timestep"))) if "t" in data.dims else data
        assert image.GetBounds() == pytest.approx((0, 4, -1, 1, 0, 0))
        pressure, velocity = (vtk_to_numpy(image.GetPointData().GetArray(name)) for name in ("p", "velocity"))
        np.testing.assert_array_equal(pressure.reshape(21, 41), frame.p)
        np.testing.assert_array_equal(velocity[:, 1].reshape(21, 41), frame.v)


def test_t_picks_the_nearest_stored_time(waves, export):
    path = waves()[1]
    found = xr.load_dataset(export(path, "nc", ["speed"], t=1.1))
    frame = xr.load_dataset(path).sel(t=[1.0])
    np.testing.assert_array_equal(found.speed, np.hypot(frame.u, frame.v))
    assert found.t.values.tolist() == [1.0]


@pytest.mark.parametrize(
    ("format", "names", "t", "words"),
    [
        ("nc", ["vortcity"], None, "'vorticity'"),
        ("csv", ["u"], 2.5, "0 to 2"),
        ("png", [], None, "one field"),
    ],
)
def test_refusals_name_the_mend(waves, export, format, names, t, words):
    with pytest.raises(InputError, match=words):
        export(waves()[1], format, names, t)


def test_vtk_carries_the_outlines_with_their_surface_values(waves, tmp_path):
    name = 'a "wall" <é>'
    wall = {
        "s": [0, 1, 2, 3],
        "x": [0, 1, 3, 4],
        "y": [1] * 4,
        "wall_shear": [5, None, 7, 8],
        "separation": [],
    }
    with open_fields(waves()[1]) as fields:
        shown = fields.shown(Look(), lambda: {"surfaces": {name: wall}, "verdict": "not_converged"})
        zipfile.ZipFile(io.BytesIO(b"".join(FORMATS["vtk"].encode(shown)))).extractall(tmp_path)
    readers = (
        vtkXMLPolyDataReader(file_name=str(tmp_path / "outlines.vtp")),
        vtkXMLImageDataReader(file_name=str(tmp_path / "fields_00000.vti")),
    )
    for reader in readers:
        reader.Update()
        assert reader.GetOutput().GetFieldData().GetAbstractArray("verdict").GetValue(0) == "not_converged"
    lines = readers[0].GetOutput()
    names = lines.GetFieldData().GetAbstractArray("names")
    owners = [names.GetValue(number) for number in vtk_to_numpy(lines.GetCellData().GetArray("outline"))]
    assert owners == [name, name, "disc"]
    shear = vtk_to_numpy(lines.GetPointData().GetArray("wall_shear"))
    np.testing.assert_array_equal(shear[:5], [5, np.nan, 7, 8, np.nan])
    disc = vtk_to_numpy(lines.GetPoints().GetData())[4:]
    np.testing.assert_allclose(np.linalg.norm(disc - [1, 0, 0], axis=1), 0.3)


@pytest.mark.parametrize("format", ["nc", "npz", "csv", "vtk"])
def test_data_formats_stream(waves, format):
    with open_fields(waves(nx=128, ny=128, nt=64)[1]) as fields:
        tracemalloc.start()
        size = sum(map(len, FORMATS[format].encode(fields.select(["u"]))))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < size / 4
