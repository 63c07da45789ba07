"""The ``leastwise`` command. Each subcommand is a module that loads when it is called."""

import io
import sys
import traceback
import warnings
from importlib import import_module
from typing import Any

import click

from leastwise import __version__
from leastwise.cli.output import Failure
from leastwise.cli.signals import interrupt, on_stop

_COMMANDS = (
    "demo",
    "fit",
    "find",
    "teach",
    "edit",
    "measure",
    "calibrate",
    "gauge-study",
    "bearing",
    "unmix",
)


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        for stream in sys.stdout, sys.stderr:  # No name that a console lacks may stop a batch.
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        # On Windows, click would take part[1].png for a pattern, and pass on part1.png.
        return super().main(*args, windows_expand_args=False, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(import_module(f"{__name__}.{name}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Click and Python exit with 1 on a failure, which here would mean "out of tolerance".
        try:
            with warnings.catch_warnings(), on_stop(interrupt):
                warnings.showwarning = lambda message, *_: click.echo(f"Note: {message}", err=True)
                return super().invoke(ctx)
        except BrokenPipeError:
            ctx.exit(Failure.exit_code)
        except (ValueError, OSError) as error:
            raise Failure(str(error)) from error
        except MemoryError as error:
            raise Failure(str(error) or "there is not enough memory") from None
        except KeyboardInterrupt:
            raise Failure("interrupted") from None
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception as error:
            traceback.print_exc()
            raise Failure(f"unexpected {type(error).__name__}") from error


@click.group(cls=_Commands)
@click.version_option(__version__, prog_name="leastwise")
def main() -> None:
    """Least squares done wisely.

    Exits with 0 on success, 1 where a part is out of tolerance, and 2 where something could not be
    read or measured.
    """
