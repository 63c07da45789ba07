"""``leastwise bearing trace``: whether a measured whirl grows."""

import math
from pathlib import Path
from typing import Any

import click
import numpy as np

from leastwise._core import FitError
from leastwise._core import bearing as core
from leastwise._types import FloatArray
from leastwise.bearing._spectrum import isolate_whirl
from leastwise.bearing._units import RPM, in_si
from leastwise.cli import options
from leastwise.cli.bearing_report import Answer, quantities, rows_of
from leastwise.cli.output import Failure, protect_inputs
from leastwise.io._axes import named_axes
from leastwise.io.tables import Source, Table, read_table

# A whirl that changes by less than this factor over the whole record is steady.
_STEADY = 1.1
_FEWEST_SAMPLES_PER_REVOLUTION = 3


@click.command()
@click.argument("probes", type=options.INPUT_FILE)
@click.option("--speed", required=True, help='The running speed, with a unit: "3000 rpm".')
@click.option("--rate", help='The sampling rate, for a file without a time column: "5 kHz".')
@options.table_options
@options.json_option
@options.output_option
@options.plot_option
def trace(
    probes: Path,
    speed: str,
    rate: str | None,
    encoding: str | None,
    sheet: str | None,
    as_json: bool,
    output: Path | None,
    plot: Path | None,
) -> None:
    """Tell from proximity probes whether a whirl grows; plot it.

    PROBES has the columns time, x and y, evenly sampled at one speed. One probe is enough.
    """
    protect_inputs([output, plot], [probes])
    running = in_si("--speed", speed, "speed")
    table = read_table(Source(probes, encoding, sheet), names=("time", "t", "x", "y"))
    names, signals, interval = _record(table, rate)
    if not 0 < running * interval < math.tau / _FEWEST_SAMPLES_PER_REVOLUTION:
        raise Failure(
            f"at {speed}, samples {interval:.4g} s apart are not {_FEWEST_SAMPLES_PER_REVOLUTION} "
            'to a revolution: if the time is not in seconds, head its column as in "time (ms)"'
        )
    turn = math.tau / (running * interval)
    whirl, period = isolate_whirl(str(probes), signals, None, turn)
    found = [
        _measure(name, column, period, turn) for name, column in zip(names, whirl.T, strict=True)
    ]
    for row in found:
        row["frequency"] = row["whirl_ratio"] * running
    # Each probe sees the same mode, so the one that sees it least stable speaks for the rotor.
    order = ("grows", "persists", "decays", "none")
    worst = min(found, key=lambda row: (order.index(row["whirl"]), row["log_decrement"]))
    time = interval * np.arange(len(whirl))

    def draw(plots: Any, ax: Any) -> None:
        shown = found.index(worst)
        plots.probe_trace(time, signals[:, shown], whirl[:, shown], ax)
        decrement = "" if worst["whirl"] == "none" else f", decrement {worst['log_decrement']:.3g}"
        ax.set_title(f"{running * RPM:.0f} rpm, whirl: {worst['whirl']}{decrement}")

    samples = {"time": time} | dict(zip(names, whirl.T, strict=True))
    Answer({**worst, "probes": found}, quantities(worst), lambda: rows_of(samples), draw).report(
        as_json, output, plot
    )


def _record(table: Table, rate: str | None) -> tuple[list[str], FloatArray, float]:
    """Return the probes' names and signals, and the seconds between samples."""
    time = next((found for name in ("time", "t") if (found := table.find(name)) is not None), None)
    probes = {name: at for name, at in named_axes(table, [time]).items() if name != "z"} or {
        name: at for name in "xy" if (at := table.find(name)) is not None
    }
    if not probes:
        others = [column for column in range(table.width) if column != time]
        if table.header is None and rate is None:
            time, *others = others
        if not 1 <= len(others) <= 2:
            raise Failure(f"{table.path} must have one or two probes' columns: head them x and y")
        probes = dict(zip("xy", others, strict=False))
    if rate is not None:
        if (hertz := in_si("--rate", rate, "frequency")) <= 0:
            raise Failure(f"--rate must be positive, not {rate!r}")
        return list(probes), table.labelled_numbers(list(probes.values()), None)[0], 1 / hertz
    if time is None:
        raise Failure(f'{table.path} has no column "time": give --rate, such as "5 kHz"')

    numbers = table.labelled_numbers([time, *probes.values()], None)[0]
    times, unit = numbers[:, 0], table.unit(time) or "s"
    table.require_legible([unit])
    step = (times[-1] - times[0]) / max(len(times) - 1, 1)
    # Rounded times pass, and a lost sample does not.
    stray = np.abs(times - times[0] - step * np.arange(len(times)))
    if not stray.max() < 0.45 * step:
        row = 1 + int(np.argmax(np.abs(np.diff(times, append=times[-1] + step) - step)))
        place = table.place(min(row, len(times) - 1), time)
        raise Failure(f"{place}: the times must rise evenly; if they are only rounded, give --rate")
    return (
        list(probes),
        numbers[:, 1:],
        step * in_si("the time", f"1 {unit}", "time"),
    )


def _measure(probe: str, whirl: FloatArray, period: float, turn: float) -> dict[str, Any]:
    try:
        found = core.log_decrement(whirl, period)
    except FitError:
        return {"whirl": "none", "log_decrement": math.nan, "whirl_ratio": math.nan, "probe": probe}
    change = found["value"] * (found["stop"] - found["start"]) / found["period"]
    verdict = "persists" if abs(change) < math.log(_STEADY) else "decays" if change > 0 else "grows"
    return {
        "whirl": verdict,
        "log_decrement": found["value"],
        "whirl_ratio": turn / found["period"],
        "probe": probe,
    }
