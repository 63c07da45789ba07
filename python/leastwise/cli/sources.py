"""The images that a command's arguments name: files, folders and patterns."""

import glob
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from leastwise.io.folders import counting_order
from leastwise.io.images import SUFFIXES


def list_images(arguments: Iterable[str]) -> Iterator[str]:
    """List the images that the arguments name. One that names none is passed on, to be reported."""
    for argument in arguments:
        if Path(argument).is_file():
            found = []
        elif Path(argument).is_dir():
            found = glob.glob(str(Path(glob.escape(argument), "*")))  # noqa: PTH207
        else:
            found = glob.glob(argument, recursive=True)  # noqa: PTH207
        images = [path for path in found if path.lower().endswith(SUFFIXES)]
        if skipped := len(found) - len(images):
            click.echo(
                f"{argument}: passed over {skipped} folders or files that are not images", err=True
            )
        yield from sorted(images, key=counting_order) or [argument]
