"""What a laboratory's qualifiers say of a result. An unknown code is never guessed."""

import re
from enum import IntEnum
from itertools import permutations


class Status(IntEnum):
    """What a cell says besides its number. The greater of two outranks the other."""

    MEASURED = 0
    NOT_DETECTED = 1
    REJECTED = 2


LIMIT = r"(lod|loq|[em]?dl|m?rl|pql)"
NOT_DETECTED = rf"n[./]?d\.?|b[dqr]l|blq|not[ -]detected|non[ -]?detect|<\s*{LIMIT}|未检出"

# The letters of the US EPA's contract laboratory qualifiers and of its method 1668, which leave a
# result standing: estimated, also in the blank, co-eluting, diluted, and so on.
_REMARKS = "JBCDEIKPQ"
_JOINED = {"".join(letters) for count in (1, 2, 3) for letters in permutations(_REMARKS, count)}
_CODES = {
    # "BD" may be "below detection" as well as two remarks. "1C" and "2C" name a GC column.
    **dict.fromkeys(_JOINED - {"BD"}, Status.MEASURED),
    **dict.fromkeys(
        ["H", "M", "N", "S", "X", "NJ", "JN", "JH", "JM", "JX", "EMPC", "NDR", "1C", "2C", "="],
        Status.MEASURED,
    ),
    **{f"U{letter}": Status.NOT_DETECTED for letter in ["", *"JBCDHIKX", "JB", "JC", "JD"]},
    **{f"{letter}U": Status.NOT_DETECTED for letter in "JBCDK"},
    **dict.fromkeys(["<", "LT", "ND", "NDJ", "BDL", "BQL", "BLQ", "BRL"], Status.NOT_DETECTED),
    **dict.fromkeys(["R", "UR", "RU", "JR", "RJ"], Status.REJECTED),
}
# Method 1668: this congener is reported under the one with that number.
_COELUTES = re.compile(r"C(\d+)")


def read_qualifier(text: str) -> Status | None:
    """Tell what qualifiers such as ``U``, ``J+`` or ``ND, C`` mean; None if one is not known."""
    text = text.strip()
    if re.fullmatch(NOT_DETECTED, text, re.I):
        return Status.NOT_DETECTED
    if re.fullmatch(r"n/?a|nan|none", text, re.I):
        return Status.MEASURED
    codes = re.findall(r"[^-+*,;/\s]+", _COELUTES.sub(" ", text.upper()))
    if not all(code in _CODES for code in codes):
        return None
    return max((_CODES[code] for code in codes), default=Status.MEASURED)


def coeluting_with(text: str) -> int:
    """Return the number in a qualifier such as ``C20``, or zero if there is none."""
    found = _COELUTES.search(text.upper())
    return int(found[1]) if found else 0
