"""DXF drawings, as the closed loops of their parts."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leastwise._types import FilePath, FloatArray

if TYPE_CHECKING:
    from ezdxf.document import Drawing

_CURVES = ("LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "LWPOLYLINE", "POLYLINE")
# Shares of the drawing's extent: how far a polygon may leave its curve, and two ends that meet.
_FLATNESS, _JOINED = 1e-5, 2e-5
# With ezdxf's default of four, a circle is off by 0.027% of its radius.
_BEZIERS = 16
_MAX_CURVES = 200_000
_MAX_LISTED = 12


class Loop(NamedTuple):
    """A closed polygon, and its place among the others."""

    points: FloatArray
    depth: int
    """The number of loops around it."""
    parent: int | None
    area: float


def read_drawing(
    path: FilePath,
    *,
    unit: str,
    part: int | None = None,
    layer: str | None = None,
    drawing_unit: str | None = None,
) -> list[FloatArray]:
    """Return one part's loops in `unit`, with y up, the outer one first.

    A part is a loop with those directly inside it. They are numbered from 1, the largest first.
    """
    document = _open(path)
    scale = _scale(path, document, drawing_unit, unit)
    loops = closed_loops(document, layer)
    # A line that is drawn to and fro is a loop too. Such slivers come last.
    loops = [loop for loop in loops if loop.area > _JOINED**2 * loops[0].area]
    if not loops:
        layers = sorted({entity.dxf.layer for entity in _entities(document, None)})
        where = f" on layer {layer!r}; it has the layers {layers}" if layer else ""
        raise ValueError(f"{path} has no closed outline{where}")
    # Within a sheet's frame, a part is a hole by count: so whatever has loops inside is offered.
    parents = {loop.parent for loop in loops}
    parts = [index for index, loop in enumerate(loops) if loop.depth == 0 or index in parents]
    if (part is None and len(parts) > 1) or (part or 1) > len(parts):
        sizes = []
        for number, index in enumerate(parts[:_MAX_LISTED], 1):
            width, height = scale * np.ptp(loops[index].points, axis=0)
            holes = sum(loop.parent == index for loop in loops)
            sizes.append(f"{number}: {width:.4g} x {height:.4g} {unit}, {holes} holes")
        raise ValueError(
            f"{path} holds {len(parts)} parts: choose one with drawing_part or drawing_layer in "
            f"[outline], or --drawing-part ({'; '.join(sizes)})"
        )
    outer = parts[(part or 1) - 1]
    return [scale * one.points for n, one in enumerate(loops) if outer in (n, one.parent)]


def closed_loops(document: "Drawing", layer: str | None = None) -> list[Loop]:
    """Return the drawing's loops, the largest first. Loose ends and repeats are dropped."""
    from ezdxf import path as paths
    from matplotlib.path import Path

    curves = []
    for entity in _entities(document, layer):
        curves += [paths.make_path(entity, segments=_BEZIERS)]
        if len(curves) > _MAX_CURVES:
            raise ValueError(f"the drawing has more than the limit of {_MAX_CURVES:,} curves")
    curves = [curve for curve in curves if len(curve)]
    extent = max(paths.bbox(curves, fast=True).size.vec2) if curves else 0
    if not 0 < extent < np.inf:
        return []
    lines = [np.array([at.vec2 for at in c.flattening(_FLATNESS * extent)]) for c in curves]
    rings = sorted(_joined(lines, _JOINED * extent), key=_area, reverse=True)

    loops: list[Loop] = []
    bounds = np.array([[*ring.min(axis=0), *ring.max(axis=0)] for ring in rings]).reshape(-1, 4)
    for index, ring in enumerate(rings):
        boxes = bounds[:index]
        holding = np.flatnonzero(
            ((boxes[:, :2] <= ring[0]) & (ring[0] <= boxes[:, 2:])).all(axis=1)
        )
        around = (int(n) for n in holding[::-1] if Path(rings[n]).contains_point(tuple(ring[0])))
        parent = next(around, None)
        depth = 0 if parent is None else loops[parent].depth + 1
        loops.append(Loop(ring, depth, parent, _area(ring)))
    return loops


