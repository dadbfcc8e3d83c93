"""The command line. Commands import what they need when they run, so that each starts at once."""

import atexit
import gc
from typing import Any

import click

from attn_pinn.cli import jobs, local, service, sweeps
from attn_pinn.errors import Error

SECTIONS = {
    "On this machine, with no server": local.COMMANDS,
    "With a server": (*jobs.COMMANDS, *sweeps.COMMANDS),
    "Running a server": service.COMMANDS,
}


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except Error as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise click.ClickException(str(error)) from None

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(str(command.name), command.get_short_help_str(70)) for command in commands]
                )


@click.group(
    cls=Commands,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="attn-pinn")
def main() -> None:
    """Solve 2-D incompressible flows with attention-weighted physics-informed neural networks.

    To start: attn-pinn solve cavity --set problem.reynolds=400
    """
    # Full collections walk all that torch has loaded, and would take a quarter of a short command's time.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)
