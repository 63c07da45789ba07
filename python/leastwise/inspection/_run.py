"""Finding a recipe's features in one image, and judging them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import nan

from numpy.typing import ArrayLike

from leastwise._core import FitError
from leastwise.geometry import Fit
from leastwise.inspection._document import Document
from leastwise.inspection._report import Pose, Report


@dataclass
class Findings:
    fits: dict[str, Fit] = field(default_factory=dict)
    contrasts: dict[str, float] = field(default_factory=dict)
    broken: list[str] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)


def find_features(
    document: Document, image: ArrayLike, pose: Pose, contrasts: Mapping[str, float]
) -> Findings:
    """Look for each feature, whose edge should have about these `contrasts`."""
    found = Findings()
    watched = {
        name for check in document.checks.values() if check.watches_flaws for name in check.of
    }
    for name, feature in document.features.items():
        search = feature.search(document.edge_offset_px, for_defects=name in watched)
        try:
            measured = feature.find(search, image, pose)
            is_broken = measured.accept(feature.max_gap_px, contrasts.get(name, 0))
        except FitError as error:
            found.errors[name] = str(error)
            continue
        found.fits[name], found.contrasts[name] = measured.fit, measured.contrast
        found.broken += [name] * is_broken
    return found


def judge(document: Document, found: Findings, pose: Pose | None = None) -> Report:
    """Measure each check whose features were found."""
    fits, errors, pixel_size = found.fits, found.errors, document.pixel_size or 1.0
    values, failed, suspects = dict.fromkeys(document.checks, nan), [], list(found.broken)
    for name, check in document.checks.items():
        if all(feature in fits for feature in check.of):
            try:
                values[name] = check.value(fits, pixel_size)
            except FitError as error:
                errors[name] = str(error)
                continue
            if not check.admits(values[name]):
                failed.append(name)
                suspects += check.blame(fits, pixel_size)
    blamed = tuple(dict.fromkeys(suspects))
    return Report(values, tuple(failed), tuple(found.broken), blamed, fits, errors, pose)
