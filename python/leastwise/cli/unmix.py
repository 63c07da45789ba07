"""``leastwise unmix``: the sources of each sample in a laboratory table."""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import click
import numpy as np

from leastwise import unmixing
from leastwise._jobs import with_progress
from leastwise.cli.options import INPUT_FILE, json_option, output_option, plot_option, table_options
from leastwise.cli.output import Failure, flatten, print_table, protect_inputs
from leastwise.cli.pictures import picture
from leastwise.io._congeners import congeners
from leastwise.io._results import Results
from leastwise.io.laboratory import read_samples_and_standards
from leastwise.io.results import Row, json_rows, write_csv
from leastwise.unmixing._names import listed

_BY_SOURCE = ("fractions", "fraction_standard_errors", "amounts")
_BY_SAMPLE = ("unexplained_fraction", "relative_scatter", "fits_standards")
_BY_PEAK = ("interferents", "depleted")
_PLOTTED_SAMPLES = 24
_NAMED_PEAKS = 4


@click.command()
@click.argument("samples", type=INPUT_FILE)
@click.option("--standards", type=INPUT_FILE, required=True, help="The table of source profiles.")
@click.option(
    "--unmatched",
    type=click.Choice(["raise", "drop"]),
    default="raise",
    help="Stop at a peak that only one table has (the default), or leave it out.",
)
@click.option("--groups", metavar="COLUMN", help="The column that names each standard's source.")
@table_options
@click.option("--standards-sheet", metavar="NAME", help="As --sheet, for the standards.")
@json_option
@output_option
@plot_option
def unmix(
    samples: Path,
    standards: Path,
    unmatched: Literal["raise", "drop"],
    groups: str | None,
    encoding: str | None,
    sheet: str | None,
    standards_sheet: str | None,
    as_json: bool,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Find the fractions of the standards in each sample, and the peaks that none explains.

    Either table may have its samples in rows, in columns, or a row for each result (sample,
    analyte, result, qualifier, limit). Peaks are matched by name, and PCB congeners by number. ND,
    <0.05 and the qualifier U are non-detects; an empty cell was not measured.
    """
    protect_inputs([output, plot], [samples, standards])
    measured, profiles = read_samples_and_standards(
        samples, standards, groups, encoding=encoding, sheets=(sheet, standards_sheet)
    )
    source, count = Counter(profiles.samples).most_common(1)[0] if profiles.samples else ("", 0)
    if count > 1:
        raise ValueError(f"{standards} has more than one standard called {source!r}")
    result = _unmix_tables(samples, measured, profiles, unmatched)
    records = _records(result)
    if output:
        write_csv(output, [flatten(record) for record in records])
    if as_json:
        with json_rows(sys.stdout) as write:
            for record in records:
                write(record)
    else:
        print_table([_readable(record) for record in records])
        if misfits := len(result) - len(result.errors) - result.fits_standards.sum():
            click.echo(
                f"\nThe standards do not explain {misfits} of {len(result)} sample(s): a source "
                "may be missing or weathered, or too little was detected. Do not rely on their "
                "fractions."
            )
    if plot:
        _draw(result, plot)
    if result.errors:
        first = records[min(result.errors)]
        message = (
            f"{len(result.errors)} sample(s) could not be unmixed; "
            f"the first is {first['sample']!r}: {first['error']}"
        )
        # Most deliveries hold a blank or a clean site. That is a finding, unless all are.
        if len(result.errors) == len(result):
            raise Failure(message)
        click.echo(message, err=True)


def _unmix_tables(
    path: Path, measured: Results, profiles: Results, unmatched: Literal["raise", "drop"]
) -> unmixing.Unmixing:
    result = unmixing.unmix(
        dict(zip(measured.peaks, measured.values.T, strict=True)),
        dict(zip(profiles.peaks, profiles.values.T, strict=True)),
        profiles.groups,
        detection_limits=dict(zip(measured.peaks, measured.limits.T, strict=True)),
        unmatched=unmatched,
    )
    fitted = {part for peak in result.peaks or () for part in congeners(peak, bare=True) or [peak]}
    unused = [p for p in measured.peaks if not fitted.issuperset(congeners(p, bare=True) or [p])]
    notes = [f"{len(unused)} peak(s) that the standards lack or do not resolve: {listed(unused)}"]
    for note in (*measured.notes, *notes[: len(unused)]):
        click.echo(f"Left out of {path}: {note}.", err=True)
    sources = result.sources if profiles.groups else tuple(profiles.samples)
    return replace(result, samples=tuple(measured.samples), sources=sources)


def _records(result: unmixing.Unmixing) -> list[Row]:
    """Return each sample's results under their attributes' names."""
    sources, peaks, errors = result.sources or (), np.array(result.peaks, object), result.errors
    columns: dict[str, Any] = {"sample": result.samples}
    for name in _BY_SOURCE:
        rows = getattr(result, name).tolist()
        columns[name] = [dict(zip(sources, row, strict=True)) for row in rows]
    columns |= {name: getattr(result, name).tolist() for name in _BY_SAMPLE}
    misfits = np.abs(result.measured - result.fitted)
    for name in _BY_PEAK:  # The largest first.
        pairs = zip(getattr(result, name), misfits, strict=True)
        columns[name] = [peaks[flags][np.argsort(-sizes[flags])].tolist() for flags, sizes in pairs]
    columns["error"] = [errors.get(row) for row in range(len(result))]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _readable(record: Row) -> Row:
    if record["error"]:
        return {"sample": record["sample"], "fits_standards": record["error"]}
    row = {"sample": record["sample"]}
    for source, fraction in record["fractions"].items():
        error = record["fraction_standard_errors"][source]
        row[f"{source} (%)"] = f"{100 * fraction:5.1f} +- {100 * error:.1f}"
    row["unexplained (%)"] = round(100 * record["unexplained_fraction"], 1)
    row["scatter"] = round(record["relative_scatter"], 3)
    row["fits_standards"] = "yes" if record["fits_standards"] else "NO"
    for name in _BY_PEAK:
        more = len(record[name]) - _NAMED_PEAKS
        row[name] = ", ".join(record[name][:_NAMED_PEAKS]) + (f" and {more} more" * (more > 0))
    return row


def _draw(result: unmixing.Unmixing, path: Path) -> None:
    from leastwise.plot import unmixed_sample

    count = min(len(result), _PLOTTED_SAMPLES)
    if count < len(result):
        click.echo(f"{path} shows the first {count} of {len(result)} samples.", err=True)
    with picture(path, (10.0, 3.4 * count)) as figure:
        panels = enumerate(figure.subplots(count, squeeze=False).flat)
        for index, ax in with_progress(panels, total=count, unit="panel"):
            unmixed_sample(result[index], ax)
