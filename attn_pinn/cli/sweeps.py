"""Commands for sweeps on a server."""

from typing import TYPE_CHECKING

import click

from attn_pinn.cli import options, report
from attn_pinn.errors import Error
from attn_pinn.specs import Json

if TYPE_CHECKING:
    from attn_pinn import Client, Sweep

HEADLINES = ("error_estimate", "errors.velocity", "forces.", "inferred.", "cost.train_seconds")
"""The starts of the columns that fit on a screen."""

as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print every column, as CSV.")
waits = click.option("-w", "--wait", is_flag=True, help="Follow the jobs to their end.")


@click.command(context_settings={"ignore_unknown_options": True})  # A value may be negative.
@options.takes_spec
@click.argument("place")
@click.argument("values", nargs=-1, required=True)
@waits
@as_csv
@options.takes_client
def sweep(
    client: "Client", spec: Json, place: str, values: tuple[str, ...], wait: bool, as_csv: bool
) -> None:
    """Queue a job for each of a list of values, and print the sweep's id.

    For example: attn-pinn sweep cavity problem.reynolds 100 400 1000 --wait
    """
    made = client.submit_sweep(spec, place, map(options.read_value, values))
    click.echo(made.id, err=wait)
    if wait:
        _print(made, wait, as_csv)


@click.command()
@click.argument("sweep_id", metavar="SWEEP")
@waits
@as_csv
@options.takes_client
def table(client: "Client", sweep_id: str, wait: bool, as_csv: bool) -> None:
    """Print the table of a sweep's results."""
    _print(client.sweep(sweep_id), wait, as_csv)


def _print(sweep: "Sweep", wait: bool, as_csv: bool) -> None:
    try:
        rows = (sweep.wait() if wait else sweep).rows()
    except KeyboardInterrupt:
        raise Error(f"the jobs carry on; to see them, run: attn-pinn table {sweep.id}") from None
    columns = list(dict.fromkeys(key for row in rows for key in row))
    if not as_csv:
        filled = (key for key in columns if any(row.get(key) is not None for row in rows))
        columns = [key for key in filled if key in columns[:4] or key.startswith(HEADLINES)]
    write = report.print_csv if as_csv else report.print_table
    write([columns, *([row.get(key) for key in columns] for row in rows)])


COMMANDS = (sweep, table)
