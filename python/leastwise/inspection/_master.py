"""What a recipe learns from its reference image."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from leastwise._core.inspection import Locator
from leastwise.inspection._document import Circle, Document, Locate
from leastwise.inspection._report import Pose
from leastwise.inspection._run import find_features

# Circles whose centres are this close, in px, are the same at any angle: half the default search.
_CONCENTRIC = 5.0


class Master(NamedTuple):
    settings: Locate
    locator: Locator
    contrasts: dict[str, float]


def learn(document: Document, locate: Locate, reference: ArrayLike) -> Master:
    found = find_features(document, reference, Pose(), {})
    if found.errors:
        raise ValueError(
            f"the features do not match the reference image {locate.reference}: {found.errors}"
        )
    features = document.features.values()
    centers = [f.center_px for f in features if isinstance(f, Circle) and not f.arc_deg]
    concentric = len(centers) == len(features) and np.ptp(centers, axis=0).max() < _CONCENTRIC
    edges = [fit.points for fit in found.fits.values()]
    locator = Locator.teach(reference, edges, locate.region_px, bool(concentric))
    return Master(locate, locator, found.contrasts)
