"""How the ``leastwise bearing`` commands report: in everyday units, and with what they assumed."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

from leastwise.bearing import FlexibleRotor, JournalBearing, Oil, Rotor
from leastwise.bearing._units import RPM
from leastwise.cli.output import flatten, print_table
from leastwise.cli.pictures import picture
from leastwise.io.results import NumberRows, Row, to_json, write_csv

# For people: the unit in which a quantity is shown, and that unit's size in SI.
_SHOWN_IN = {
    "attitude": ("deg", math.pi / 180),
    "damping": ("kN s/m", 1e3),
    "frequency": ("cpm", 1 / RPM),
    "friction_power": ("W", 1.0),
    "least_at_unbalance": ("g mm", 1e-6),
    "max_pressure": ("MPa", 1e6),
    "max_temperature": ("degC", 1.0),
    "min_film": ("um", 1e-6),
    "oil_flow": ("l/min", 1e-3 / 60),
    "position": ("um", 1e-6),
    "run_down_speed": ("rpm", 1 / RPM),
    "searched_to": ("rpm", 1 / RPM),
    "side_flow": ("l/min", 1e-3 / 60),
    "speed": ("rad/s", 1.0),
    "stiffness": ("MN/m", 1e6),
    "temperature": ("degC", 1.0),
    "unbalance": ("g mm", 1e-6),
    "viscosity": ("mPa s", 1e-3),
}


@dataclass(frozen=True)
class Answer:
    """What a command found, in each form in which it can be asked for."""

    values: Mapping[str, Any]
    table: Sequence[Row]
    rows: Callable[[], Sequence[Row]]
    draw: Callable[[Any, Any], object]
    """Takes the module `leastwise.plot`, which is slow to import, and the axes."""
    notes: Sequence[str] = ()

    def report(self, as_json: bool, output: Path | None, plot: Path | None) -> None:
        """Print it, and write the files."""
        if as_json:
            click.echo(to_json({**self.values, "notes": self.notes}))
        else:
            print_table(self.table)
            click.echo("".join(f"\n{note}" for note in self.notes), nl=bool(self.notes))
        if output:
            write_csv(output, self.rows())
        if plot:
            import leastwise.plot

            with picture(plot) as figure:
                self.draw(leastwise.plot, figure.add_subplot())


def assumptions(rotor: Rotor, *, of_oil: bool = True) -> list[str]:
    """Name what a case leaves out that usually lowers a real machine's threshold."""
    bearing, notes = rotor.bearing, []
    if not isinstance(rotor, FlexibleRotor):
        notes.append(
            "Assumed a rigid shaft. A flexible one whirls sooner: give its critical_speed."
        )
    if isinstance(bearing, JournalBearing) and not bearing.grooves:
        notes.append("Assumed no grooves. They usually lower the threshold: give the grooves.")
    if of_oil and not isinstance(bearing.viscosity, Oil):
        notes.append(
            f"Assumed a given film temperature ({bearing.viscosity * 1e3:.3g} mPa s throughout). "
            "A film runs hotter than its supply: give the oil's supply_temperature."
        )
    return notes


def rows_of(columns: Mapping[str, Any]) -> NumberRows:
    """Make a row of each entry of those columns that are arrays."""
    arrays = {name: value for name, value in columns.items() if isinstance(value, np.ndarray)}
    names = flatten({name: column[0] for name, column in arrays.items()})
    return NumberRows(list(names), np.column_stack(list(arrays.values())))


def quantities(values: Mapping[str, Any]) -> list[Row]:
    """Make a table with a row for each quantity."""
    return [{"quantity": n, "value": value, "unit": unit} for n, value, unit in _everyday(values)]


def headed(values: Mapping[str, Any]) -> dict[str, Any]:
    """Make one row of a table that has the units in its heading."""
    return {
        f"{name} ({unit})".removesuffix(" ()"): float(f"{value:.5g}")
        if isinstance(value, float)
        else value
        for name, value, unit in _everyday(values)
    }


def _everyday(values: Mapping[str, Any]) -> Iterable[tuple[str, Any, str]]:
    for name, value in values.items():
        unit, size = _SHOWN_IN.get(name.partition("_x")[0].partition("_y")[0], ("", None))
        for part, entry in flatten({name: value if size is None else value / size}).items():
            yield part, entry, unit
