"""Writing a recipe from an image of a good part."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations
from math import ceil, floor, inf, log10
from typing import Any, TypeAlias

import numpy as np
import tomlkit
from numpy.typing import ArrayLike

from leastwise._core import FitError
from leastwise._core.inspection import sketch
from leastwise.inspection._camera import Camera
from leastwise.inspection._document import VERSION, parse
from leastwise.inspection._gauge import Sources
from leastwise.inspection._report import Report
from leastwise.inspection._run import Judge

Tables: TypeAlias = dict[str, dict[str, Any]]

# The master places each feature to a fraction of a pixel, so a short search will do.
_SEARCH_PX = 5
# Limits that good parts widen lie this far above the worst of them.
_HEADROOM = 1.25
# A part that lacks this many times the usual limit is no good part.
_NOT_GOOD = 4
# Sides that are parallel within this sine, 2 degrees, have a size between them.
_PARALLEL = 0.035
# An outer arc of less than this many degrees rounds a corner.
_CORNER = 120
_SIZES = {"line": (), "slot": ("length", "width"), "circle": ("diameter",), "arc": ("radius",)}


def write_recipe(head: dict[str, Any], sources: Sources, more_good: Iterable[ArrayLike]) -> str:
    """Return the text of a recipe. `head` has all its keys but the features and checks."""
    assert sources.reference is not None
    lens = sources.camera._lens if sources.camera else None
    try:
        loops = sketch(sources.reference, lens, head["locate"].get("region_px"))
    except FitError as error:
        raise FitError(f"no part can be taught from the image: {error}") from None
    features = _named(loops)
    scale = {key: value for key, value in head.items() if key not in ("locate", "outline")}
    if features:
        # Whether a gap is a flaw or dust, only the outline can tell.
        lenient = {"watch": False, "max_gap_px": inf}
        unwatched = {name: table | lenient for name, table in features.items()}
        alone = _judge(scale | {"features": unwatched}, Sources(camera=sources.camera))
        _drop_unsound(features, alone.run(sources.reference))

    judge = _judge(head | {"features": features}, sources)
    _drop_unsound(features, judge.run(sources.reference))
    worst = dict.fromkeys(judge.limits, 0.0)
    for number, image in enumerate(more_good, 1):
        frame = judge.run(image)
        if cause := frame.errors.get("locate") or frame.errors.get("part"):
            raise FitError(f"further good image {number} cannot be used: {cause}")
        for part in frame.parts:
            _drop_unsound(features, part)
            for flaw in part.flaws:
                if flaw.kind != "excess" and flaw.height > _NOT_GOOD * judge.limits[flaw.kind]:
                    raise FitError(f"further good image {number} shows no good part: {flaw}")
                worst[flaw.kind] = max(worst[flaw.kind], flaw.height)

    loops_kept = [[table for table in loop if table in features.values()] for loop in loops]
    features = _named(loops_kept)
    checks = _checks(features, loops_kept, sources.camera)
    values = (
        _judge(head | {"features": features, "checks": checks}, sources)
        .run(sources.reference)
        .values
    )
    digits = max(0, 2 - floor(log10(judge.pixel_size)))
    for name, check in checks.items():
        check["nominal"] = round(values[name], digits)
    widened = {
        kind: ceil(_HEADROOM * height * 10**digits) / 10**digits
        for kind, height in worst.items()
        if _HEADROOM * height > judge.limits[kind]
    }
    usual = {kind: round(limit, digits) for kind, limit in judge.limits.items()}
    return _text(head, usual, widened, features, checks)


def _judge(content: Mapping[str, Any], sources: Sources) -> Judge:
    return Judge(parse(content, "the taught recipe"), sources)


def _drop_unsound(features: Tables, report: Report) -> None:
    for name in (*report.errors, *report.broken):
        features.pop(name, None)


def _kind(table: Mapping[str, Any]) -> str:
    return "arc" if "arc_deg" in table else str(table["shape"])


def _named(loops: list[list[dict[str, Any]]]) -> Tables:
    """Name the features as a drawing would, and round their numbers, in place."""
    stems = []
    for index, loop in enumerate(loops):
        for table in loop:
            for key, value in table.items():
                table[key] = value if key == "shape" else np.round(value, 1).tolist()
            table["search_px"] = _SEARCH_PX
            outer, inner = {
                "line": ("side", "edge"),
                "circle": ("rim", "hole"),
                "slot": ("rim", "slot"),
                "arc": ("corner" if np.ptp(table.get("arc_deg", 0)) < _CORNER else "arc", "arc"),
            }[_kind(table)]
            stems.append((inner if index else outer, table))
    totals, seen, features = Counter(stem for stem, _ in stems), Counter[str](), {}
    for stem, table in sorted(stems, key=lambda entry: list(totals).index(entry[0])):
        seen[stem] += 1
        features[stem if totals[stem] == 1 else f"{stem}_{seen[stem]}"] = table
    return features


def _checks(features: Tables, loops: list[list[dict[str, Any]]], camera: Camera | None) -> Tables:
    checks: Tables = {}
    sides = {name: table for name, table in features.items() if table["shape"] == "line"}
    for (first, one), (second, other) in combinations(sides.items(), 2):
        if any(one in loop and other in loop for loop in loops) and _face_each_other(
            one, other, camera
        ):
            checks[f"{first}_to_{second}"] = {"measure": "distance", "of": [first, second]}
    for name, table in features.items():
        for measure in _SIZES[_kind(table)]:
            checks[f"{name}_{measure}"] = {"measure": measure, "of": [name]}
    return checks


def _face_each_other(
    one: Mapping[str, Any], other: Mapping[str, Any], camera: Camera | None
) -> bool:
    """Tell whether two sides of a loop run opposite ways, each mostly across from the other."""
    pixels = np.array([[table["start_px"], table["end_px"]] for table in (one, other)])
    (start, end), ends = (camera.to_plane(pixels) if camera else pixels) @ [1, 1j]
    first, last = ((point - start) / (end - start) for point in ends)
    shared = min(first.real, 1) - max(last.real, 0)
    is_parallel = abs((last - first).imag) < _PARALLEL * abs(last - first)
    return bool(is_parallel and shared > 0.5 * max(1, first.real - last.real))


def _text(
    head: Mapping[str, Any],
    usual: Mapping[str, float],
    widened: Mapping[str, float],
    features: Tables,
    checks: Tables,
) -> str:
    def keys(table: Mapping[str, Any]) -> str:
        return tomlkit.dumps({k: v for k, v in table.items() if not isinstance(v, dict)})

    def inline(tables: Tables) -> str:
        rows = ((name, ", ".join(keys(table).splitlines())) for name, table in tables.items())
        return "".join(f"{name} = {{ {row} }}\n" for name, row in rows)

    limits = "".join(
        f"max_{kind} = {widened[kind]}  # from the good parts; usually {limit}\n"
        if kind in widened
        else f"# max_{kind} = {limit}  # {head['unit']}\n"
        for kind, limit in usual.items()
    )
    return f"""# Keys that end in _px are in pixels of the reference. Other lengths are in the unit.
version = {VERSION}
{keys(head)}
[locate]
{keys(head["locate"])}
# A part fails where its outline leaves the master's by more than these.
[outline]
{keys(head.get("outline", {}))}{limits}
[features]
{inline(features)}
# Each nominal is the master's own size. A check judges once you add its `tolerance`.
[checks]
{inline(checks)}"""
