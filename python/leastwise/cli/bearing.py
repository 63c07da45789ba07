"""``leastwise bearing``: a journal bearing and its rotor, from a case file."""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click
import numpy as np

from leastwise._core import FitError
from leastwise.bearing import (
    Case,
    JournalBearing,
    Modes,
    Oil,
    Rotor,
    stability_curve,
    tolerance_study,
)
from leastwise.bearing._rotor import Method
from leastwise.bearing._units import RPM, in_si
from leastwise.cli import options
from leastwise.cli.bearing_report import Answer, assumptions, headed, quantities, rows_of
from leastwise.cli.bearing_trace import trace
from leastwise.cli.cluster import executor_at, scheduler_option
from leastwise.cli.output import Failure, flatten, protect_inputs
from leastwise.io.results import Row

_FAILURES_SHOWN = 5

_speed_option = click.option("--speed", help='Instead of the case\'s, with a unit: "3000 rpm".')
_method_option = click.option(
    "--method", type=click.Choice(get_args(Method)), default="auto", show_default=True
)


@click.group(commands=[trace])
def bearing() -> None:
    """Analyse a journal bearing and its rotor, from a TOML case.

    Tables are in everyday units. JSON and CSV are in SI units and radians, as in Python.
    """


def _command(analyse: Callable[..., Answer]) -> click.Command:
    """Make a subcommand that reads a case, and reports what `analyse` finds in it."""

    @bearing.command()
    @click.argument("case", type=options.INPUT_FILE)
    @options.json_option
    @options.output_option
    @options.plot_option
    @wraps(analyse)
    def run(case: Path, as_json: bool, output: Path | None, plot: Path | None, **rest: Any) -> None:
        protect_inputs([output, plot], [case])
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* have no threshold")  # The notes name them.
            analyse(Case.load(case), **rest).report(as_json, output, plot)

    return run


@_command
@_speed_option
@click.option(
    "--speeds",
    type=(str, str, click.IntRange(1, 1_000_000)),
    metavar="FROM TO COUNT",
    help='A table against the speed: "1000 rpm" "9000 rpm" 9.',
)
def point(case: Case, speed: str | None, speeds: tuple[str, str, int] | None) -> Answer:
    """Find the operating point and its coefficients; plot the pressure, or the stiffness."""
    rotor = case.rotor
    if speeds is None:
        running = _running_speed(case, speed)
        found = rotor.bearing.operating_point(rotor.static_load, running, rotor.load_angle)
        return Answer(
            vars(found),
            quantities(vars(found)),
            lambda: [flatten(vars(found))],
            lambda plot, ax: plot.pressure_map(rotor.bearing.film(found.position, running), ax),
        )
    if speed is not None:
        raise Failure("give either --speed or --speeds")
    first, last = (in_si("--speeds", end, "speed") for end in speeds[:2])
    sweep = np.linspace(first, last, speeds[2])
    found = rotor.bearing.operating_point(rotor.static_load, sweep, rotor.load_angle)
    columns = {"speed": sweep, **vars(found)}
    rows = [
        flatten({name: column[row] for name, column in columns.items()})
        for row in range(len(sweep))
    ]
    shown = (
        "eccentricity_ratio",
        "min_film",
        "max_temperature",
        "friction_power",
        "stiffness",
        "damping",
    )
    table: list[Row] = [
        headed({"rpm": row["speed"] * RPM} | {k: v for k, v in row.items() if k.startswith(shown)})
        for row in rows
    ]
    return Answer(
        columns, table, lambda: rows, lambda plot, ax: plot.coefficients(sweep, found, ax)
    )


@_command
@_speed_option
@click.option("--revolutions", type=float, default=100, show_default=True)
@click.option("--start", nargs=2, metavar="X Y", help='Release it there: "0 um" "0 um".')
def orbit(case: Case, speed: str | None, revolutions: float, start: Iterable[str] | None) -> Answer:
    """Follow the journal in time; plot its orbit."""
    position = [in_si("--start", part, "length") for part in start] if start else None
    found = case.rotor.orbit(_running_speed(case, speed), revolutions, position)
    summary = {
        "outcome": found.outcome,
        "rpm": found.speed * RPM,
        "revolutions": found.time[-1] * found.speed / math.tau,
        "largest_eccentricity_ratio": np.hypot(*found.position.T).max() / found.radial_clearance,
        "position": found.position[-1],
    }
    samples = {
        name: vars(found)[name] for name in ("time", "position", "velocity", "disk_position")
    }
    return Answer(
        samples | {name: getattr(found, name) for name in ("outcome", "speed", "radial_clearance")},
        quantities(summary),
        lambda: rows_of(samples),
        lambda plot, ax: plot.orbit(found, ax),
        assumptions(case.rotor),
    )