def _open(path: FilePath) -> "Drawing":
    try:
        from ezdxf.filemanagement import readfile
    except ImportError:
        raise ValueError("a drawing needs ezdxf: install leastwise with its [dxf] extra") from None
    try:
        return readfile(path)
    except (FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # On a damaged file, the parser raises almost any type.
        cause = str(error) or "it ends too soon"
        raise ValueError(f"{path} is not a readable DXF file: {cause}") from None


def _scale(path: FilePath, document: "Drawing", given: str | None, unit: str) -> float:
    import pint
    from ezdxf.enums import InsertUnits
    from ezdxf.units import conversion_factor

    if given is None and not document.units:
        remedy = 'give drawing_unit = "mm" or the like in [outline], or --drawing-unit'
        raise ValueError(f"{path} names no unit: {remedy}")
    try:
        metres = 1 if given else conversion_factor(InsertUnits(document.units), InsertUnits.Meters)
        return float(pint.Quantity(metres, given or "m").to(unit).magnitude)
    except (pint.PintError, TypeError, ValueError, IndexError):
        source = repr(given) if given else f"the unit of {path}"
        raise ValueError(
            f"{source} cannot be converted to {unit!r}: both must be lengths"
        ) from None


def _entities(document: "Drawing", layer: str | None) -> Iterator[Any]:
    """Yield the visible, unbroken curves: dashes mark centre lines and hidden edges."""
    layers = {entry.dxf.name.lower(): entry for entry in document.layers}
    dashed = {
        entry.dxf.name.lower() for entry in document.linetypes if entry.simplified_line_pattern()
    }

    def walk(entities: Iterable[Any], inherited: str, blocks: tuple[str, ...]) -> Iterator[Any]:
        for entity in entities:
            if entity.dxftype() not in (*_CURVES, "INSERT"):
                continue
            # Within a block, layer 0 stands for the layer of the reference to it.
            name = inherited if entity.dxf.layer == "0" else entity.dxf.layer.lower()
            entry, style = layers.get(name), entity.dxf.linetype.lower()
            is_hidden = entry is not None and (entry.is_off() or entry.is_frozen())
            if is_hidden or name == "defpoints" or entity.dxf.invisible:
                continue
            if entity.dxftype() == "INSERT":
                if entity.dxf.name in blocks or entity.block() is None:
                    raise ValueError(
                        f"the drawing's block {entity.dxf.name!r} is missing or holds itself"
                    )
                for copy in entity.multi_insert() if entity.mcount > 1 else [entity]:
                    yield from walk(copy.virtual_entities(), name, (*blocks, entity.dxf.name))
                continue
            style = entry.dxf.linetype.lower() if style == "bylayer" and entry else style
            is_mesh = entity.dxftype() == "POLYLINE" and not (
                entity.is_2d_polyline or entity.is_3d_polyline
            )
            if style not in dashed and not is_mesh and name == (layer or name).lower():
                yield entity

    return walk(document.modelspace(), "0", ())


def _joined(lines: list[FloatArray], tolerance: float) -> list[FloatArray]:
    """Chain polylines end to end into rings."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    ends = np.array([line[[0, -1]] for line in lines]).reshape(-1, 2)
    near = KDTree(ends).query_pairs(tolerance, output_type="ndarray")
    links = coo_array((np.ones(len(near)), tuple(near.T)), shape=(len(ends), len(ends)))
    nodes = connected_components(links, directed=False)[1].reshape(-1, 2).tolist()

    meeting: dict[int, list[int]] = {}
    for index, (line, pair) in enumerate(zip(lines, nodes, strict=True)):
        twins = (n for n in meeting.get(pair[0], []) if sorted(nodes[n]) == sorted(pair))
        is_repeat = any(
            abs(_extremes(lines[n]) - _extremes(line)).max() < 2 * tolerance for n in twins
        )
        if not is_repeat and np.ptp(line, axis=0).max() > tolerance:
            for node in pair:
                meeting.setdefault(node, []).append(index)

    def take(node: int) -> tuple[FloatArray, int]:
        index = meeting[node].pop()
        start, end = nodes[index]
        meeting[end if node == start else start].remove(index)
        return (lines[index], end) if node == start else (lines[index][::-1], start)

    loose = list(meeting)
    while loose:
        if len(meeting[node := loose.pop()]) == 1:
            loose.append(take(node)[1])
    if (fork := next((node for node, met in meeting.items() if len(met) > 2), None)) is not None:
        x, y = ends[np.ravel(nodes).tolist().index(fork)]
        remedy = "put the outline alone on a layer, and name it with drawing_layer"
        raise ValueError(f"the drawing's outline branches at ({x:.6g}, {y:.6g}): {remedy}")
    rings = []
    for node in meeting:
        pieces = []
        while meeting[node]:
            piece, node = take(node)
            pieces.append(piece[:-1])
        rings += [np.concatenate(pieces)] if pieces else []
    return rings


def _extremes(line: FloatArray) -> FloatArray:
    return np.concatenate([line.min(axis=0), line.max(axis=0)])


def _area(ring: FloatArray) -> float:
    x, y = (ring - ring[0]).T
    return float(abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2)
