"""Options that several commands share. Each is checked before any work starts."""

import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


class _OutputFile(click.Path):
    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, readable=False, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if path.exists() and not path.is_file():  # A pipe or a device.
            return path
        folder = path.resolve().parent
        if not folder.is_dir():
            self.fail(f"there is no folder {click.format_filename(path.parent)}", param, ctx)
        if not os.access(folder, os.W_OK | os.X_OK):
            self.fail(f"the folder {click.format_filename(folder)} is not writable", param, ctx)
        return path


class _PictureFile(_OutputFile):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from matplotlib.backend_bases import FigureCanvasBase

        path = super().convert(value, param, ctx)
        if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
            self.fail("a picture's name must end in its type: .png, .svg or .pdf", param, ctx)
        return path


def _known_encoding(_context: click.Context, _option: click.Parameter, name: str | None) -> Any:
    try:
        "".encode(name or "utf-8")
    except LookupError:
        raise click.BadParameter(f"{name!r} is not the name of a text encoding") from None
    return name


def _print_utf8(_context: click.Context, _option: click.Parameter, as_json: bool) -> bool:
    """Make the output UTF-8, as JSON must be, whatever the console's code page."""
    if as_json and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    return as_json


INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = _OutputFile()

json_option = click.option(
    "--json", "as_json", is_flag=True, callback=_print_utf8, help="Print JSON, not a table."
)
output_option = click.option("--output", type=OUTPUT_FILE, help="Also write the results as CSV.")
plot_option = click.option("--plot", type=_PictureFile(), help="Save a picture (PNG, SVG or PDF).")


def table_options(command: Command) -> Command:
    """Add ``--encoding`` and ``--sheet``."""
    sheet = click.option("--sheet", metavar="NAME", help="The sheet to read, of a workbook.")
    encoding = click.option(
        "--encoding",
        metavar="NAME",
        callback=_known_encoding,
        help="That of a table which is not UTF-8, such as cp1252, gbk or shift_jis.",
    )
    return encoding(sheet(command))
