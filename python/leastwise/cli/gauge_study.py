"""``leastwise gauge-study``: repeatability and reproducibility from a table."""

from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import click

from leastwise import FitError, __version__, inspection
from leastwise.cli.options import INPUT_FILE, OUTPUT_FILE, json_option, output_option, table_options
from leastwise.cli.output import Failure, print_table, protect_inputs
from leastwise.cli.pictures import embedded
from leastwise.cli.templates import render
from leastwise.inspection import GaugeStudy
from leastwise.inspection._studies import STUDY_SIGMAS
from leastwise.io.replacing import replace_file
from leastwise.io.results import legible_name, to_json, write_csv
from leastwise.io.tables import Source, read_table

_SUMMARY = ("percent_grr", "percent_tolerance", "categories", "is_pooled")


@click.command("gauge-study")
@click.argument("table", type=INPUT_FILE)
@click.option("--value", metavar="COLUMN", required=True, help="The measured values.")
@click.option("--part", metavar="COLUMN", required=True, help="Which part was measured.")
@click.option("--operator", metavar="COLUMN", help="Who measured it, or on which fixture.")
@click.option("--tolerance", type=float, help="The upper limit less the lower.")
@click.option("--report", type=OUTPUT_FILE, help="Write an HTML report with the charts.")
@table_options
@json_option
@output_option
def gauge_study(
    table: Path,
    value: str,
    part: str,
    operator: str | None,
    tolerance: float | None,
    report: Path | None,
    encoding: str | None,
    sheet: str | None,
    as_json: bool,
    output: Path | None,
) -> None:
    """Find how much of the variation in repeated measurements is the gauge's (R&R, by ANOVA).

    The table has one row for each measurement.
    """
    protect_inputs([report, output], [table])
    names = [name for name in (value, part, operator) if name is not None]
    cells = read_table(
        Source(table, encoding, sheet), names=[name.casefold() for name in names], has_header=True
    )
    columns = list(map(cells.require, names))
    if len(set(columns)) < len(columns):
        raise Failure("--value, --part and --operator must be different columns")
    parts, *operators = map(cells.labels, columns[1:])
    values = cells.numbers(columns[:1])[:, 0]
    try:
        study = inspection.gauge_study(
            values, parts, operators[0] if operators else None, tolerance
        )
    except FitError as error:
        raise Failure(f"{table}: {error}") from None

    rows = _components(study)
    if as_json:
        summary = {name: getattr(study, name) for name in _SUMMARY}
        anova = [source._asdict() for source in study.anova]
        click.echo(to_json({**summary, "components": rows, "anova": anova}))
    else:
        print_table([{name: _rounded(cell) for name, cell in row.items()} for row in rows])
        click.echo(f"\n{_verdict(study)}")
    if output:
        write_csv(output, rows)
    if report:
        replace_file(report, _page(study, table, value))


def _rounded(cell: object) -> object:
    return float(f"{cell:.4g}") if isinstance(cell, float) else cell


def _components(study: GaugeStudy) -> list[dict[str, Any]]:
    rows = []
    for name, deviation in study.components.items():
        share = deviation / study.total_variation
        row = {"source": name, "variance": deviation**2, "deviation": deviation}
        row |= {"percent_variance": 100 * share**2, "percent_study": 100 * share}
        if study.tolerance is not None:
            row["percent_tolerance"] = 100 * STUDY_SIGMAS * deviation / study.tolerance
        rows.append(row)
    return rows


def _verdict(study: GaugeStudy) -> str:
    def judged(percent: float, whole: str) -> str:
        grade = "acceptable" if percent < 10 else "marginal" if percent <= 30 else "not acceptable"
        return f"{percent:.2f}% of the {whole} ({grade})"

    shares = [judged(study.percent_grr, "study's variation")]
    if study.percent_tolerance is not None:
        shares.append(judged(study.percent_tolerance, "tolerance"))
    few = " (5 are wanted)" if study.categories < 5 else ""
    return f"R&R is {' and '.join(shares)}. Distinct categories: {study.categories}{few}."


def _page(study: GaugeStudy, table: Path, value: str) -> bytes:

    from leastwise.plot._studies import charts_of, gauge_chart

    titles = []

    def draw(chart: Any, figure: Any) -> None:
        titles.append(gauge_chart(study, chart, figure.add_subplot()).get_title())

    pictures = [
        embedded(partial(draw, chart), "png", figsize=(5.5, 3.4), dpi=150, layout="constrained")
        for chart in charts_of(study)
    ]
    return render(
        "gauge_study.html",
        study=study,
        table=legible_name(table.name),
        value=value,
        date=date.today(),
        verdict=_verdict(study),
        components=_components(study),
        charts=dict(zip(titles, pictures, strict=True)),
        version=__version__,
    )
