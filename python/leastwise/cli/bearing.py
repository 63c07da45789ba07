"""``leastwise bearing``: a journal bearing and its rotor, from a case file."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click
import numpy as np

from leastwise.bearing import Case, stability_curve, tolerance_study
from leastwise.bearing._rotor import RPM, Method
from leastwise.bearing._units import in_si
from leastwise.cli import options
from leastwise.cli.output import Failure, flatten, picture, print_table, protect_inputs, write_csv
from leastwise.io.results import Row, to_json

# For people: the unit in which a quantity is shown, and that unit's size in SI.
_SHOWN_IN = {
    "attitude": ("deg", math.pi / 180),
    "damping": ("kN s/m", 1e3),
    "friction_power": ("W", 1.0),
    "max_pressure": ("MPa", 1e6),
    "min_film": ("um", 1e-6),
    "position": ("um", 1e-6),
    "run_down_speed": ("rpm", 1 / RPM),
    "side_flow": ("l/min", 1e-3 / 60),
    "speed": ("rad/s", 1.0),
    "stiffness": ("MN/m", 1e6),
    "viscosity": ("mPa s", 1e-3),
}
_CURVE = np.linspace(0.05, 0.85, 33).round(3)

_speed_option = click.option("--speed", help='Instead of the case\'s, with a unit: "3000 rpm".')
_method_option = click.option(
    "--method", type=click.Choice(get_args(Method)), default="auto", show_default=True
)


@dataclass(frozen=True)
class _Answer:
    """What a command found, in each form in which it can be asked for."""

    values: Mapping[str, Any]
    table: list[Row]
    rows: Callable[[], list[Row]]
    draw: Callable[[Any, Any], object]
    """Takes the module `leastwise.plot`, which is slow to import, and the axes."""


@click.group()
def bearing() -> None:
    """Analyse a journal bearing and its rotor, from a TOML case.

    Tables are in everyday units. JSON and CSV are in SI units and radians, as in Python.
    """


def _command(analyse: Callable[..., _Answer]) -> click.Command:
    """Make a subcommand that reads a case, and reports what `analyse` finds in it."""

    @bearing.command()
    @click.argument("case", type=options.INPUT_FILE)
    @options.json_option
    @options.output_option
    @options.plot_option
    @wraps(analyse)
    def run(case: Path, as_json: bool, output: Path | None, plot: Path | None, **rest: Any) -> None:
        protect_inputs([output, plot], [case])
        answer = analyse(Case.load(case), **rest)
        if as_json:
            click.echo(to_json(answer.values))
        else:
            print_table(answer.table)
        if output:
            write_csv(output, answer.rows())
        if plot:
            import leastwise.plot

            with picture(plot) as figure:
                answer.draw(leastwise.plot, figure.add_subplot())

    return run


@_command
@_speed_option
def point(case: Case, speed: str | None) -> _Answer:
    """Find the operating point and its coefficients; plot the pressure."""
    rotor, running = case.rotor, _running_speed(case, speed)
    found = rotor.bearing.operating_point(rotor.static_load, running)
    return _Answer(
        vars(found),
        _quantities(vars(found)),
        lambda: [flatten(vars(found))],
        lambda plot, ax: plot.pressure_map(rotor.bearing.film(found.position, running), ax),
    )


@_command
@_speed_option
@click.option("--revolutions", type=float, default=100, show_default=True)
@click.option("--start", nargs=2, metavar="X Y", help='Release it there: "0 um" "0 um".')
def orbit(
    case: Case, speed: str | None, revolutions: float, start: Iterable[str] | None
) -> _Answer:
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
    samples = {name: vars(found)[name] for name in ("time", "position", "velocity")}
    return _Answer(
        vars(found),
        _quantities(summary),
        lambda: _rows(samples),
        lambda plot, ax: plot.orbit(found, ax),
    )


@_command
@_method_option
@click.option("--run-down", is_flag=True, help="Also find where an established whirl dies out.")
def threshold(case: Case, method: Method, run_down: bool) -> _Answer:
    """Find the speed at which whirl starts; plot it on the stability curve."""
    found = case.rotor.threshold(method)
    values = {"rpm": found.rpm, **vars(found)}
    if case.speed:
        values["over_running_speed"] = found.speed / case.speed
    if run_down:
        values["run_down_speed"] = case.rotor.run_down_speed()

    def draw(plot: Any, ax: Any) -> None:
        plot.stability_curve(stability_curve(case.rotor, _CURVE), ax)
        label = f"This rotor: {found.rpm:.0f} rpm"
        ax.plot(found.eccentricity_ratio, found.stability_parameter, "ko", label=label)
        ax.legend(loc="upper right")

    return _Answer(values, _quantities(values), lambda: [values], draw)


@_command
@_method_option
@click.option(
    "--eccentricity-ratios",
    "ratios",
    type=(float, float, click.IntRange(1, 100_000)),
    metavar="FROM TO COUNT",
    default=(_CURVE[0], _CURVE[-1], len(_CURVE)),
    help="By default 0.05 0.85 33.",
)
@options.scheduler_option
def curve(
    case: Case, method: Method, ratios: tuple[float, float, int], scheduler: str | None
) -> _Answer:
    """Find the threshold against the eccentricity ratio; plot that curve."""
    with options.executor_at(scheduler) as executor:
        points = np.linspace(*ratios).round(12)
        found = stability_curve(case.rotor, points, method=method, executor=executor)
    rows = _rows(vars(found))
    table: list[Row] = [
        {f"{name} ({unit})".removesuffix(" ()"): value for name, value, unit in _everyday(row)}
        | {"rpm": row["speed"] * RPM}
        for row in rows
    ]
    return _Answer(
        vars(found), table, lambda: rows, lambda plot, ax: plot.stability_curve(found, ax)
    )


@_command
@click.option("--samples", type=int, help="Instead of the case's.")
@click.option("--seed", type=int, help="Instead of the case's.")
@options.scheduler_option
def study(case: Case, scheduler: str | None, **given: int | None) -> _Answer:
    """Find the thresholds over the case's tolerances; plot their distribution."""
    if case.study is None:
        raise Failure(
            "the case needs a [study] table with tolerances, such as "
            'radial_clearance = ["45 um", "60 um"]'
        )
    chosen = {**case.study, **{name: value for name, value in given.items() if value is not None}}
    with options.executor_at(scheduler) as executor:
        found = tolerance_study(case.rotor, **chosen, executor=executor)
    draws = {**vars(found), "rpm": found.rpm}
    return _Answer(
        {**draws, "quantiles": found.quantiles},
        [{"quantile": share, "rpm": speed * RPM} for share, speed in found.quantiles.items()],
        lambda: _rows(draws),
        lambda plot, ax: plot.tolerance_study(found, ax),
    )


def _running_speed(case: Case, option: str | None) -> float:
    speed = case.speed if option is None else in_si("--speed", option, "speed")
    if speed is None:
        raise Failure('give a speed: speed = "3000 rpm" under [rotor], or --speed "3000 rpm"')
    return speed


def _rows(columns: Mapping[str, Any]) -> list[Row]:
    names = flatten({name: column[0] for name, column in columns.items()})
    cells = np.column_stack(list(columns.values())).tolist()
    return [dict(zip(names, row, strict=True)) for row in cells]


def _everyday(values: Mapping[str, Any]) -> Iterable[tuple[str, Any, str]]:
    for name, value in values.items():
        unit, size = _SHOWN_IN.get(name, ("", None))
        for part, entry in flatten({name: value if size is None else value / size}).items():
            yield part, entry, unit


def _quantities(values: Mapping[str, Any]) -> list[Row]:
    return [{"quantity": n, "value": value, "unit": unit} for n, value, unit in _everyday(values)]
