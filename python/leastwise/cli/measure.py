"""``leastwise measure``: a recipe over many images."""

import glob
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import click
from tqdm import tqdm

from leastwise._jobs import with_progress
from leastwise.cli.options import (
    INPUT_FILE,
    OUTPUT_FILE,
    executor_at,
    json_option,
    output_option,
    scheduler_option,
)
from leastwise.cli.output import protect_inputs, streamed_table
from leastwise.inspection import Recipe, Report
from leastwise.io.images import SUFFIXES
from leastwise.io.results import csv_rows, json_rows

_OWN_COLUMNS = ("path", "status", "failed", "errors")
_PART_COLUMNS = ("part", "x_px", "y_px", "flaws")


@click.command()
@click.argument("recipe_file", metavar="RECIPE", type=INPUT_FILE)
@click.argument("images", nargs=-1, required=True)
@json_option
@output_option
@click.option("--report", "page", type=OUTPUT_FILE, help="Write a self-contained HTML report.")
@scheduler_option
def measure(
    recipe_file: Path,
    images: Sequence[str],
    as_json: bool,
    output: Path | None,
    page: Path | None,
    scheduler: str | None,
) -> None:
    """Measure and judge the parts in IMAGES: files, folders or patterns.

    Exits with 0 if all pass, 1 if any is out of tolerance, and 2 if any could not be measured.
    """
    recipe = Recipe.load(recipe_file)
    paths = list(_expand(images))
    protect_inputs([output, page], chain([recipe_file], recipe.files, map(Path, paths)))
    with executor_at(scheduler) as executor:
        reports = recipe.run_files(paths, executor=executor)
        tally = present(recipe, reports, paths, as_json=as_json, output=output, page=page)
    sys.exit(2 if tally["error"] else 1 if tally["fail"] else 0)


def present(
    recipe: Recipe,
    reports: Iterable[Report],
    paths: Sequence[str],
    *,
    as_json: bool = False,
    output: Path | None = None,
    page: Path | None = None,
) -> Counter[str]:
    """Write each report wherever it is wanted as soon as it arrives, and count the verdicts."""
    columns = [_column(name) for name in recipe.checks]
    tally: Counter[str] = Counter()
    with ExitStack() as stack:
        writers: list[Callable[[Report], None]] = []
        if output:
            to_csv = stack.enter_context(
                csv_rows(output, ["path", "status", *columns, "failed", "errors", *_PART_COLUMNS])
            )
            writers.append(lambda report: to_csv(_flat(report)))
        if page:
            from leastwise.cli.page import batch_page

            writers.append(stack.enter_context(batch_page(page, recipe, len(paths))))
        if as_json:
            to_json = stack.enter_context(json_rows(sys.stdout))
            writers.append(lambda report: to_json(_nested(report)))
        else:
            widths = {
                "path": -max(map(len, paths)),
                **({"part": 4} if recipe.reference else {}),
                "status": -5,
                **dict.fromkeys(columns, 9),
                "cause": -1,
            }
            to_table = streamed_table(widths, tqdm.write)  # Above the progress bar.
            writers.append(
                lambda report: to_table(_flat(report) | {"cause": "; ".join(report.causes)})
            )

        for frame in with_progress(reports, total=len(paths), unit="image"):
            for report in frame.verdicts():
                tally[report.status] += 1
                for write in writers:
                    write(report)
    click.echo(
        f"{tally['pass']} passed, {tally['fail']} failed, {tally['error']} not measured", err=True
    )
    return tally


def _expand(arguments: Iterable[str]) -> Iterator[str]:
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
        yield from sorted(images, key=_counting_order) or [argument]


def _counting_order(path: str) -> str:
    """Put part9 before part10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)


def _column(check: str) -> str:
    return f"values.{check}" if check in (*_OWN_COLUMNS, *_PART_COLUMNS, "cause") else check


def _nested(report: Report) -> dict[str, object]:
    return {
        "path": click.format_filename(report.path or ""),
        "status": report.status,
        "passed": report.passed,
        "values": report.values,
        "failed": report.failed,
        "errors": {name: click.format_filename(text) for name, text in report.errors.items()},
        "part": report.number,
        "center": report.center,
        "ranges": report.ranges,
        "flaws": report.flaws,
    }


def _flat(report: Report) -> dict[str, object]:
    errors = "; ".join(f"{name}: {text}" for name, text in report.errors.items())
    x, y = report.center or (None, None)
    return {
        "path": click.format_filename(report.path or ""),
        "status": report.status,
        **{_column(name): value for name, value in report.values.items()},
        "failed": "; ".join(report.failed),
        "errors": click.format_filename(errors),
        "part": report.number,
        "x_px": x and round(x, 1),
        "y_px": y and round(y, 1),
        "flaws": "; ".join(str(flaw) for flaw in report.flaws if flaw.fails),
    }
