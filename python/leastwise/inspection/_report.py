"""What a recipe says of one image."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import cos, nan, sin
from typing import Any, Literal

from leastwise._types import FloatArray
from leastwise.inspection._camera import Camera

FLAW_KINDS = ("missing", "excess", "form")
# Of a part's failing flaws, this many are put into words.
_NAMED_FLAWS = 3


@dataclass(frozen=True)
class Pose:
    """The motion from the reference image to this one: a turn about (0, 0), then a shift.

    Under a camera it is in rectified px, as the fits are.

    Attributes
    ----------
    x, y : float
        The shift, in px.
    angle : float
        The turn, in radians from +x towards +y.
    score : float
        How much of the reference's edges was found, from 0 to 1.
    scale : float
        The part's size over the master's, by which it also grows about (0, 0).

    Examples
    --------
    >>> from leastwise.inspection import Pose
    >>> Pose(x=5.0, y=1.0).apply((2, 2))
    (7.0, 3.0)
    """

    x: float = 0.0
    y: float = 0.0
    angle: float = 0.0
    score: float = 1.0
    scale: float = 1.0

    def apply(self, point: tuple[float, float]) -> tuple[float, float]:
        """Return where a point (x, y) of the reference image now lies, in px."""
        cosine, sine = self.scale * cos(self.angle), self.scale * sin(self.angle)
        x, y = point
        return self.x + cosine * x - sine * y, self.y + sine * x + cosine * y


@dataclass(frozen=True, eq=False)
class PointFit:
    """A constructed point, among a report's features.

    Attributes
    ----------
    center : ndarray of shape (2,)
        (x, y) in px.

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.inspection import PointFit
    >>> PointFit(np.array([3.0, 4.0])).center
    array([3., 4.])
    """

    center: FloatArray


@dataclass(frozen=True)
class Flaw:
    """A place where a part leaves its master's outline, or a feature leaves its own form.

    Attributes
    ----------
    kind : {"missing", "excess", "form"}
        Too little material, too much, or a slow departure either way.
    position : (float, float)
        (x, y) in px of the image.
    height, length : float
        In the recipe's unit. Of a hole in the face, the height is how far it lies from the outline.
    fails : bool
        Whether it is over its limit. Flaws are listed from half of that.
    feature : str or None
        The feature on which it lies.

    Examples
    --------
    >>> from leastwise.inspection import Flaw
    >>> print(Flaw("missing", (120.2, 48.0), height=0.31, length=0.5, fails=True))
    missing 0.31 at (120, 48)
    """

    kind: Literal["missing", "excess", "form"]
    position: tuple[float, float]
    height: float
    length: float
    fails: bool
    feature: str | None = None

    def __str__(self) -> str:
        x, y = self.position
        where = f" on {self.feature}" if self.feature else ""
        return f"{self.kind} {self.height:.3g}{where} at ({x:.0f}, {y:.0f})"


@dataclass(frozen=True, eq=False)
class Report:
    """The verdict on a frame, or on one part of it. See `Recipe` for an example.

    A frame passes only if every part does. All but its `parts` are those of its worst part.

    Attributes
    ----------
    values : mapping of str to float
        By check, in the recipe's unit, and in degrees for an angle. NaN if unmeasured.
    out_of_tolerance : tuple of str
        The checks that are outside their limits.
    broken : tuple of str
        The features that have too long a gap.
    suspects : tuple of str
        The features on which any failure was measured.
    features : mapping of str to Fit or PointFit
        The features that were found, in px. Under a `camera` they are in rectified px: times its
        ``pixel_size``, they are on its plane.
    errors : mapping of str to str
        Why something was not measured, by feature or check, or under "image", "locate" or "part".
    pose : Pose or None
        Where the part was located, if the recipe has a master.
    path : str or None
        The image file, if there was one.
    ranges : mapping of str to (float, float)
        The least and the greatest two-point size, for the checks that have them.
    flaws : tuple of Flaw
        The worst first.
    flawed : tuple of str
        The features, or "outline", that have a failing flaw which no check or gap has named.
    center : (float, float) or None
        Of the part, as (x, y) in px of the image.
    outline_share : float
        How much of the outline was judged, from 0 to 1. Masks and touching parts hide the rest.
    parts : tuple of Report
        Of a frame, one for each part, in reading order.
    number : int or None
        Of a part, its place in that order, from 1.
    miscount : str or None
        Of a frame, how its number of parts differs from the recipe's ``count``.
    camera : Camera or None
    """

    values: Mapping[str, float]
    out_of_tolerance: tuple[str, ...]
    broken: tuple[str, ...]
    suspects: tuple[str, ...]
    features: Mapping[str, Any]
    errors: Mapping[str, str]
    pose: Pose | None = None
    path: str | None = None
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    flaws: tuple[Flaw, ...] = ()
    flawed: tuple[str, ...] = ()
    center: tuple[float, float] | None = None
    outline_share: float = 0.0
    parts: tuple["Report", ...] = ()
    number: int | None = None
    miscount: str | None = None
    camera: Camera | None = None

    @property
    def failed(self) -> tuple[str, ...]:
        """The names of what fails: checks, then features, "outline" and "count"."""
        return self.out_of_tolerance + self.broken + self.flawed + ("count",) * bool(self.miscount)

    @property
    def status(self) -> Literal["pass", "fail", "error"]:
        """The verdict. An error outranks a failure, but for a flaw on an outline that was seen."""
        if self.outline_share and "part" not in self.errors and any(f.fails for f in self.flaws):
            return "fail"
        return "error" if self.errors else "fail" if self.failed else "pass"

    @property
    def passed(self) -> bool:
        """Whether everything was measured, and is within tolerance."""
        return self.status == "pass"

    def verdicts(self) -> list["Report"]:
        """Return a report for each thing that was judged, as a table has a row for each.

        Returns
        -------
        list of Report
            Those of the parts, and one more if the frame holds none or the wrong number.
        """
        if not self.parts:
            return [self]
        unmeasured = dict.fromkeys(self.values, nan)
        count = Report(unmeasured, (), (), (), {}, {}, path=self.path, miscount=self.miscount)
        return [*self.parts, count] if self.miscount else list(self.parts)

    @property
    def causes(self) -> list[str]:
        """Each error and failure in words, for people."""
        flaws = [str(flaw) for flaw in self.flaws if flaw.fails]
        if (more := len(flaws) - _NAMED_FLAWS) > 0:
            flaws[_NAMED_FLAWS:] = [f"{more} more flaws"]
        return [
            *(f"{name}: {text}" for name, text in self.errors.items()),
            *filter(None, [self.miscount]),
            *self.out_of_tolerance,
            *(f"gap in {name}" for name in self.broken),
            *flaws,
        ]

    def __repr__(self) -> str:
        causes = ", ".join([*self.errors, *self.failed])
        return f"Report({self.status}: {causes})" if causes else "Report(pass)"
