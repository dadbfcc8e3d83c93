"""Time what users touch: feature × interface × size, each row beside a peer or a floor.

    python -m benchmarks.interfaces [PART ...]

A time is the best of a few runs. A command's floor includes starting Python with the libraries that the peer needs.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

import attn_pinn
from benchmarks.cluster import Service
from benchmarks.export_peers import PEERS
from solver.datasets import read
from solver.model import Model
from solver.spec import Spec, parse_spec

Row = tuple[str, str, str, float, str, float]
"""Feature, interface, size, our seconds, the peer or floor, and its seconds."""

GRIDS = {"0.1 M values": (100, 100, 10), "1 M values": (250, 200, 20)}
RUNS, ENOUGH_SECONDS = 7, 0.8


def best(action: Callable[..., object], *arguments: Any, **options: Any) -> float:
    times: list[float] = []
    while len(times) < RUNS and (sum(times) < ENOUGH_SECONDS or len(times) < 2) and sum(times) < 3:
        start = time.perf_counter()
        action(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times)


@cache
def importing(*modules: str) -> float:
    return best(subprocess.check_call, [sys.executable, "-c", f"import {', '.join(modules)}"])


class Bench:
    """A server of its own, with a finished job of each size, and each job's download."""

    def __init__(self, service: Service) -> None:
        self.folder, self.http, self.url = service.folder, service.client, service.url
        self.client = attn_pinn.Client(service.url)
        self.jobs, self.results = {}, {}
        for size, (nx, ny, nt) in GRIDS.items():
            spec = {
                "problem": {"case": "taylor_green"},
                "training": {"tolerance": 1e-2},
                "output": {"nx": nx, "ny": ny, "nt": nt},
            }
            self.jobs[size] = job = self.client.submit(spec).wait(progress=False)
            self.results[size] = job.download(self.folder / job.id)

    def command(self, *arguments: object) -> float:
        program = Path(sys.executable).with_name("attn-pinn")
        return best(subprocess.check_call, [program, *map(str, arguments)], stdout=subprocess.DEVNULL)

    def request(self, method: str, path: str, **options: Any) -> float:
        return best(lambda: self.http.request(method, path, **options).raise_for_status())


def start_up(bench: Bench) -> Iterator[Row]:
    job, floor = next(iter(bench.jobs.values())), ("`import httpx`", importing("httpx"))
    yield "`--help`", "command", "", bench.command("--help"), *floor
    yield "`status JOB`", "command", "", bench.command("status", job.id, "--url", bench.url), *floor
    polled = bench.request("GET", f"/v1/jobs/{job.id}")
    yield "metrics", "HTTP", "", bench.request("GET", f"/v1/jobs/{job.id}/metrics"), "polling the job", polled


def validation(bench: Bench) -> Iterator[Row]:
    for corners in (50, 5000):
        angle = np.linspace(0, 2 * np.pi, corners, endpoint=False)
        spec = parse_spec({"problem": {"case": "cylinder_channel"}}).to_json()
        body = spec["problem"]["domain"]["obstacles"][0]
        points = (0.2 + 0.05 * np.stack([np.cos(angle), np.sin(angle)], 1)).tolist()
        spec["problem"]["domain"]["obstacles"] = [
            {"name": body["name"], "shape": "polygon", "points": points}
        ]
        (path := bench.folder / "spec.json").write_text(json.dumps(spec))
        size, floor = f"{corners} corners", best(Spec.model_validate, spec)
        over_http = floor + bench.request("GET", "/v1/workers")
        ours = bench.request("POST", "/v1/specs/validate", json=spec)
        yield "validation", "HTTP", size, ours, "types alone, and a request", over_http
        started = floor + importing("pydantic.main", "shapely")
        yield "validation", "command", size, bench.command("validate", path), "types alone", started


def upload(bench: Bench) -> Iterator[Row]:
    for side in (100, 1000):
        x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(0, 1, side)] * 2))
        path = bench.folder / "vectors.csv"
        pd.DataFrame({"x": x, "y": y, "u": np.sin(x + y), "v": np.cos(x * y)}).round(6).to_csv(
            path, index=False
        )
        size, peer = f"{side**2:,} rows", best(pd.read_csv, path)
        yield "reading data", "Python", size, best(read, [(path.name, path)]), "pandas", peer
        yield "upload", "HTTP", size, best(bench.client.upload, path), "pandas", peer
        ours = bench.command("upload", path, "--url", bench.url)
        yield "upload", "command", size, ours, "pandas", peer + importing("pandas")