@_command
@_method_option
@click.option("--run-down", is_flag=True, help="Also find where an established whirl dies out.")
def threshold(case: Case, method: Method, run_down: bool) -> Answer:
    """Find the speed at which whirl starts; plot it on the stability curve, or on the damping."""
    rotor, notes = case.rotor, assumptions(case.rotor)
    found = rotor.threshold(method)
    values = {"rpm": found.rpm, **vars(found)}
    if case.speed:
        values["over_running_speed"] = found.speed / case.speed
    if math.isinf(found.speed):
        notes.insert(
            0, f"No whirl starts up to {found.searched_to * RPM:.5g} rpm, where the search ended."
        )
    if rotor.unbalance:
        least = rotor.least_threshold()
        least = least if least.speed < found.speed else found
        values |= {"least_rpm": least.rpm, "least_at_unbalance": least.unbalance}
        if least.speed < 0.99 * found.speed:
            notes.insert(
                0, f"Unbalance holds whirl off: better balanced, it starts at {least.rpm:.0f} rpm."
            )
    if run_down:
        values["run_down_speed"] = rotor.run_down_speed()

    def draw(plot: Any, ax: Any) -> None:
        # Only a fixed bore of given viscosity has its threshold on the curve.
        if isinstance(rotor.bearing.viscosity, Oil) or not isinstance(
            rotor.bearing, JournalBearing
        ):
            plot.damping(_run_up(rotor, _top_speed([case], [found.speed])), ax)
            return
        plot.stability_curve(stability_curve(rotor), ax)
        label = f"This rotor: {found.rpm:.0f} rpm"
        ax.plot(found.eccentricity_ratio, found.stability_parameter, "ko", label=label)
        ax.legend(loc="upper right")

    hidden = ("searched_to", *(() if rotor.unbalance else ["unbalance"]))
    table = quantities({name: value for name, value in values.items() if name not in hidden})
    return Answer(values, table, lambda: [values], draw, notes)


@_command
@_method_option
@click.option(
    "--eccentricity-ratios",
    "ratios",
    type=(float, float, click.IntRange(1, 100_000)),
    metavar="FROM TO COUNT",
    help="By default 0.05 0.85 33, or what suits a shaped bore.",
)
@scheduler_option
def curve(
    case: Case, method: Method, ratios: tuple[float, float, int] | None, scheduler: str | None
) -> Answer:
    """Find the threshold against the eccentricity ratio; plot that curve."""
    with executor_at(scheduler) as executor:
        points = None if ratios is None else np.linspace(*ratios).round(12)
        found = stability_curve(case.rotor, points, method=method, executor=executor)
    rows, is_thin = rows_of(vars(found)), found.is_thinner_than_water
    table: list[Row] = [
        headed(
            {name: value for name, value in row.items() if name != "searched_to"}
            | {"rpm": row["speed"] * RPM}
        )
        | {"note": "thinner than water" if thin else ""}
        for row, thin in zip(rows, is_thin, strict=True)
    ]
    return Answer(
        {**vars(found), "is_thinner_than_water": is_thin},
        table,
        lambda: [
            {**row, "is_thinner_than_water": bool(thin)}
            for row, thin in zip(rows, is_thin, strict=True)
        ],
        lambda plot, ax: plot.stability_curve(found, ax),
        [*_failures("Point", found.failures), *assumptions(case.rotor, of_oil=False)],
    )


@_command
@click.option("--samples", type=int, help="Instead of the case's.")
@click.option("--seed", type=int, help="Instead of the case's.")
@scheduler_option
def study(case: Case, scheduler: str | None, **given: int | None) -> Answer:
    """Find the thresholds over the case's tolerances; plot their distribution."""
    if case.study is None:
        raise Failure(
            "the case needs a [study] table with tolerances, such as "
            'radial_clearance = ["45 um", "60 um"]'
        )
    chosen = {**case.study, **{name: value for name, value in given.items() if value is not None}}
    with executor_at(scheduler) as executor:
        found = tolerance_study(case.rotor, **chosen, executor=executor)
    draws = {**vars(found), "rpm": found.rpm}
    return Answer(
        {**draws, "quantiles": found.quantiles},
        [{"quantile": share, "rpm": speed * RPM} for share, speed in found.quantiles.items()],
        lambda: rows_of(draws),
        lambda plot, ax: plot.tolerance_study(found, ax),
        [*_failures("Draw", found.failures), *assumptions(case.rotor)],
    )


