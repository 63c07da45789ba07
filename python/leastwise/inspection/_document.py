"""A recipe file as a whole, and how its earlier versions are read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

import msgspec

from leastwise.inspection._measures import AnyCheck, require_shape
from leastwise.inspection._tables import Constructed, Feature, Locate, Outline, Positive
from leastwise.io.documents import Section, check_section


class Document(Section, frozen=True):
    unit: str | None = None
    pixel_size: Positive | None = None
    camera: str | None = None
    edge_offset_px: Annotated[float, msgspec.Meta(ge=-100, le=100)] = 0.0
    locate: Locate | None = None
    outline: Outline | None = None
    features: dict[str, Feature] = msgspec.field(default_factory=dict)
    checks: dict[str, AnyCheck] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.features and not self.watches_outline:
            raise ValueError("a recipe needs a feature, or a reference whose outline is watched")
        if self.pixel_size is not None and self.camera is not None:
            raise ValueError("give pixel_size or camera, not both")
        if self.pixel_size is None and self.camera is None and self.unit not in (None, "px"):
            raise ValueError(f"a recipe in {self.unit} needs pixel_size or camera")
        for name, feature in self.constructions().items():
            with _named(f"features.{name}"):
                for source in feature.of:
                    require_shape(self.features, source, feature.made_from, feature.construct)
        for name, check in self.checks.items():
            with _named(f"checks.{name}"):
                check.require(self.features, self.checks)
                if check.needs_outline and not self.has_master:
                    raise ValueError(f"{check.measure} needs a reference image, in [locate]")

    @property
    def has_master(self) -> bool:
        return bool(self.locate or (self.outline and self.outline.drawing))

    @property
    def watches_outline(self) -> bool:
        return self.has_master and (self.outline is None or self.outline.watch)

    def constructions(self) -> dict[str, Constructed]:
        """Return the constructed features, each after those that it is made from."""
        made = {name: f for name, f in self.features.items() if isinstance(f, Constructed)}
        order = TopologicalSorter({name: feature.of for name, feature in made.items()})
        try:
            return {name: made[name] for name in order.static_order() if name in made}
        except CycleError as error:
            raise ValueError(f"features are made from each other: {error.args[1]}") from None


def parse(content: Mapping[str, Any], where: str) -> Document:
    """Check the tables of a recipe of the newest version."""
    features = content.get("features")
    if isinstance(features, dict):
        tagged = {
            name: {"shape": "constructed", **table}
            for name, table in features.items()
            if isinstance(table, dict) and "construct" in table
        }
        content = {**content, "features": features | tagged}
    return check_section(content, Document, where=where)


def _from_version_1(content: dict[str, Any]) -> None:
    """Sizes stay those of least squares, and an angle's lone limit keeps its meaning."""
    checks = content.get("checks")
    for check in checks.values() if isinstance(checks, dict) else ():
        measure = check.get("measure") if isinstance(check, dict) else None
        if measure in ("diameter", "distance"):
            check.setdefault("size", "least_squares")
        # Below 45 degrees a lone maximum bounded a tilt either way, as any lone maximum now does.
        elif (
            measure == "angle" and isinstance(check.get("max"), int | float) and check["max"] >= 45
        ):
            check.setdefault("min", 0)


MIGRATIONS = (_from_version_1,)
VERSION = len(MIGRATIONS) + 1


@contextmanager
def _named(table: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"[{table}]: {error}") from None