def exports(bench: Bench) -> Iterator[Row]:
    for format, (library, modules, write) in PEERS.items():
        for size, job in bench.jobs.items():
            result, path = bench.results[size], bench.folder / f"export.{format}"
            peer = best(write, result.folder / "fields.nc", path)
            for interface, source in (("Python", result), ("HTTP", job)):
                yield format, interface, size, best(source.export, path, "vorticity"), library, peer
            ours = bench.command("export", result.folder, "--field", "vorticity", "--out", path)
            yield format, "command", size, ours, library, peer + importing("xarray", *modules)


def evaluate(bench: Bench) -> Iterator[Row]:
    job, result = next(iter(bench.jobs.values())), next(iter(bench.results.values()))
    network = Model.load(result.folder / "model.safetensors")
    for count in (1000, 100_000):
        points = np.random.default_rng(0).uniform(0, 2, (3, count))
        np.savetxt(path := bench.folder / "points.csv", points.T, "%.6f", ",")
        size, floor = f"{count:,} points", best(network.evaluate, *points)
        for interface, source in (("Python", result), ("HTTP", job)):
            yield "evaluate", interface, size, best(source.evaluate, *points), "the network alone", floor
        ours = bench.command("evaluate", result.folder, path)
        yield "evaluate", "command", size, ours, "the network alone", floor + importing("solver.model")
    x, y = np.random.default_rng(0).uniform(0, 2, (2, 160_000))
    ours, floor = (
        best(job.fields, "vorticity", nx=400, ny=400, t=1),
        best(network.evaluate, x, y, np.ones((1, 1))),
    )
    yield "finer grid", "HTTP", "400 × 400", ours, "the network alone", floor


def training(bench: Bench) -> Iterator[Row]:
    def step(steps: int = 100, **choice: str) -> float:
        small = {"layers": 3, "width": 24, "collocation_points": 1024, "compile": False, "steps": steps}
        spec = {
            "problem": {"case": "kovasznay"},
            "training": small | {"optimizer": "adam", "weighting": "none"} | choice,
        }
        cost = attn_pinn.solve(spec, progress=False).metrics()["cost"]
        return cost["train_seconds"] / cost["steps"]

    floor = "Adam, unweighted", min(step(), step())
    for name in ("attention", "gradnorm", "rba"):
        yield f"a step with `{name}`", "Python", "3 × 24", step(weighting=name), *floor
    yield "a step of `soap`", "Python", "3 × 24", step(optimizer="soap"), *floor
    yield "a step of `gauss_newton`", "Python", "3 × 24", step(10, optimizer="gauss_newton"), *floor


def page(bench: Bench) -> Iterator[Row]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def visit(action: Callable[[Page], object], drawn: str) -> None:
            with closing(browser.new_page()) as tab:
                action(tab)
                tab.wait_for_selector(drawn, state="attached")

        def bare_plot(tab: Page) -> None:
            tab.set_content(f'<div id="a"></div><script src="{bench.url}/static/plotly.js"></script>')
            tab.evaluate("Plotly.newPlot('a', [{y: [0, 1]}])")

        floor = "Plotly drawing one line", best(visit, bare_plot, ".main-svg")
        yield "new flow", "page", "", best(visit, partial(Page.goto, url=bench.url), ".main-svg"), *floor
        for size, job in bench.jobs.items():
            opened = partial(Page.goto, url=f"{bench.url}/#/job/{job.id}")
            yield "a job's field", "page", size, best(visit, opened, ".hm image"), *floor


def main() -> None:
    parts = {
        part.__name__: part for part in (start_up, validation, upload, exports, evaluate, training, page)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    chosen = [parts[name] for name in parser.parse_args().parts or parts]
    print("| Feature | Interface | Size | ms | Peer or floor | ms | Ratio |\n|---|---|---|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as service:
        bench = Bench(service)
        for *labels, ours, peer, theirs in (row for part in chosen for row in part(bench)):
            cells = [*labels, f"{1e3 * ours:,.1f}", peer, f"{1e3 * theirs:,.1f}", f"{ours / theirs:.2f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