@bearing.command()
@click.argument("cases", nargs=-1, required=True, type=options.INPUT_FILE)
@_speed_option
@options.json_option
@options.output_option
@options.plot_option
def compare(
    cases: Sequence[Path], speed: str | None, as_json: bool, output: Path | None, plot: Path | None
) -> None:
    """Set several cases side by side; plot the damping of each against the speed."""
    protect_inputs([output, plot], cases)
    loaded = [Case.load(path) for path in cases]
    if speed is not None:
        loaded = [replace(case, speed=_running_speed(case, speed)) for case in loaded]
    stems = [path.stem for path in cases]
    names = stems if len(set(stems)) == len(stems) else [*map(str, cases)]
    rows: list[dict[str, Any]] = [
        {"case": name} | _summary(case) for name, case in zip(names, loaded, strict=True)
    ]
    notes = [f"{row['case']!r}: {row['problem']}" for row in rows if "problem" in row]
    assumed: dict[str, list[str]] = {}
    for name, case in zip(names, loaded, strict=True):
        for note in assumptions(case.rotor):
            assumed.setdefault(note, []).append(repr(name))
    notes += [f"{', '.join(among)}: {note}" for note, among in assumed.items()]

    def draw(plots: Any, ax: Any) -> None:
        top = _top_speed(loaded, [row.get("threshold_rpm", math.inf) / RPM for row in rows])
        for name, case in zip(names, loaded, strict=True):
            plots.damping(_run_up(case.rotor, top), ax, label=name)
        for running in {case.speed for case in loaded if case.speed}:
            ax.axvline(running * RPM, color="k", linestyle=":", linewidth=1)

    table: list[Row] = [
        headed({name: value for name, value in row.items() if name != "problem"}) for row in rows
    ]
    Answer({"cases": rows}, table, lambda: rows, draw, notes).report(as_json, output, plot)
    if any("problem" in row for row in rows):
        raise click.exceptions.Exit(Failure.exit_code)


def _summary(case: Case) -> dict[str, Any]:
    """Return what decides between bearings, as far as it can be found."""
    rotor, row = case.rotor, dict[str, Any]()
    try:
        onset = rotor.least_threshold() if rotor.unbalance else rotor.threshold()
        row |= {"threshold_rpm": onset.rpm, "whirl_ratio": onset.whirl_ratio}
        if math.isinf(onset.speed):
            row["searched_to"] = onset.searched_to
        if case.speed:
            row["over_running_speed"] = onset.speed / case.speed
            found = rotor.bearing.operating_point(rotor.static_load, case.speed, rotor.load_angle)
            row["log_decrement"] = float(
                rotor.modes(case.speed).log_decrement.min(initial=math.inf)
            )
            row |= {
                name: vars(found)[name]
                for name in ("min_film", "max_temperature", "friction_power", "oil_flow")
            }
    except FitError as error:
        row["problem"] = str(error)
    return row


def _top_speed(cases: Sequence[Case], thresholds: Sequence[float]) -> float:
    """Choose a speed that shows the running speeds, and the thresholds that are near them."""
    running = max(case.speed or 0.0 for case in cases)
    near = [speed for speed in thresholds if speed < (3 * running or math.inf)]
    return max(1.5 * running, 1.15 * max(near, default=0.0)) or 10_000 / RPM


def _run_up(rotor: Rotor, top: float) -> list[Modes]:
    """Return the modes up to a speed, wherever the film holds."""
    found = []
    for speed in np.linspace(0, top, 81)[4:]:
        with suppress(FitError):
            found.append(rotor.modes(speed))
    return found


def _failures(noun: str, failures: Mapping[int, str]) -> list[str]:
    notes = [f"{noun} {index} has no threshold: {cause}." for index, cause in failures.items()]
    if len(notes) > _FAILURES_SHOWN:
        notes[_FAILURES_SHOWN:] = [f"Nor have {len(notes) - _FAILURES_SHOWN} more: see --json."]
    return notes


def _running_speed(case: Case, option: str | None) -> float:
    speed = case.speed if option is None else in_si("--speed", option, "speed")
    if speed is None:
        raise Failure('give a speed: speed = "3000 rpm" under [rotor], or --speed "3000 rpm"')
    return speed
