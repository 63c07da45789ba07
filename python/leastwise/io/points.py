"""Files of points: which columns are coordinates, and which rows belong together."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leastwise._types import FloatArray
from leastwise.io._axes import axis_columns
from leastwise.io._numerals import read_number
from leastwise.io._summaries import refuse_summaries
from leastwise.io.clouds import is_cloud, read_cloud
from leastwise.io.tables import Source, Table, number_names, read_table

# In these formats the first three columns are the coordinates, and others are colours or normals.
_XYZ_FIRST = (".xyz", ".xyzn", ".xyzrgb", ".pts")


def read_points(
    source: Source,
    *,
    dimensions: Sequence[int],
    group: str | None = None,
    columns: Sequence[str] | None = None,
    missing: Collection[str] = (),
    flattens: bool = False,
    is_curved: bool = False,
) -> dict[str, FloatArray]:
    """Read points of one of these `dimensions`, by their value in the column `group`.

    Columns are given by name, or by number from 1. A row with a coordinate among `missing` becomes
    NaN. With `flattens`, points in space that share a coordinate lose it. A shape that
    `is_curved` cannot pass through the mean of its points.
    """
    path = source.path
    if columns is not None and len(columns) not in dimensions:
        needed = " or ".join(map(str, dimensions))
        raise ValueError(f"this shape needs {needed} columns, not {len(columns)}")
    if is_cloud(path):
        if group is not None or source.sheet is not None:
            raise ValueError(f"{path} is not a table, so --group and --sheet do not apply")
        points = _blanked(_cloud_columns(path, columns, dimensions), missing)
        return {"": _flattened(path, points, dimensions, flattens and columns is None)}

    wanted = filter(_is_name, [*(columns or ()), *filter(None, [group])])
    table = read_table(source, names={"x", "y", "z", *map(str.casefold, wanted)})
    key = None if group is None else table.require(group)
    chosen = (
        [table.require(name) for name in columns]
        if columns
        else _coordinate_columns(table, dimensions, key)
    )
    _require_distinct(chosen, key)
    _require_one_unit(table, chosen)
    texts = {text.strip().casefold() for text in missing if np.isnan(_code(text))}
    points, runs = table.labelled_numbers(chosen, key, texts)
    if table.header is None and not columns:
        _refuse_row_numbers(table, points, dimensions)
    points = _blanked(points, missing)
    names, rows, sizes = [""], np.arange(len(points)), np.array([len(points)])
    if runs:
        names, groups = _groups(runs, len(points))
        rows, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
        points = points.take(rows, axis=0)
    ends, is_present = sizes.cumsum(), np.isfinite(points[:, 0])
    if is_present.any():
        present = np.flatnonzero(is_present)
        starts = np.unique(np.searchsorted(present, ends - sizes).clip(max=len(present) - 1))
        kept = (points.take(present, axis=0), rows[present]) if missing else (points, rows)
        refuse_summaries(table, *kept, starts, used=[*chosen, key], is_curved=is_curved)
    points = _flattened(path, points, dimensions, flattens and columns is None)
    bounds = pairwise([0, *ends.tolist()])
    return {name: points[start:end] for name, (start, end) in zip(names, bounds, strict=True)}


def _groups(runs: list[tuple[int, str]], count: int) -> tuple[list[str], NDArray[np.intp]]:
    """Return the names of the groups, and the place of each row's among them."""
    starts, labels = zip(*runs, strict=True)
    firsts, places = number_names(labels, _group_name)
    return list(map(_group_name, firsts)), np.repeat(places, np.diff([*starts, count]))


def _refuse_row_numbers(table: Table, points: FloatArray, dimensions: Sequence[int]) -> None:
    """Stop where a column could be spared, and its whole numbers may count the rows."""
    is_xyz = table.path.suffix.lower() in _XYZ_FIRST
    has_spare = table.width > 3 if is_xyz else points.shape[1] > min(dimensions)
    if not has_spare or len(points) < 3:
        return
    is_whole = [(column == column.round()).all() for column in points.T]
    rises = [(np.diff(column) > 0).all() for column in points.T]
    # Numbers may start again with each part, or have been sorted out of their order.
    stands_out = not is_xyz and is_whole[0] and not any(is_whole[1:]) and np.ptp(points[:, 0]) > 0
    if stands_out or np.logical_and(is_whole, rises).any():
        raise ValueError(
            f"{table.path} is ambiguous, as a column may be a coordinate or the row's "
            "number: name the coordinates x, y and, in space, z, or give --columns"
        )


def _group_name(label: str) -> str:
    name = label.strip()
    # A data frame may have saved part 7 as 7.0.
    return name[:-2] if name.endswith(".0") and name[:-2].isdecimal() else name


def _is_name(column: str) -> bool:
    return not column.isdecimal()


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


def _blanked(points: FloatArray, missing: Collection[str]) -> FloatArray:
    if not missing:
        return points
    codes = np.array([_code(text) for text in missing])
    # A scanner's file may hold the code as a single float.
    with np.errstate(over="ignore"):
        is_missing = np.isin(points, [*codes, *codes.astype(np.float32)]) | np.isnan(points)
    return np.where(is_missing.any(axis=1, keepdims=True), np.nan, points)


def _coordinate_columns(table: Table, dimensions: Sequence[int], key: int | None) -> list[int]:
    if table.header is not None:
        columns = axis_columns(table, key)
    elif table.path.suffix.lower() in _XYZ_FIRST and key is None:
        columns = list(range(min(table.width, 3)))
    else:
        columns = [at for at in range(table.width) if at != key and table.holds_numbers(at)]
        if len(columns) > 3:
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
    units = {unit.casefold() for unit in map(table.unit, columns) if unit}
    if len(units) > 1:
        raise ValueError(f"{table.path} has coordinates in different units: {sorted(units)}")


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
