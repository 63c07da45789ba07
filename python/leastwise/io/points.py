"""Files of points: which columns are coordinates, and which rows belong together."""

from collections.abc import Sequence

import numpy as np

from leastwise._types import FilePath, FloatArray
from leastwise.io._layout import unit_of
from leastwise.io.tables import Table, number_names, read_table


def read_points(
    path: FilePath, *, dimensions: Sequence[int], group: str | None = None, flattens: bool = False
) -> dict[str, FloatArray]:
    """Read points of one of these `dimensions`, by their value in the column `group`.

    Without a header, `group` is the column's number, from 1.
    """
    table = read_table(path, names={"x", "y", "z"})
    key = None if group is None else _group_column(table, group)
    points, labels = table.labelled_numbers(_coordinate_columns(table, dimensions, key), key)
    counts_rows = len(points) > 3 and points[0, 0] in (0, 1) and (np.diff(points[:, 0]) == 1).all()
    if counts_rows and points.shape[1] > min(dimensions) and table.find("x") is None:
        raise ValueError(
            f"{table.path} is ambiguous, as its first column may be a coordinate or the row's "
            "number: name the coordinates x, y and, in space, z"
        )
    if points.shape[1] > max(dimensions) or (flattens and not np.ptp(points, axis=0).all()):
        points = _without_constant_axis(table, points)
    if key is None or labels is None:
        return {"": points}
    starts = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist()]
    firsts, runs = number_names(labels[starts].tolist(), _group_name)
    names = list(map(_group_name, firsts))
    groups = np.repeat(runs, np.diff([*starts, len(labels)]))
    if "" in names:
        row = int(np.argmax(groups == names.index("")))
        raise ValueError(f"{table.place(row, key)}: the cell is empty")
    sets = np.split(points[np.argsort(groups, kind="stable")], np.bincount(groups).cumsum()[:-1])
    return dict(zip(names, sets, strict=True))


def _group_name(label: str) -> str:
    name = label.strip()
    # A data frame may have saved part 7 as 7.0.
    return name[:-2] if name.endswith(".0") and name[:-2].isdecimal() else name


def _group_column(table: Table, group: str) -> int:
    if (column := table.find(group)) is not None:
        return column
    if table.header is not None:
        names = ", ".join(map(repr, table.header))
        raise ValueError(f"{table.path} has no column {group!r}, only {names}")
    if not (group.isdecimal() and 1 <= int(group) <= table.width):
        raise ValueError(f"{table.path} has no header: give the group column's number, from 1")
    return int(group) - 1


def _coordinate_columns(table: Table, dimensions: Sequence[int], key: int | None) -> list[int]:
    x, y, z = map(table.find, "xyz")
    if x is not None and y is not None:
        columns = (
            [x, y, z] if z is not None and (3 in dimensions or table.holds_numbers(z)) else [x, y]
        )
    else:
        # An unnamed column under a header is a data frame's index.
        named = [i for i in range(table.width) if table.header is None or table.header[i]]
        columns = [column for column in named if column != key and table.holds_numbers(column)]
        if len(columns) > max(dimensions) and (table.header or len(columns) > 3):
            raise ValueError(
                f"{table.path} has {len(columns)} columns of numbers, so the coordinates are "
                "ambiguous: name them x, y and, in space, z"
            )
    if len(columns) < min(dimensions):
        raise ValueError(
            f"this shape needs {min(dimensions)} coordinates, but {table.path} has {len(columns)}"
        )
    units = {unit_of(table.header[column]) for column in columns} - {None} if table.header else ()
    if len(units) > 1:
        raise ValueError(
            f"{table.path} has coordinates in different units: {sorted(map(str, units))}"
        )
    return columns


def _without_constant_axis(table: Table, points: FloatArray) -> FloatArray:
    """Drop the constant coordinate that a measuring machine gives a section."""
    varying = np.flatnonzero(np.ptp(points, axis=0))
    if len(varying) > 2:
        raise ValueError(
            f"{table.path} has points in space, but this shape lies in the plane: "
            "name the two columns to use x and y, and no other z"
        )
    return points[:, varying] if len(varying) == 2 else points[:, :2]
