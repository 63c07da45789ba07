"""``leastwise measure``: a recipe over many images."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

import click

from leastwise._jobs import print_above_progress, with_progress
from leastwise.cli import rows
from leastwise.cli.cluster import executor_at, scheduler_option
from leastwise.cli.options import INPUT_FILE, OUTPUT_FILE, json_option, output_option
from leastwise.cli.output import Failure, protect_inputs, streamed_table
from leastwise.cli.resume import EarlierRun
from leastwise.cli.signals import on_stop
from leastwise.cli.sources import list_images
from leastwise.inspection import Recipe, Report
from leastwise.io.folders import Watcher
from leastwise.io.results import Row, csv_rows, json_rows, to_json

# The names of the files that a watched folder will get are not known.
_WATCHED_PATH_WIDTH = 32


@click.command()
@click.argument("recipe_file", metavar="RECIPE", type=INPUT_FILE)
@click.argument("images", nargs=-1, required=True)
@json_option
@output_option
@click.option("--report", "page", type=OUTPUT_FILE, help="Write a self-contained HTML report.")
@click.option("--watch", is_flag=True, help="Go on to judge each new image in the folders.")
@click.option("--resume", is_flag=True, help="Add to --output, and skip the images that it has.")
@scheduler_option
def measure(
    recipe_file: Path,
    images: Sequence[str],
    as_json: bool,
    output: Path | None,
    page: Path | None,
    watch: bool,
    resume: bool,
    scheduler: str | None,
) -> None:
    """Measure and judge the parts in IMAGES: files, folders or patterns.

    Exits with 0 if all pass, 1 if any is out of tolerance, and 2 if any could not be measured.
    """
    if resume and not output:
        raise Failure("--resume needs --output, the CSV file to go on from")
    if watch and (others := [name for name in images if not Path(name).is_dir()]):
        raise Failure(f"--watch takes folders, and {others[0]} is none")
    existing = output if output and output.is_file() and output.stat().st_size else None
    if watch and existing and not resume:
        raise Failure(f"{output} holds results: add to them with --resume, or name a new file")
    recipe = Recipe.load(recipe_file)
    paths = [] if watch else list_images(images)
    protect_inputs([output, page], chain([recipe_file], recipe.files, map(Path, paths)))
    earlier = EarlierRun(existing, recipe) if existing and resume else None
    paths = list(earlier.remaining(paths)) if earlier else paths
    with executor_at(scheduler) as executor, ExitStack() as stack:
        reports = (
            stack.enter_context(_watching(recipe, images, earlier, executor))
            if watch
            else recipe.run_files(paths, executor=executor)
        )
        known = None if watch else paths
        tally = present(
            recipe, reports, known, as_json=as_json, output=output, page=page, earlier=earlier
        )
    sys.exit(2 if tally["error"] else 1 if tally["fail"] else 0)


def present(
    recipe: Recipe,
    reports: Iterable[Report],
    paths: Sequence[str] | None,
    *,
    as_json: bool = False,
    output: Path | None = None,
    page: Path | None = None,
    earlier: EarlierRun | None = None,
) -> Counter[str]:
    """Write each report wherever it is wanted as soon as it arrives, and count the verdicts.

    `paths` are the images that will come, or None if they have no end.
    """
    recipe_id = rows.fingerprint(recipe)
    tally: Counter[str] = Counter()
    with ExitStack() as stack:
        batch = None
        if page:
            from leastwise.cli.page import batch_page

            batch = stack.enter_context(batch_page(page, recipe, len(paths or ())))
        for row in chain.from_iterable(earlier.frames() if earlier else ()):
            tally[row["status"]] += 1
            if batch:
                batch.add(row)
        keep = earlier.size if earlier else 0
        to_csv = output and stack.enter_context(csv_rows(output, rows.columns(recipe), keep))
        show = stack.enter_context(_printer(recipe, paths, as_json))

        for frame in with_progress(reports, total=len(paths), unit="image") if paths else reports:
            for report, row in rows.flat_rows(frame, recipe_id):
                tally[report.status] += 1
                if to_csv:
                    to_csv(row)
                show(report, row)
                if batch:
                    batch.add(row, report)
            if batch:
                batch.awaited -= 1
    click.echo(
        f"{tally['pass']} passed, {tally['fail']} failed, {tally['error']} not measured", err=True
    )
    return tally


@contextmanager
def _printer(
    recipe: Recipe, paths: Sequence[str] | None, as_json: bool
) -> Iterator[Callable[[Report, Row], None]]:
    if as_json and paths is None:
        yield lambda report, _: click.echo(to_json(rows.nested(report)))
    elif as_json:
        with json_rows(sys.stdout) as write:
            yield lambda report, _: write(rows.nested(report))
    else:
        widths = {
            "path": -max(map(len, paths or ()), default=_WATCHED_PATH_WIDTH),
            **({"part": 4} if recipe.reference else {}),
            "status": -5,
            **dict.fromkeys(map(rows.column_of, recipe.checks), 9),
            "cause": -1,
        }
        write = streamed_table(widths, print_above_progress)
        yield lambda report, row: write({**row, "cause": "; ".join(report.causes)})


@contextmanager
def _watching(
    recipe: Recipe, folders: Sequence[str], earlier: EarlierRun | None, executor: Executor | None
) -> Iterator[Iterator[Report]]:
    """Give the reports on the folders' images. Ctrl-C or SIGTERM ends them between two images."""
    watcher = Watcher(
        [str(Path(folder)) for folder in folders],
        read=lambda paths: recipe.run_files(paths, executor=executor),
        is_whole=lambda report: "image" not in report.errors,
        is_done=earlier.has_judged if earlier else lambda *_: False,
    )
    with on_stop(watcher.stop):
        click.echo(f"Watching {', '.join(folders)}. Stop with Ctrl-C.", err=True)
        yield iter(watcher)
