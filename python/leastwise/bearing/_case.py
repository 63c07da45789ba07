"""A rotor and its bearing as a TOML file, with a unit on every quantity."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

from leastwise._types import FilePath
from leastwise.bearing._bearing import Bearing, JournalBearing, TiltingPadBearing
from leastwise.bearing._oil import DENSITY, Oil, oil_viscosity
from leastwise.bearing._parts import Dam, Groove, Lobes
from leastwise.bearing._record import Record
from leastwise.bearing._rotor import FlexibleRotor, RigidRotor, Rotor
from leastwise.bearing._units import in_si
from leastwise.io.documents import Section, read_document

# A bare number passes the schema, so that its refusal can show a unit.
_Quantity: TypeAlias = str | float
_Limits: TypeAlias = tuple[_Quantity, _Quantity]


class _Oil(Section, frozen=True):
    grade: int
    temperature: _Quantity | None = None
    supply_temperature: _Quantity | None = None
    specific_heat: _Quantity | None = None
    carry_over: float | None = None


class _Dam(Section, frozen=True):
    angle: _Quantity
    width: _Quantity
    depth: _Quantity


class _Pads(Section, frozen=True):
    count: int
    arc: _Quantity
    load: Literal["between", "on"] = "between"
    pivot_stiffness: _Quantity | None = None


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
    preload: float = 0.0
    offset: float = 0.5
    dams: tuple[_Dam, ...] = ()
    pads: _Pads | None = None
    bore_error: tuple[_Lobes, ...] = ()
    journal_error: tuple[_Lobes, ...] = ()
    cavitation: Literal["swift_stieber", "gumbel"] = "swift_stieber"
    regime: Literal["auto", "laminar"] = "auto"
    grid: tuple[int, int] | None = None


class _Rotor(Section, frozen=True):
    mass_per_bearing: _Quantity
    unbalance: _Quantity | None = None
    load: _Quantity | None = None
    load_angle: _Quantity | None = None
    critical_speed: _Quantity | None = None
    speed: _Quantity | None = None


class _Study(Section, frozen=True):
    radial_clearance: _Limits | None = None
    diametral_clearance: _Limits | None = None
    viscosity: _Limits | None = None
    temperature: _Limits | None = None
    supply_temperature: _Limits | None = None
    preload: tuple[float, float] | None = None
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
    rotor : RigidRotor or FlexibleRotor
        With its bearing.
    speed : float or None
        The running speed in rad/s.
    study : mapping or None
        The ``[study]`` table, as options for `tolerance_study`.
    """

    rotor: Rotor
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
            rotor = _rotor(table, bearing)
            study = None
            if document.study is not None:
                study = _study(document.study, document.bearing.oil, bearing.density)
            speed = _given(table, speed="speed").get("speed")
            if speed is not None and speed <= 0:
                raise ValueError(f"speed must be positive, not {table.speed!r}")
            return cls(rotor, speed, study)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


def _rotor(table: _Rotor, bearing: Bearing) -> Rotor:
    mass = in_si("mass_per_bearing", table.mass_per_bearing, "mass")
    options = _given(
        table, unbalance="unbalance", load="force", load_angle="angle", critical_speed="speed"
    )
    kind = RigidRotor if table.critical_speed is None else FlexibleRotor
    return kind(bearing, mass, **options)


def _bearing(table: _Bearing) -> Bearing:
    options: dict[str, Any] = {"density": DENSITY} | _given(
        table, length="length", diameter="length", density="density"
    )
    name = _chosen(table, "radial_clearance", "diametral_clearance", required=True)
    options["radial_clearance"] = _radial(name, getattr(table, name))
    _chosen(table, "viscosity", "oil", required=True)
    if table.oil is None:
        options["viscosity"] = in_si("viscosity", table.viscosity, "viscosity")
    else:
        options["viscosity"] = _oil(table.oil, options["density"])
    for name in ("bore_error", "journal_error"):
        lobes = getattr(table, name)
        options[name] = [
            Lobes(one.order, **_given(one, amplitude="length", phase="angle")) for one in lobes
        ]
    for name in ("preload", "offset", "cavitation", "regime", "grid"):
        options[name] = getattr(table, name)
    if pads := table.pads:
        if table.grooves or table.dams:
            raise ValueError("a bearing with `pads` can have neither `grooves` nor `dams`")
        options |= _given(pads, arc="angle", pivot_stiffness="stiffness")
        return TiltingPadBearing(pads=pads.count, load=pads.load, **options)
    dams = [Dam(**_given(dam, angle="angle", width="length", depth="length")) for dam in table.dams]
    if isinstance(table.grooves, str):
        return JournalBearing(grooves=table.grooves, dams=dams, **options)
    grooves = [Groove(**_given(groove, angle="angle", arc="angle")) for groove in table.grooves]
    return JournalBearing(grooves=grooves, dams=dams, **options)


def _oil(table: _Oil, density: float) -> float | Oil:
    name = _chosen(table, "temperature", "supply_temperature", required=True)
    celsius = in_si(name, getattr(table, name), "temperature")
    options = _given(table, specific_heat="specific heat")
    if table.carry_over is not None:
        options["carry_over"] = table.carry_over
    if name == "supply_temperature":
        return Oil(table.grade, celsius, **options)
    if options:
        raise ValueError(f"`{min(options)}` needs the oil's `supply_temperature`")
    return oil_viscosity(table.grade, celsius, density=density)


def _study(table: _Study, oil: _Oil | None, density: float) -> dict[str, Any]:
    def ends(name: str, kind: str) -> list[float]:
        return [in_si(name, end, kind) for end in getattr(table, name)]

    limits = {}
    if name := _chosen(table, "radial_clearance", "diametral_clearance", required=False):
        limits["radial_clearance"] = [_radial(name, end) for end in getattr(table, name)]
    name = _chosen(table, "viscosity", "temperature", required=False)
    if oil is not None and oil.supply_temperature is not None:
        if name:
            raise ValueError(f"a study of a supplied oil draws `supply_temperature`, not `{name}`")
        if table.supply_temperature:
            limits["supply_celsius"] = ends("supply_temperature", "temperature")
    elif table.supply_temperature:
        raise ValueError("a study of `supply_temperature` needs that of the bearing's `oil`")
    elif table.viscosity:
        limits["viscosity"] = ends("viscosity", "viscosity")
    elif table.temperature:
        if oil is None:
            raise ValueError("a study of temperature needs the bearing's `oil`, not its viscosity")
        celsius = ends("temperature", "temperature")
        limits["viscosity"] = [oil_viscosity(oil.grade, end, density=density) for end in celsius]
    if table.preload:
        limits["preload"] = list(table.preload)
    if table.roundness:
        limits["roundness"] = ends("roundness", "length")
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


def _given(table: Section, **kinds: str) -> dict[str, Any]:
    """Read those of the named quantities that the table gives, each of its kind."""
    texts = {name: getattr(table, name) for name in kinds}
    return {
        name: in_si(name, text, kinds[name]) for name, text in texts.items() if text is not None
    }
