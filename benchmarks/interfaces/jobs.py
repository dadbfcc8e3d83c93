"""Whole jobs beside the time that they spend on the flow itself, and files beside their own libraries."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLImageDataWriter

import attn_pinn
from attn_pinn.solver.datasets import read
from benchmarks.interfaces.bench import Bench, best, importing, write_vectors
from benchmarks.interfaces.features import Rows, table

EXAMPLES = Path(__file__).parents[2] / "examples"
FLOWS = {
    "An aerofoil": "aerofoil.yaml",
    "Round an axis": "stenosis.yaml",
    "A scalar": "t_mixer.yaml",
    "A depth": "shallow_channel.yaml",
    "A fit to samples": "measured.yaml",
}
LIBRARIES = ("scipy.spatial", "shapely", "netCDF4", "matplotlib.figure")
"""What any program would load to solve a flow, store it and draw it."""
FLOOR = "training and its check"


def _mean_field(folder: Path, side: int) -> Path:
    """Of drifting vortices, with its spec."""
    x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(0, 1, side)] * 2))
    columns = {
        "u": 1 + 0 * x,
        "v": 0 * x,
        "uu": np.sin(4 * y) ** 2 / 2,
        "uv": 0 * x,
        "vv": np.cos(4 * y) ** 2 / 2,
    }
    noise = np.random.default_rng(0).normal(0, 0.005, (len(x), len(columns)))
    (pd.DataFrame(columns) + noise).assign(x=x, y=y).to_csv(folder / "mean.csv", index=False)
    problem = {
        "domain": {"x": [0, 1], "y": [0, 1]},
        "fluid": {"kinematic_viscosity": 1e-4},
        "boundaries": {side: {"type": "open"} for side in ("left", "right", "bottom", "top")},
        "observations": {"file": "mean.csv", "averaged": True},
    }
    (path := folder / "mean.json").write_text(json.dumps({"problem": problem}))
    return path


def _spent(result: Any) -> float:
    return float(sum(result.metrics()["cost"][key] for key in ("train_seconds", "check_seconds")))


def _solved(bench: Bench, feature: str, size: str, path: Path) -> Rows:
    spent = []
    ours = best(lambda: spent.append(_spent(attn_pinn.solve(path, progress=False))))
    yield feature, "Python", size, ours, FLOOR, min(spent)
    yield (
        feature,
        "HTTP",
        size,
        best(lambda: bench.client.submit(path).wait(progress=False)),
        FLOOR,
        min(spent),
    )
    ours = bench.command("solve", path, "--quiet", "--out", bench.folder / "solved")
    yield feature, "command", size, ours, FLOOR, min(spent) + importing(*LIBRARIES)


@table
def solves(bench: Bench) -> Rows:
    for feature, name in FLOWS.items():
        yield from _solved(bench, feature, "", EXAMPLES / name)
    for side in (30, 300):
        yield from _solved(bench, "A mean field", f"{side} × {side}", _mean_field(bench.folder, side))
    sweep = {"problem": {"case": "cavity"}}, "problem.reynolds", [100, 200, 300, 400]
    alone = [{"problem": {"case": "cavity", "reynolds": reynolds}} for reynolds in sweep[2]]
    floor = "each by itself", best(lambda: [attn_pinn.solve(spec, progress=False) for spec in alone])
    yield "A sweep", "Python", "4 values", best(attn_pinn.sweep, *sweep, progress=False), *floor
    yield (
        "A sweep",
        "HTTP",
        "4 values",
        best(lambda: bench.client.submit_sweep(*sweep).wait(progress=False)),
        *floor,
    )
    ours = bench.command(
        "sweep", "cavity", sweep[1], *sweep[2], "--local", "--quiet", "--out", bench.folder / "sweep"
    )
    yield "A sweep", "command", "4 values", ours, floor[0], floor[1] + importing(*LIBRARIES)


def _write_image(path: Path, rows: int) -> Path:
    image = vtkImageData(dimensions=(100, rows // 100, 1))
    velocity = numpy_to_vtk(np.random.default_rng(0).random((rows, 3)) * [1, 1, 0], deep=True)
    velocity.SetName("U")
    image.GetPointData().AddArray(velocity)
    vtkXMLImageDataWriter(file_name=str(path), input_data=image).Write()
    return path


def _streamlines(source: Path, path: Path) -> None:
    last, figure = xr.open_dataset(source).isel(t=-1), Figure(figsize=(7.6, 6.3), dpi=130)
    last.vorticity.plot.imshow(ax=(axes := figure.add_subplot(aspect="equal")), robust=True)
    axes.streamplot(last.x.values, last.y.values, last.u.values, last.v.values)
    figure.savefig(path)


@table
def other_files(bench: Bench) -> Rows:
    for rows in (2000, 100_000):
        book, image = bench.folder / "vectors.xlsx", _write_image(bench.folder / "vectors.vti", 10 * rows)
        pd.read_csv(write_vectors(bench.folder / "vectors.csv", rows)).to_excel(book, index=False)
        peers = {
            book: (rows, "pandas", "pandas", partial(pd.read_excel, book, engine="calamine")),
            image: (
                10 * rows,
                "VTK",
                "vtkmodules.vtkIOXML",
                lambda image=image: vtkXMLImageDataReader(file_name=str(image)).Update(),
            ),
        }
        for path, (count, name, module, peer) in peers.items():
            feature, size, floor = f"reading `{path.suffix}`", f"{count:,} rows", best(peer)
            yield feature, "Python", size, best(read, [(path.name, path)]), name, floor
            sent = bench.transfer(path.stat().st_size, 0)
            yield feature, "HTTP", size, best(bench.client.upload, path), name, floor + sent
            yield feature, "command", size, bench.command("inspect", path), name, floor + importing(module)
    job, result = bench.jobs["1 M"]
    for suffix in ("png", "svg", "pdf"):
        path, feature = bench.folder / f"lines.{suffix}", f"streamlines as `{suffix}`"
        floor = best(_streamlines, result.folder / "fields.nc", path)
        for interface, source in (("Python", result), ("HTTP", job)):
            ours = best(source.export, path, "vorticity", overlay="streamlines")
            yield feature, interface, "1 M", ours, "Matplotlib", floor
        options = "--field", "vorticity", "--overlay", "streamlines", "--out", path
        floor += importing("xarray", "netCDF4", "matplotlib.figure")
        yield feature, "command", "1 M", bench.command("export", result.folder, *options), "Matplotlib", floor
