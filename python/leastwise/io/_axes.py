"""Which columns of a table are x, y and z. Under a header, their order never decides.

The coordinates are a family of headings that differ only in the axis, as ``PosY`` and ``PosX``.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Collection

from leastwise.io._layout import bare_name
from leastwise.io.tables import Table

_PLAIN = ("", "")


def axis_columns(table: Table, group: int | None) -> list[int]:
    """Return the columns of the coordinates, in the order x, y, z."""
    if axes := named_axes(table, besides=[group]):
        return list(axes.values())
    names = ", ".join(map(table.quoted, filter(None, table.header or ())))
    raise ValueError(
        f"{table.path} is ambiguous, as its headings ({names}) do not tell which columns are the "
        "coordinates: name them x, y and, in space, z, or give --columns"
    )


def named_axes(table: Table, besides: Collection[int | None]) -> dict[str, int]:
    """Return the column of each axis, or nothing if there is any doubt.

    Plain x and y win. Any other family may be deviations, so it must be the only one, and must
    leave no other pair of numbers `besides` the columns that are known.
    """
    families: dict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)
    for column, heading in enumerate(table.header or ()):
        name = bare_name(unicodedata.normalize("NFKC", heading)).strip()
        for at, axis in enumerate(name):
            # A measuring machine may leave the third column of a section empty.
            if axis in "xy" or (axis == "z" and table.holds_numbers(column)):
                families[name[:at], name[at + 1 :]].append((axis, column))

    whole = [key for key, members in families.items() if len(dict(members)) > 1]
    if _PLAIN not in whole and len(whole) != 1:
        return {}
    members = families[_PLAIN if _PLAIN in whole else whole[0]]
    axes = dict(sorted(members))
    as_words = (families[key] for key in families if not (key[0][-1:] + key[1][:1]).strip("_-./ "))
    is_named_outside = any(axis not in axes for family in as_words for axis, _ in family)
    others = (at for at in range(table.width) if at not in (*axes.values(), *besides))
    has_rivals = _PLAIN not in whole and sum(map(table.holds_numbers, others)) > 1
    return {} if len(axes) < len(members) or is_named_outside or has_rivals else axes
