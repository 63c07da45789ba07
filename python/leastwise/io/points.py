"""Files of points: which columns are coordinates, and which rows belong together."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from leastwise._types import FilePath, FloatArray
from leastwise.io._layout import unit_of
from leastwise.io._numerals import read_number
from leastwise.io.clouds import is_cloud, read_cloud
from leastwise.io.tables import Table, number_names, read_table

# In these formats the first three columns are the coordinates, and others are colours or normals.
_XYZ_FIRST = (".xyz", ".xyzn", ".xyzrgb", ".pts")


def read_points(
    path: FilePath,
    *,
    dimensions: Sequence[int],
    group: str | None = None,
    columns: Sequence[str] | None = None,
    missing: Collection[str] = (),
    flattens: bool = False,
) -> dict[str, FloatArray]:
    """Read points of one of these `dimensions`, by their value in the column `group`.

    Columns are given by name, or by number from 1. A row with a coordinate among `missing` becomes
    NaN. With `flattens`, points in space that share a coordinate lose it.
    """
    path = Path(path)
    if columns is not None and len(columns) not in dimensions:
        needed = " or ".join(map(str, dimensions))
        raise ValueError(f"this shape needs {needed} columns, not {len(columns)}")
    if is_cloud(path):
        if group is not None:
            raise ValueError(f"{path} is not a table, so it has no column {group!r}")
        points = _blanked(_cloud_columns(path, columns, dimensions), missing)
        return {"": _flattened(path, points, dimensions, flattens and columns is None)}

    table = read_table(
        path, names={"x", "y", "z", *map(str.casefold, filter(_is_name, columns or ()))}
    )
    key = None if group is None else _column(table, group)
    chosen = (
        [_column(table, name) for name in columns]
        if columns
        else _coordinate_columns(table, dimensions, key)
    )
    _require_distinct(chosen, key)
    _require_one_unit(table, chosen)
    if texts := {text.strip().casefold() for text in missing if np.isnan(_code(text))}:
        points = table.numbers(
            chosen, lambda cell: "nan" if cell.casefold() in texts else _not_nan(cell)
        )
        labels = None if key is None else np.array(table.columns[key], object)
    else:
        points, labels = table.labelled_numbers(chosen, key)
    counts_rows = len(points) > 3 and points[0, 0] in (0, 1) and (np.diff(points[:, 0]) == 1).all()
    is_named = columns or table.find("x") is not None or path.suffix.lower() in _XYZ_FIRST
    if counts_rows and points.shape[1] > min(dimensions) and not is_named:
        raise ValueError(
            f"{table.path} is ambiguous, as its first column may be a coordinate or the row's "
            "number: name the coordinates x, y and, in space, z, or give --columns"
        )
    points = _flattened(path, _blanked(points, missing), dimensions, flattens and columns is None)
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


def _is_name(column: str) -> bool:
    return not column.isdecimal()


def _column(table: Table, name: str) -> int:
    if (column := table.find(name)) is not None:
        return column
    if name.isdecimal() and 1 <= int(name) <= table.width:
        return int(name) - 1
    if table.header is None:
        raise ValueError(
            f"{table.path} has no header: give the column's number, from 1 to {table.width}"
        )
    raise ValueError(
        f"{table.path} has no column {name!r}, only {', '.join(map(repr, table.header))}"
    )


def _cloud_columns(
    path: Path, columns: Sequence[str] | None, dimensions: Sequence[int]
) -> FloatArray:
    points = read_cloud(path)
    width = points.shape[1]
    if columns is None:
        if not min(dimensions) <= width <= 3:
            raise ValueError(f"{path} has {width} columns: choose the coordinates with --columns")
        return points
    places = dict(zip("xyz", range(width), strict=False)) | {
        str(i + 1): i for i in range(min(width, 999))
    }
    if unknown := [name for name in columns if name.casefold() not in places]:
        raise ValueError(f"{path} has no column {unknown[0]!r}: give x, y, z or 1 to {width}")
    chosen = [places[name.casefold()] for name in columns]
    _require_distinct(chosen, None)
    return points[:, chosen]


def _require_distinct(columns: list[int], key: int | None) -> None:
    if len({*columns, key}) <= len(columns):
        raise ValueError("one column cannot serve twice")


def _code(text: str) -> float:
    """Read a sensor's code for no return; NaN if it is text, or not finite."""
    code = read_number(text, "." if "." in text else ",")
    return code if np.isfinite(code) else np.nan


def _not_nan(cell: str) -> str:
    """Keep the text ``nan`` an error, where it was not declared missing."""
    return "NaN" if cell == "nan" else cell


def _blanked(points: FloatArray, missing: Collection[str]) -> FloatArray:
    if not missing:
        return points
    codes = np.array([_code(text) for text in missing])
    # A scanner's file may hold the code as a single float.
    with np.errstate(over="ignore"):
        is_missing = np.isin(points, [*codes, *codes.astype(np.float32)]) | np.isnan(points)
    return np.where(is_missing.any(axis=1, keepdims=True), np.nan, points)


def _coordinate_columns(table: Table, dimensions: Sequence[int], key: int | None) -> list[int]:
    x, y, z = map(table.find, "xyz")
    if x is not None and y is not None:
        columns = (
            [x, y, z] if z is not None and (3 in dimensions or table.holds_numbers(z)) else [x, y]
        )
    elif table.header is None and table.path.suffix.lower() in _XYZ_FIRST and key is None:
        columns = list(range(min(table.width, 3)))
    else:
        # An unnamed column under a header is a data frame's index.
        named = [i for i in range(table.width) if table.header is None or table.header[i]]
        columns = [column for column in named if column != key and table.holds_numbers(column)]
        if len(columns) > max(dimensions) and (table.header or len(columns) > 3):
            raise ValueError(
                f"{table.path} has {len(columns)} columns of numbers, so the coordinates are "
                "ambiguous: name them x, y and, in space, z, or give --columns"
            )
    if len(columns) < min(dimensions):
        raise ValueError(
            f"this shape needs {min(dimensions)} coordinates, but {table.path} has {len(columns)}"
        )
    return columns


def _require_one_unit(table: Table, columns: list[int]) -> None:
    units = {unit_of(table.header[column]) for column in columns} - {None} if table.header else ()
    if len(units) > 1:
        raise ValueError(
            f"{table.path} has coordinates in different units: {sorted(map(str, units))}"
        )


def _flattened(
    path: Path, points: FloatArray, dimensions: Sequence[int], flattens: bool
) -> FloatArray:
    """Drop the constant coordinate that a measuring machine gives a section."""
    if points.shape[1] == 2 or (3 in dimensions and not (flattens and 2 in dimensions)):
        return points
    present = points[np.isfinite(points).all(axis=1)]
    varying = np.flatnonzero((present != present[:1]).any(axis=0))
    if len(varying) < 3:
        return points[:, varying] if len(varying) == 2 else points[:, :2]
    if 3 in dimensions:
        return points
    raise ValueError(
        f"{path} has points in space, but this shape lies in the plane: "
        "name the two columns to use x and y, and no other z, or give --columns"
    )
