"""Which columns of a table are x, y and z. Under a header, their order never decides.

The coordinates are a family of headings that differ only in the axis, as ``PosY`` and ``PosX``.
"""

import unicodedata
from collections import defaultdict

from leastwise.io._layout import bare_name
from leastwise.io.tables import Table

# How plainly a heading names its axis: "x", then "x pos", then "posx".
_ALONE, _AS_A_WORD, _WITHIN_A_WORD = range(3)


def axis_columns(table: Table) -> list[int]:
    """Return the columns of the one family that is plainest, in the order x, y, z."""
    families: dict[tuple[int, str, str], list[tuple[str, int]]] = defaultdict(list)
    for column, heading in enumerate(table.header or ()):
        name = bare_name(unicodedata.normalize("NFKC", heading)).strip()
        for at, axis in enumerate(name):
            before, after = name[:at], name[at + 1 :]
            # A measuring machine may leave the third column of a section empty.
            if axis in "xy" or (axis == "z" and table.holds_numbers(column)):
                families[_plainness(before, after), before, after].append((axis, column))

    whole = sorted(key for key, members in families.items() if len(dict(members)) > 1)
    if whole and [key[0] for key in whole].count(whole[0][0]) == 1:
        members = families[whole[0]]
        named = {axis for key in families if key[0] < _WITHIN_A_WORD for axis, _ in families[key]}
        # An axis that is named twice, or only outside the family, leaves a doubt.
        if len(members) == len(dict(members)) and named <= dict(members).keys():
            return [column for _, column in sorted(members)]
    names = ", ".join(map(table.quoted, filter(None, table.header or ())))
    raise ValueError(
        f"{table.path} is ambiguous, as its headings ({names}) do not tell which columns are the "
        "coordinates: name them x, y and, in space, z, or give --columns"
    )


def _plainness(before: str, after: str) -> int:
    if not before + after:
        return _ALONE
    return _WITHIN_A_WORD if before[-1:].isalnum() or after[:1].isalnum() else _AS_A_WORD
