"""The 209 PCB congeners by their numbers (Ballschmiter and Zell's), as laboratories spell them."""

import re
from collections.abc import Hashable
from functools import lru_cache

_LAST = 209
_MARKER = r"(?:cl\d+[-_ ]?)?(?:p?cb|bz|iupac)(?:[-_ ]?congener)?[-_ .]*(?:#|no\.?)?\s*"
_NUMBERS = rf"\d+(?:\s*[+/,&_]\s*(?:{_MARKER}|#)?\d+)*"
# A chemical name or a unit. Anything else in brackets may change what is meant, as "13C12" does.
_REMARK = r"(?!.*(?:13c|surr|label))[^()]*(?:cb|chlor|g\s*/|%|pp[mbt])[^()]*"
_NAMED = re.compile(
    rf"{_MARKER}(?P<first>{_NUMBERS})\s*(?:\({_REMARK}\))?"
    rf"|{_REMARK}\(\s*{_MARKER}(?P<last>{_NUMBERS})\s*\)"
)
_BARE = re.compile(rf"#?{_NUMBERS}")


@lru_cache(maxsize=4096)
def congeners(name: Hashable, *, bare: bool = False) -> frozenset[int]:
    """Return the congeners in a peak such as ``CL2-BZ#8`` or ``PCB-20/28``; none for other names.

    With `bare`, numbers alone count too: that takes another table to show that they are PCBs.
    """
    text = str(name).strip().casefold()
    if named := _NAMED.fullmatch(text):
        text = named["first"] or named["last"]
    elif not (bare and _BARE.fullmatch(text)):
        return frozenset()
    numbers = frozenset(map(int, re.findall(r"\d+", re.sub(_MARKER, "", text))))
    return numbers if all(1 <= number <= _LAST for number in numbers) else frozenset()


def is_other_analyte(name: str) -> bool:
    """Tell whether a name is surely no congener. ``PCB 280`` is rather one that was mistyped."""
    text = name.strip().casefold()
    is_numbered = _NAMED.fullmatch(text) and not re.search(
        r"\d{4}", text
    )  # PCB-1254 is an Aroclor.
    return bool(text) and not (is_numbered or congeners(name, bare=True))


def peak_name(numbers: frozenset[int]) -> str:
    """Spell a peak as ``PCB20+28``."""
    return "PCB" + "+".join(map(str, sorted(numbers)))
