"""Commands that need no server."""

import inspect
import re
import signal
import tempfile
from pathlib import Path
from typing import Any

import click

import attn_pinn
from attn_pinn.cli import options, report
from attn_pinn.engine import engine
from attn_pinn.specs import Json, find_files

INTERRUPTED = 130
RESULT = click.Path(exists=True, path_type=Path)


def new_folder(spec: Json) -> Path:
    label = re.sub(r"\W+", "-", str(spec.get("name") or "").lower())[:60].strip("-")
    return options.unused(Path("out", label or "flow"))


def stop_as_on_interrupt() -> None:
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))


@click.command()
@options.takes_spec
@click.option(
    "-o", "--out", type=options.FOLDER, help="The folder for the results.  [default: a new one in out/]"
)
@options.quiet
def solve(spec: Json, out: Path | None, quiet: bool) -> None:
    """Solve a flow and write its results.

    SPEC is a JSON or YAML file, or the name of a built-in case. Ctrl-C ends training early and keeps the best
    model so far.
    """
    out = out or new_folder(spec)
    stop_as_on_interrupt()
    result = attn_pinn.solve(spec, out, progress=not quiet)
    report.print_table(report.metric_rows(result.metrics()))
    click.echo(f"{'Stopped early. ' * (result.status == 'cancelled')}The results are in {out}")
    if result.status == "cancelled":
        raise SystemExit(INTERRUPTED)


@click.command()
@options.takes_spec
def validate(spec: Json) -> None:
    """Check a spec, and print its long form."""
    with engine(), tempfile.TemporaryDirectory() as scratch:
        from attn_pinn.local_host import LocalHost

        report.print_json(LocalHost(Path(scratch)).parse(spec).to_json())


@click.command()
def cases() -> None:
    """List the built-in cases and their parameters."""
    with engine():
        from attn_pinn.solver.spec.cases import CASES

    for name, case in CASES.items():
        defaults = (f"{key}={field.default}" for key, field in case.model_fields.items() if key != "case")
        click.echo(f"{click.style(name, bold=True)}  {'  '.join(defaults)}")
        click.echo(click.wrap_text(inspect.getdoc(case) or "", 100, "    ", "    "))


@click.command("inspect")
@options.takes_data
def inspect_data(files: tuple[str, ...], mapping: Json | None) -> None:
    """Print what is understood of a data file, or a series."""
    with engine():
        from attn_pinn.local_data import read_dataset

        report.print_json(read_dataset(find_files(files), mapping).summary)


@click.command()
@click.argument("result", type=RESULT)
@click.option("-o", "--out", type=Path, default=Path(), help="A file, or a folder for it.")
@options.takes_selection
def export(result: Path, out: Path, **selection: Any) -> None:
    """Save a result's fields in another format, or on a finer grid.

    RESULT is a folder that solve or download wrote, or a model file.
    """
    source = attn_pinn.Result(result) if result.is_dir() else attn_pinn.Model.load(result)
    click.echo(source.export(options.export_path(out, selection), **selection))


@click.command()
@click.argument("result", type=RESULT)
@click.argument("points", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-t", "--t", "--time", "t", type=float, help="One time for all points.")
def evaluate(result: Path, points: Path, t: float | None) -> None:
    """Print a result's flow at your own points, as CSV.

    POINTS is a text file with the columns x and y, and t for an unsteady flow.
    """
    from attn_pinn.points import read_points

    model = attn_pinn.Model.load(result)
    axes = "xyt" if t is None and "t" in model.spec()["problem"]["domain"] else "xy"
    columns = dict(zip(axes, read_points(points, axes).T, strict=True))
    columns |= model.evaluate(columns["x"], columns["y"], columns.get("t", t))
    with engine():
        from attn_pinn.solver.results.export.formats.csv import lines

    click.echo(",".join(columns))
    click.echo(lines(list(columns.values())), nl=False)


COMMANDS = (solve, validate, cases, inspect_data, export, evaluate)
