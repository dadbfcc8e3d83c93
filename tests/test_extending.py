"""Each kind of new part takes one file and one line, in a copy of the packages."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from attn_pinn.solver.results.formats import FORMATS
from benchmarks import cluster

OVAL = """
from typing import Literal
import numpy as np
from attn_pinn.solver.spec.schema import Point
from attn_pinn.solver.spec.shapes.base import Shape

class Oval(Shape):
    shape: Literal["oval"]
    center: Point
    radii: Point

    def outline(self):
        angle = np.linspace(0, 2 * np.pi, 256, endpoint=False)
        return self.center + self.radii * np.stack([np.cos(angle), np.sin(angle)], axis=1)
"""
WIND = """
from typing import Literal
from attn_pinn.solver.spec.boundaries.base import Boundary, Row
from attn_pinn.solver.spec.formula import Value

class Wind(Boundary):
    type: Literal["wind"]
    stress: Value

    def rows(self, site):
        shear = {"u_y": site.viscosity * site.ny, "v_x": site.viscosity * site.nx}
        return [Row({"u": site.nx, "v": site.ny}), Row(shear, site.pressure(self.stress), stress=True)]
"""
HDF5 = """
import io
import h5py
import numpy as np

def encode(fields):
    with h5py.File(stream := io.BytesIO(), "w") as file:
        file.update({name: np.concatenate(list(fields.blocks(name))) for name in fields.names})
    yield stream.getvalue()
"""
WALLS = """
from attn_pinn.solver.weighting.base import Weighting

class NearWalls(Weighting):
    pointwise = True

    def importance(self, places):
        return self.xp.exp(-places[:, -1])
"""
SIGN = """
from attn_pinn.solver.dense.optimizers.base import Optimizer

class Sign(Optimizer):
    def step(self, batches, rate):
        gradient, residuals = self.loss.gradient(batches)
        self.theta.sub_(rate * gradient.sign())
        return residuals
"""
POROUS = """
from attn_pinn.solver.spec.physics.base import Physics
from attn_pinn.solver.spec.schema import Positive

def extend(equations, permeability, units):
    def darcy(s):
        return {c: -s.viscosity * units.length**2 / permeability * s[c] for c in "uv"}

    return equations.adding(darcy)

POROUS = Physics(Positive, "Of a porous medium that fills the domain.", extend)
"""
TRACER = """
from dataclasses import replace
from attn_pinn.solver.equations.navier_stokes import Given, Scalar
from attn_pinn.solver.spec.physics.base import Physics
from attn_pinn.solver.spec.schema import Positive

def extend(equations, lifetime, units):
    place = ("tracer_lifetime",)
    tracer = Scalar(2 / units.viscosity, Given(0.0, place), {"left": Given(1.0, place)})
    equations = equations.adding(lambda s: {"tracer": -units.time / lifetime * s.tracer})
    return replace(equations, scalars={**equations.scalars, "tracer": tracer})

