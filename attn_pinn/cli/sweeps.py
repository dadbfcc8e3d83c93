"""Commands for sweeps."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import attn_pinn
from attn_pinn.cli import local, options, report
from attn_pinn.errors import Error
from attn_pinn.files import staging
from attn_pinn.specs import Json

if TYPE_CHECKING:
    from attn_pinn import Client, Sweep

HEADLINES = ("error_estimate", "errors.velocity", "forces.", "stability.", "inferred.", "cost.train_seconds")
"""The starts of the columns that fit on a screen."""
PARTS = ("boundaries.", "surfaces.", "probes.")
"""Each of these gets a small table of its own."""
TABLE = "table.csv"

as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print every column, as CSV.")
waits = click.option("-w", "--wait", is_flag=True, help="Follow the jobs to their end.")


@click.command(context_settings={"ignore_unknown_options": True})  # A value may be negative.
@options.takes_spec
@click.argument("place")
@click.argument("values", nargs=-1, required=True)
@waits
@as_csv
@click.option("--local", "here", is_flag=True, help="Solve on this machine, with no server.")
@click.option(
    "-o", "--out", type=options.FOLDER, help="With --local: the folder.  [default: a new one in out/]"
)
@click.option("--cold", is_flag=True, help="Start each value afresh, and not from its neighbour.")
@click.option("--quiet", is_flag=True, help="Show no progress.")
@options.takes_client
def sweep(
    client: "Client",
    spec: Json,
    place: str,
    values: tuple[str, ...],
    wait: bool,
    as_csv: bool,
    here: bool,
    out: Path | None,
    cold: bool,
    quiet: bool,
) -> None:
    """Solve a spec for each of a list of values, on a server or --local.

    On a server, it queues a job for each and prints the sweep's id. For a polar:
    attn-pinn sweep aerofoil problem.angle_of_attack 0 2 4 6 --local
    """
    if unknown := [value for value in values if value.startswith("--")]:
        raise click.NoSuchOption(unknown[0])
    given = list(map(options.read_value, values))
    if here:
        _solve_here(spec, place, given, out or local.new_folder(spec), not cold, as_csv, quiet)
        return
    if out:
        raise click.UsageError("--out needs --local; fetch the results of a server with `attn-pinn download`")
    made = client.submit_sweep(spec, place, given, not cold)
    click.echo(made.id, err=wait)
    if wait:
        _print(_rows(made, wait, quiet), as_csv)


def _solve_here(
    spec: Json, place: str, values: list[Any], out: Path, warm_start: bool, as_csv: bool, quiet: bool
) -> None:
    local.stop_as_on_interrupt()
    rows = attn_pinn.sweep(spec, place, values, out, warm_start=warm_start, progress=not quiet).rows()
    with staging(out) as stage, (stage / TABLE).open("w", encoding="utf-8", newline="") as file:
        report.print_csv(_cells(rows, _columns(rows)), file)
    _print(rows, as_csv)
    click.echo(f"The results and {TABLE} are in {out}", err=True)
    statuses = {row["status"] for row in rows}
    raise SystemExit(local.INTERRUPTED if "cancelled" in statuses else int("failed" in statuses))


@click.command()
@click.argument("sweep_id", metavar="SWEEP")
@waits
@as_csv
@options.takes_client
def table(client: "Client", sweep_id: str, wait: bool, as_csv: bool) -> None:
    """Print the table of a sweep's results."""
    _print(_rows(client.sweep(sweep_id), wait), as_csv)


def _rows(sweep: "Sweep", wait: bool, quiet: bool = False) -> list[Json]:
    try:
        return (sweep.wait(progress=not quiet) if wait else sweep).rows()
    except KeyboardInterrupt:
        raise Error(f"the jobs carry on; to see them, run: attn-pinn table {sweep.id}") from None


def _columns(rows: list[Json]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def _cells(rows: list[Json], columns: list[str], prefix: str = "") -> list[list[Any]]:
    return [
        [key.removeprefix(prefix) for key in columns],
        *([row.get(key) for key in columns] for row in rows),
    ]


def _print(rows: list[Json], as_csv: bool) -> None:
    columns = _columns(rows)
    if as_csv:
        report.print_csv(_cells(rows, columns))
        return
    filled = [key for key in columns if key != "folder" and any(row.get(key) is not None for row in rows)]
    report.print_table(
        _cells(rows, [key for key in filled if key in (*columns[:4], "error") or key.startswith(HEADLINES)])
    )
    parts: dict[str, list[str]] = {}
    for key in filled:
        if key.startswith(PARTS):
            parts.setdefault(".".join(key.split(".")[:2]), []).append(key)
    for part, keys in parts.items():
        report.print_table([[""], [part]])
        report.print_table(_cells(rows, ["value", *keys], f"{part}."))


COMMANDS = (sweep, table)
