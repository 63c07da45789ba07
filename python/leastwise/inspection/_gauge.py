"""Setting a recipe up: its calipers, its limits, and what it learns from its master."""

from collections.abc import Sequence
from math import radians
from typing import Any, NamedTuple

from numpy.typing import NDArray

from leastwise._core.inspection import Calipers, Inspector
from leastwise._types import FloatArray
from leastwise.inspection._camera import Camera
from leastwise.inspection._document import Document
from leastwise.inspection._tables import Locate, Measured, Outline

# A burr must fill most of some caliper to be seen, so for flaws they are narrow and overlap.
_SPARSE, _DENSE = (5, 1.0), (3, 3.0)
# Of a drawing that no photograph stands beside, in px.
_USUAL_BLUR = 1.0


class Sources(NamedTuple):
    """What the files that a recipe names hold."""

    reference: NDArray[Any] | None = None
    camera: Camera | None = None
    drawing: Sequence[FloatArray] | None = None
    """Its loops, in the recipe's unit."""


def pixel_size(document: Document, camera: Camera | None) -> float:
    return camera.pixel_size if camera else document.pixel_size or 1.0


def set_up(document: Document, sources: Sources) -> Inspector:
    locate, outline = document.locate or Locate(""), document.outline or Outline()
    size = pixel_size(document, sources.camera)
    limits = outline.max_missing, outline.max_excess, outline.max_form
    table = {
        "lens": sources.camera and sources.camera._lens,
        "features": [
            _feature(document, name, feature)
            for name, feature in document.features.items()
            if isinstance(feature, Measured)
        ],
        "limits": [limit and limit / size for limit in limits],
        "is_dark": outline.material and outline.material == "dark",
        "watches_outline": outline.watch,
        "is_flexible": outline.flexible,
        "min_score": locate.min_score,
        "angles": [radians(angle) for angle in locate.angle_deg],
        "region": locate.region_px,
        "ignored": locate.ignore_px,
        "ignored_in_frame": locate.ignore_frame_px,
    }
    if sources.drawing is None:
        return Inspector(table, sources.reference, None)
    loops = [loop / size for loop in sources.drawing]

    def draw(blur: float, is_dark: bool) -> tuple[NDArray[Any], NDArray[Any]]:
        from leastwise.inspection._drawing import render

        image = render(loops, blur) if is_dark else 1 - render(loops, blur)
        return image, image[::-1]

    if sources.reference is not None:
        return Inspector(table, sources.reference, draw)
    if document.features or sources.camera:
        raise ValueError("with features or a camera, a drawing needs a reference image in [locate]")
    return Inspector(table, draw(_USUAL_BLUR, outline.material != "light")[0], None)


def unwatched(document: Document, inspector: Inspector) -> list[str]:
    """Say what the reference image keeps the gauge from judging."""
    names = [name for name, feature in document.features.items() if isinstance(feature, Measured)]
    notes = [
        f"{names[index]} lies partly against something else, where its flaws are not seen"
        for index in inspector.against_fixture
    ]
    if document.watches_outline and (cause := inspector.no_outline):
        remedy = "Mask what touches the part with ignore_px, or set watch = false in [outline]"
        notes.append(f"only the features are judged, not the outline: {cause}. {remedy}")
    elif document.watches_outline and not inspector.sees_holes:
        notes.append("the master's face has marks as faint as the ground: holes in it are not seen")
    return notes


def _feature(document: Document, name: str, feature: Measured) -> dict[str, object]:
    checks = [check for check in document.checks.values() if name in check.of]
    least = max((check.least_calipers() for check in checks), default=0)

    def calipers(width: int, overlap: float) -> Calipers:
        return Calipers(
            feature.search_px,
            feature.calipers,
            feature.width_px or width,
            feature.smoothing_px,
            feature.select,
            feature.min_contrast,
            feature.polarity,
            feature.loss,
            None,
            feature.min_scale_px,
            overlap,
            document.edge_offset_px,
        ).resolving(feature.track(), least)

    return {
        "name": name,
        "track": feature.track(),
        "sparse": calipers(*_DENSE if any(check.judges_flaws for check in checks) else _SPARSE),
        "dense": calipers(*_DENSE),
        "max_gap": feature.max_gap_px,
        "is_watched": feature.watch,
    }
