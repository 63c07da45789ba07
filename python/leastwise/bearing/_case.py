"""A rotor and its bearing as a TOML file, with a unit on every quantity."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

from leastwise._types import FilePath
from leastwise.bearing._bearing import DENSITY, Groove, JournalBearing, Lobes
from leastwise.bearing._oil import oil_viscosity
from leastwise.bearing._record import Record
from leastwise.bearing._rotor import RigidRotor
from leastwise.bearing._units import in_si
from leastwise.io.documents import Section, read_document

# A bare number passes the schema, so that its refusal can show a unit.
_Quantity: TypeAlias = str | float
_Limits: TypeAlias = tuple[_Quantity, _Quantity]


class _Oil(Section, frozen=True):
    grade: int
    temperature: _Quantity


class _Groove(Section, frozen=True):
    angle: _Quantity
    arc: _Quantity


class _Lobes(Section, frozen=True):
    order: int
    amplitude: _Quantity
    phase: _Quantity = "0 deg"


class _Bearing(Section, frozen=True):
    length: _Quantity
    diameter: _Quantity
    radial_clearance: _Quantity | None = None
    diametral_clearance: _Quantity | None = None
    viscosity: _Quantity | None = None
    oil: _Oil | None = None
    density: _Quantity | None = None
    grooves: tuple[_Groove, ...] | Literal["widest_gap"] = ()
    bore_error: tuple[_Lobes, ...] = ()
    journal_error: tuple[_Lobes, ...] = ()
    cavitation: Literal["swift_stieber", "gumbel"] = "swift_stieber"
    regime: Literal["auto", "laminar"] = "auto"
    grid: tuple[int, int] | None = None


class _Rotor(Section, frozen=True):
    mass_per_bearing: _Quantity
    unbalance: _Quantity | None = None
    load: _Quantity | None = None
    speed: _Quantity | None = None


class _Study(Section, frozen=True):
    radial_clearance: _Limits | None = None
    diametral_clearance: _Limits | None = None
    viscosity: _Limits | None = None
    temperature: _Limits | None = None
    roundness: _Limits | None = None
    roundness_of: Literal["journal", "bore"] = "journal"
    lobe_order: int = 3
    samples: int = 200
    seed: int = 0


class _Document(Section, frozen=True):
    bearing: _Bearing
    rotor: _Rotor
    study: _Study | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Case(Record):
    """What a case file describes.

    Attributes
    ----------
    rotor : RigidRotor
        With its bearing.
    speed : float or None
        The running speed in rad/s.
    study : mapping or None
        The ``[study]`` table, as options for `tolerance_study`.
    """

    rotor: RigidRotor
    speed: float | None
    study: Mapping[str, Any] | None
    _shown = ("rotor", "speed")

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a case file.

        Parameters
        ----------
        path : str or path-like

        Returns
        -------
        Case

        Examples
        --------
        >>> case = Case.load("examples/pump.toml")  # doctest: +SKIP
        >>> case.rotor.threshold().speed > case.speed  # doctest: +SKIP
        True
        """
        document = read_document(path, _Document)
        try:
            table, bearing = document.rotor, _bearing(document.bearing)
            rotor = RigidRotor(
                bearing,
                in_si("mass_per_bearing", table.mass_per_bearing, "mass"),
                unbalance=_optional("unbalance", table.unbalance, "unbalance") or 0.0,
                load=_optional("load", table.load, "force"),
            )
            study = None
            if document.study is not None:
                study = _study(document.study, document.bearing.oil, bearing.density)
            speed = _optional("speed", table.speed, "speed")
            if speed is not None and speed <= 0:
                raise ValueError(f"speed must be positive, not {table.speed!r}")
            return cls(rotor, speed, study)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


def _bearing(table: _Bearing) -> JournalBearing:
    density = DENSITY if table.density is None else in_si("density", table.density, "density")
    name = _chosen(table, "radial_clearance", "diametral_clearance", required=True)
    clearance = _radial(name, getattr(table, name))
    _chosen(table, "viscosity", "oil", required=True)
    if table.oil is None:
        viscosity = in_si("viscosity", table.viscosity, "viscosity")
    else:
        viscosity = _viscosity(table.oil, table.oil.temperature, density)
    return JournalBearing(
        in_si("length", table.length, "length"),
        in_si("diameter", table.diameter, "length"),
        clearance,
        viscosity,
        density=density,
        grooves=table.grooves if isinstance(table.grooves, str) else [*map(_groove, table.grooves)],
        bore_error=[*map(_lobes, table.bore_error)],
        journal_error=[*map(_lobes, table.journal_error)],
        cavitation=table.cavitation,
        regime=table.regime,
        grid=table.grid,
    )


def _study(table: _Study, oil: _Oil | None, density: float) -> dict[str, Any]:
    limits = {}
    if name := _chosen(table, "radial_clearance", "diametral_clearance", required=False):
        limits["radial_clearance"] = [_radial(name, end) for end in getattr(table, name)]
    _chosen(table, "viscosity", "temperature", required=False)
    if table.viscosity:
        limits["viscosity"] = [in_si("viscosity", end, "viscosity") for end in table.viscosity]
    if table.temperature:
        if oil is None:
            raise ValueError("a study of temperature needs the bearing's `oil`, not its viscosity")
        limits["viscosity"] = [_viscosity(oil, end, density) for end in table.temperature]
    if table.roundness:
        limits["roundness"] = [in_si("roundness", end, "length") for end in table.roundness]
    plain = ("roundness_of", "lobe_order", "samples", "seed")
    ranges = {name: tuple(sorted(ends)) for name, ends in limits.items()}
    return ranges | {name: getattr(table, name) for name in plain}


def _chosen(table: Section, first: str, second: str, *, required: bool) -> str:
    """Return which of two rival keys is given; an empty name if neither is."""
    given = [name for name in (first, second) if getattr(table, name) is not None]
    if len(given) > 1 or (required and not given):
        how_many = "exactly" if required else "at most"
        raise ValueError(f"give {how_many} one of `{first}` and `{second}`")
    return "".join(given)


def _radial(name: str, clearance: _Quantity) -> float:
    return in_si(name, clearance, "length") / (2 if name == "diametral_clearance" else 1)


def _viscosity(oil: _Oil, temperature: _Quantity, density: float) -> float:
    celsius = in_si("temperature", temperature, "temperature")
    return oil_viscosity(oil.grade, celsius, density=density)


def _groove(table: _Groove) -> Groove:
    return Groove(in_si("angle", table.angle, "angle"), in_si("arc", table.arc, "angle"))


def _lobes(table: _Lobes) -> Lobes:
    amplitude = in_si("amplitude", table.amplitude, "length")
    return Lobes(table.order, amplitude, in_si("phase", table.phase, "angle"))


def _optional(name: str, text: _Quantity | None, kind: str) -> float | None:
    return None if text is None else in_si(name, text, kind)
