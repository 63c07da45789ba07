"""Quantities as engineers type them, or as Pint holds them, in SI."""

import math
import re
from functools import cache
from typing import Any

from leastwise._core import as_float_array
from leastwise._scalars import real
from leastwise._types import FloatArray

RPM = 30 / math.pi
"""Revolutions a minute in one rad/s."""

# What each kind of quantity is converted to, and how it is commonly written.
_KINDS = {
    "angle": ("radian", "20 deg"),
    "density": ("kg/m^3", "870 kg/m^3"),
    "force": ("N", "2.5 kN"),
    "frequency": ("Hz", "5 kHz"),
    "length": ("m", "30 mm"),
    "mass": ("kg", "40 kg"),
    "number": ("", "0.5"),
    "specific heat": ("J/kg/K", "1950 J/kg/K"),
    "speed": ("radian/s", "3000 rpm"),
    "stiffness": ("N/m", "800 MN/m"),
    "temperature": ("degC", "55 degC"),
    "time": ("s", "2 ms"),
    "unbalance": ("kg m", "120 g mm"),
    "velocity": ("m/s", "2 mm/s"),
    "viscosity": ("Pa s", "15 cP"),
}
_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*((?:1/|[^\d\s.,]).{0,40})")
# Powers are single digits, so that a unit can never be a long computation.
_UNIT = re.compile(r"(?:1?/|[^\W\d]|[ °·⁻*-](?!\*)|(?:\^|\*\*)-?\d(?![\d^]|\*\*))+")
# Pint lacks these spellings, or gives them a meaning that no one here intends.
_SPELLINGS = {
    r"\bmils?\b": "thou",
    r"\b(?:RPM|cpm|CPM)\b": "rpm",
    r"\b(?:r|rev|U)(?=/)": "revolution",
    r"\b(m?)Pas\b": r"\1Pa s",
    r"(?<=[a-zA-Z])[-.](?=[a-zA-Z])": " ",
    r"(?<=m)3\b": "^3",
    r"^(?:deg ?)?([CF])$": r"deg\1",
}
# Pint knows these as grain, short ton, gradian and gigaradian.
_AMBIGUOUS = re.compile(r"\b(?:gr|tons?|[gG]rad)\b")


def in_si(name: str, text: object, kind: str) -> float:
    """Read a number and its unit. A temperature comes back in degrees Celsius."""
    example = _KINDS[kind][1]
    match = _QUANTITY.fullmatch(" ".join(text.split())) if isinstance(text, str) else None
    if match is None:
        raise ValueError(
            f'{name} must be a number with a decimal point and a unit, such as "{example}", '
            f"not {text!r}"
        )
    unit = match[2]
    for pattern, spelling in _SPELLINGS.items():
        unit = re.sub(pattern, spelling, unit)
    if ambiguous := _AMBIGUOUS.search(unit):
        raise ValueError(
            f'{name} has the ambiguous unit {ambiguous[0]!r}: write it as in "{example}"'
        )
    registry = _registry()
    try:
        if not _UNIT.fullmatch(unit):
            raise ValueError(unit)
        units = registry.parse_units(re.sub("^/", "1/", unit))
    except Exception:  # Pint's parser raises many unrelated types.
        raise _wrong_unit(name, kind, repr(text)) from None
    return float(_magnitude(name, registry.Quantity(float(match[1]), units), kind, repr(text)))


def si_number(name: str, value: object, kind: str) -> float:
    """Accept one number in SI units, or a Pint quantity."""
    return value if type(value) is float else real(name, stripped(name, value, kind))


def si_array(name: str, values: object, kind: str) -> FloatArray:
    """Accept numbers in SI units, or Pint quantities."""
    return as_float_array(name, stripped(name, values, kind))


def stripped(name: str, value: Any, kind: str) -> Any:
    """Return `value` with any Pint quantity in it turned into plain numbers in SI units."""
    if isinstance(value, list | tuple):
        return [part if type(part) is float else stripped(name, part, kind) for part in value]
    return _magnitude(name, value, kind, str(value.units)) if hasattr(value, "m_as") else value


def _magnitude(name: str, quantity: Any, kind: str, shown: str) -> Any:
    try:
        magnitude = quantity.m_as(_KINDS[kind][0])
    except Exception:  # Pint's errors have no common base in all releases.
        raise _wrong_unit(name, kind, shown) from None
    # Pint takes a radian for nothing: Hz and 1/min would count radians, and percent be an angle.
    if kind not in ("angle", "speed") or "radian" in str(quantity.to_root_units().units):
        return magnitude
    if kind == "angle":
        raise _wrong_unit(name, kind, shown)
    if dict(quantity.unit_items()) == {"second": -1}:
        raise ValueError(f'{name} is ambiguous as {shown}: write "rad/s", or "Hz" for revolutions')
    return magnitude * math.tau


def _wrong_unit(name: str, kind: str, shown: str) -> ValueError:
    example = _KINDS[kind][1]
    return ValueError(f'{name} must be in a unit of {kind}, such as "{example}", not {shown}')


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
