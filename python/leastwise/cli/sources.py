"""The images that a command's arguments name: files, folders and patterns."""

import glob
from collections.abc import Sequence
from pathlib import Path

import click

from leastwise.cli.output import Failure
from leastwise.io.folders import counting_order
from leastwise.io.images import SUFFIXES


def list_images(arguments: Sequence[str]) -> list[str]:
    """List the images that the arguments name.

    A folder or a pattern without any is refused. An image that is missing among others is listed,
    to be reported as not measured.
    """
    images = [path for argument in arguments for path in _named_by(argument)]
    if images and not any(Path(path).exists() for path in images):
        raise Failure(f"there is no image {images[0]}")
    return images


def _named_by(argument: str) -> list[str]:
    if Path(argument).is_file():
        return [argument]
    is_folder = Path(argument).is_dir()
    pattern = str(Path(glob.escape(argument), "*")) if is_folder else argument
    found = glob.glob(pattern, recursive=True)  # noqa: PTH207
    images = [path for path in found if path.lower().endswith(SUFFIXES)]
    if skipped := len(found) - len(images):
        click.echo(
            f"{argument}: passed over {skipped} folders or files that are not images", err=True
        )
    if images:
        return sorted(images, key=counting_order)
    if argument.lower().endswith(SUFFIXES) and not (is_folder or {"*", "?"} & set(argument)):
        return [argument]
    raise Failure(f"there are no images in {argument}")
