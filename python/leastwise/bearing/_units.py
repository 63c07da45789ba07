"""Quantities as engineers type them, in SI."""

import math
import re
from functools import cache
from typing import Any

# What each kind of quantity is converted to, and how it is commonly written.
_KINDS = {
    "angle": ("radian", "20 deg"),
    "density": ("kg/m^3", "870 kg/m^3"),
    "force": ("N", "2.5 kN"),
    "length": ("m", "30 mm"),
    "mass": ("kg", "40 kg"),
    "speed": ("radian/s", "3000 rpm"),
    "temperature": ("degC", "55 degC"),
    "unbalance": ("kg m", "120 g mm"),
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


def in_si(name: str, text: object, kind: str) -> float:
    """Read a number and its unit. A temperature comes back in degrees Celsius."""
    target, example = _KINDS[kind]
    match = _QUANTITY.fullmatch(" ".join(text.split())) if isinstance(text, str) else None
    if match is None:
        raise ValueError(
            f'{name} must be a number with a decimal point and a unit, such as "{example}", '
            f"not {text!r}"
        )
    unit = match[2]
    for pattern, spelling in _SPELLINGS.items():
        unit = re.sub(pattern, spelling, unit)
    registry = _registry()
    try:
        if not _UNIT.fullmatch(unit):
            raise ValueError(unit)
        quantity = registry.Quantity(
            float(match[1]), registry.parse_units(re.sub("^/", "1/", unit))
        )
        value = float(quantity.m_as(target))
    except Exception:  # Pint's parser raises many unrelated types.
        raise ValueError(
            f'{name} must be in a unit of {kind}, such as "{example}", not {text!r}'
        ) from None
    # Pint takes a radian for nothing: Hz and 1/min would count radians, and percent be an angle.
    if kind in ("angle", "speed") and "radian" not in str(quantity.to_root_units().units):
        if kind == "angle":
            raise ValueError(f'{name} must be in a unit of angle, such as "deg", not {text!r}')
        return value * math.tau
    return value


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
