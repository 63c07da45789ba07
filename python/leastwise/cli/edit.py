"""``leastwise edit``: a recipe on a local page."""

import time
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from leastwise.cli.options import OUTPUT_FILE
from leastwise.cli.sources import list_images

# The samples stay in memory, and all are measured again at each edit.
_MAX_SAMPLES = 100


@click.command()
@click.argument("recipe_file", metavar="RECIPE", type=OUTPUT_FILE)
@click.argument("images", nargs=-1)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def edit(recipe_file: Path, images: Sequence[str], port: int, no_browser: bool) -> None:
    """Edit a RECIPE in the browser, and see each change on sample IMAGES.

    A recipe that does not exist yet is taught from the first image, which must show a good part.
    """
    from leastwise.editor import Workbench, serving

    paths = list(map(Path, list_images(images)))
    if len(paths) > _MAX_SAMPLES:
        click.echo(f"The samples are the first {_MAX_SAMPLES} of {len(paths)} images.", err=True)
    bench = Workbench(recipe_file, paths[:_MAX_SAMPLES])
    for cause in bench.unreadable:
        click.echo(f"Left out: {cause}", err=True)
    with serving(bench, port) as address, suppress(KeyboardInterrupt):
        click.echo(
            f"Editing {recipe_file} at\n  {address}\nSave on the page, then stop with Ctrl-C."
        )
        if not no_browser:
            webbrowser.open(address)
        while True:
            time.sleep(3600)