TRACER = Physics(Positive, "Of a tracer that comes in on the left, and decays.", extend)
"""
PARTS = [
    (
        "spec/physics/porous.py",
        POROUS,
        "spec/physics/__init__.py",
        "__name__,",
        'permeability="porous:POROUS",',
    ),
    (
        "spec/physics/tracer.py",
        TRACER,
        "spec/physics/__init__.py",
        "__name__,",
        'tracer_lifetime="tracer:TRACER",',
    ),
    (
        "weighting/walls.py",
        WALLS,
        "spec/methods.py",
        '"attn_pinn.solver.weighting",',
        'walls="walls:NearWalls",',
    ),
    (
        "dense/optimizers/sign.py",
        SIGN,
        "spec/methods.py",
        '"attn_pinn.solver.dense.optimizers",',
        'sign="sign:Sign",',
    ),
    ("spec/shapes/oval.py", OVAL, "spec/shapes/__init__.py", "__name__,", 'oval="oval:Oval",'),
    (
        "spec/boundaries/wind.py",
        WIND,
        "spec/boundaries/__init__.py",
        "__name__,",
        'wind="wind:Wind",',
    ),
    (
        "results/export/formats/hdf5.py",
        HDF5,
        "results/formats.py",
        "FORMATS = {",
        '"hdf5": Format("hdf5", ".h5", "application/x-hdf5", "HDF5"),',
    ),
]
WALL = {"type": "wall"}
BODY = {"name": "body", "shape": "oval", "center": [0.5, 0.4], "radii": [0.3, 0.15]}
PROBLEM = {
    "domain": {"x": [0, 1], "y": [0, 1], "obstacles": [BODY]},
    "fluid": {"kinematic_viscosity": 1},
    "boundaries": dict.fromkeys(["left", "right", "bottom", "body"], WALL)
    | {"top": {"type": "wind", "stress": "sin(pi*x)^2"}},
}


@pytest.fixture
def extended(tmp_path, monkeypatch):
    root, copy = Path(__file__).parents[1], tmp_path / "copy/attn_pinn"
    shutil.copytree(root / "attn_pinn", copy)
    for package in ("api", "worker", "store", "solver", "migrations"):
        shutil.copytree(root / package, copy / package)
    for file, source, table, after, line in PARTS:
        (copy / "solver" / file).write_text(source)
        path = copy / "solver" / table
        path.write_text(path.read_text().replace(f"{after}\n", f"{after}\n    {line}\n"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "copy"))
    with cluster.Service(tmp_path) as service:
        yield service


def test_new_parts_reach_the_solver_the_api_and_the_command_line(extended, tmp_path):
    def command(*arguments):
        return subprocess.check_output(
            [sys.executable, "-m", "attn_pinn", *arguments], cwd=tmp_path, text=True
        )

    spec = {"problem": PROBLEM, "training": {"steps": 2}, "output": {"nx": 11, "ny": 11}}
    job = extended.wait(extended.submit(spec))["id"]
    assert "hdf5" in command("download", "--help")
    command("download", job, "--field", "u", "--out", "u.h5", "--url", extended.url)
    with h5py.File(tmp_path / "u.h5") as file:
        assert np.isnan(file["u"][4, 7]) and file["u"][-1, 5] > 0.05

    assert extended.get(f"/v1/jobs/{job}/grid")["format_labels"]["hdf5"] == "HDF5"
    document = json.dumps(extended.get("/openapi.json"))
    assert all(f'"{name}"' in document for name in ("oval", "wind", "hdf5", "application/x-hdf5"))
    timed = json.dumps(spec).replace("sin(pi*x)", "t")
    assert "top/stress: it depends on t" in extended.client.post("/v1/jobs", content=timed).json()["detail"]


def test_a_new_optimiser_and_weighting_train(extended):
    training = {"optimizer": "sign", "weighting": "walls", "steps": 60, "layers": 2, "width": 16}
    job = extended.wait(extended.submit({"problem": {"case": "kovasznay"}, "training": training}))
    assert job["status"] == "succeeded"
    assert training.items() <= extended.get(f"/v1/jobs/{job['id']}/metrics")["training"].items()
    first, *_, last = extended.get(f"/v1/jobs/{job['id']}/losses")
    assert last["total"] < first["total"] / 2


def test_a_new_term_and_a_new_field_reach_both_networks_the_metrics_and_every_export(extended):
    """A plug flow at a speed of 3 through a porous bed, in which 3 c' = 2 c'' − 2 c."""
    slip = {"type": "slip"}
    problem = {
        "domain": {"x": [0, 2], "y": [0, 2]},
        "fluid": {"kinematic_viscosity": 0.5},
        "boundaries": {"left": {"type": "velocity", "u": 3, "v": 0}, "right": {"type": "outflow"}}
        | {"bottom": slip, "top": slip},
        "permeability": 0.25,
        "tracer_lifetime": 0.5,
    }
    x = np.linspace(0, 2, 5)
    exact = (4 * np.exp(-x / 2) + np.exp(2 * x - 5)) / (4 + np.exp(-5))
    dense = {"network": "dense", "optimizer": "gauss_newton", "layers": 2, "width": 12, "steps": 30}
    output = {"nx": 5, "ny": 5, "probes": [[1, 1]]}
    for training in (dense, {"tolerance": 1e-3}):
        spec = {"problem": problem, "training": training, "output": output}
        job = f"/v1/jobs/{extended.wait(extended.submit(spec))['id']}"
        metrics = extended.get(f"{job}/metrics")
        assert metrics["verdict"] == "converged" and metrics["residuals"]["tracer"] < 0.1
        assert metrics["probes"]["0"]["tracer"] == pytest.approx(exact[2], rel=0.01)
        assert metrics["boundaries"]["left"]["mean_pressure"] == pytest.approx(12, rel=0.01)
        assert metrics["boundaries"]["right"]["flux"]["tracer"] == pytest.approx(6 * exact[-1], rel=0.01)
        table = pd.read_csv(io.BytesIO(extended.client.get(f"{job}/fields?format=csv").content))
        assert table.tracer[:5].to_numpy() == pytest.approx(exact, rel=0.01)

    for key, known in FORMATS.items():
        answer = extended.client.get(f"{job}/fields/tracer?format={key}")
        assert answer.status_code == 200 and answer.headers["content-type"].startswith(known.media_type), key
    assert '"tracer_lifetime"' in json.dumps(extended.get("/openapi.json"))
