"""From what was found in a frame to the verdict on each part."""

from dataclasses import replace
from math import nan
from typing import Any

from numpy.typing import ArrayLike

from leastwise._core import FitError
from leastwise._core.inspection import Part
from leastwise.inspection._document import Document
from leastwise.inspection._elements import CONSTRUCTIONS, Element
from leastwise.inspection._gauge import Sources, pixel_size, set_up
from leastwise.inspection._measures import Workpiece
from leastwise.inspection._report import FLAW_KINDS, Flaw, Pose, Report
from leastwise.inspection._tables import Measured

_SEVERITY = {"pass": 0, "fail": 1, "error": 2}


class Judge:
    """A recipe that is ready for frames."""

    def __init__(self, document: Document, sources: Sources) -> None:
        self.document, self.camera = document, sources.camera
        self.inspector = set_up(document, sources)
        self.pixel_size = pixel_size(document, sources.camera)
        self.limits = {
            kind: limit * self.pixel_size
            for kind, limit in zip(FLAW_KINDS, self.inspector.limits, strict=True)
        }
        self._names = [name for name, f in document.features.items() if isinstance(f, Measured)]
        self._constructions = document.constructions()
        # A user who limits a feature's defects has said how high they may be.
        self._allowed: dict[str, float] = {}
        for check in document.checks.values():
            if check.judges_flaws and (most := check.limits[1]) is not None:
                self._allowed |= {
                    name: min(most, self._allowed.get(name, most)) for name in check.of
                }

    def run(self, image: ArrayLike, path: str | None = None) -> Report:
        try:
            found = enumerate(self.inspector.inspect(image), 1)
            parts = tuple(self._judge(part, number, path) for number, part in found)
        except FitError as error:
            return self.unmeasured("locate", error, path)
        worst = max(parts, key=lambda part: _SEVERITY[part.status])
        wanted = self.document.locate and self.document.locate.count
        miscount = f"{len(parts)} parts, not {wanted}" if wanted and wanted != len(parts) else None
        return replace(worst, parts=parts, miscount=miscount)

    def unmeasured(self, stage: str, error: Exception, path: str | None) -> Report:
        values = dict.fromkeys(self.document.checks, nan)
        return Report(values, (), (), (), {}, {stage: str(error)}, path=path)

    def _judge(self, found: Part, number: int, path: str | None) -> Report:
        checks = self.document.checks
        errors = {"part": found.doubt} if found.doubt else {}
        elements = self._elements(found, errors)
        part = Workpiece(elements, found, checks, self.pixel_size, self.document.edge_offset_px)
        values, ranges, failed = dict.fromkeys(checks, nan), {}, []
        is_whole = len(elements) == len(self.document.features)
        for name, check in checks.items():
            if is_whole or all(map(elements.__contains__, check.uses)):
                try:
                    reading = check.read(part)
                except FitError as error:
                    errors[name] = str(error)
                    continue
                values[name] = reading.value
                if reading.local:
                    ranges[name] = reading.local
                if not check.admits(reading):
                    failed.append(name)

        broken = [name for name, one in elements.items() if one.edge and one.edge.is_broken]
        flaws = sorted(map(self._flaw, found.flaws), key=self._gravity, reverse=True)
        blamed = {name: checks[name].blame(part) for name in failed}
        flawed = dict.fromkeys(flaw.feature for flaw in flaws if flaw.fails)
        named = {
            *broken,
            *(f for name in failed if checks[name].judges_flaws for f in blamed[name]),
        }
        suspects = [*broken, *(name for names in blamed.values() for name in names), *flawed]
        return Report(
            values,
            tuple(failed),
            tuple(broken),
            tuple(name for name in dict.fromkeys(suspects) if name),
            {name: element.fit for name, element in elements.items()},
            errors,
            Pose(*found.pose) if found.pose else None,
            path,
            ranges=ranges,
            flaws=tuple(flaws),
            flawed=tuple(name or "outline" for name in flawed if name not in named),
            center=found.center,
            outline_share=found.judged,
            number=number,
            camera=self.camera,
        )

    def _elements(self, found: Part, errors: dict[str, str]) -> dict[str, Element]:
        elements = {}
        for name, edge in zip(self._names, found.features, strict=True):
            if isinstance(edge, str):
                errors[name] = edge
            else:
                elements[name] = Element(edge.fit, edge)
        for name, feature in self._constructions.items():
            if all(source in elements for source in feature.of):
                sources = [elements[source] for source in feature.of]
                try:
                    elements[name] = Element(CONSTRUCTIONS[feature.construct](sources))
                except FitError as error:
                    errors[name] = str(error)
        return elements

    def _flaw(self, row: tuple[Any, tuple[float, float], float, float, int | None]) -> Flaw:
        kind, position, height, length, index = row
        feature = None if index is None else self._names[index]
        height, length = height * self.pixel_size, length * self.pixel_size
        limit = max(self.limits[kind], self._allowed.get(feature or "", 0.0))
        return Flaw(kind, position, height, length, height > limit, feature)

    def _gravity(self, flaw: Flaw) -> tuple[bool, float]:
        return flaw.fails, flaw.height / self.limits[flaw.kind]
