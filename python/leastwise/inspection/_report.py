"""What a recipe says of one image."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import cos, sin
from typing import Literal

from leastwise.geometry import Fit


@dataclass(frozen=True)
class Pose:
    """The motion from the reference image to this one: a turn about (0, 0), then a shift.

    Attributes
    ----------
    x, y : float
        The shift, in px.
    angle : float
        The turn, in radians from +x towards +y.
    score : float
        How much of the reference's edges was found, from 0 to 1.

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

    def apply(self, point: tuple[float, float]) -> tuple[float, float]:
        """Return where a point (x, y) of the reference image now lies, in px."""
        cosine, sine = cos(self.angle), sin(self.angle)
        x, y = point
        return self.x + cosine * x - sine * y, self.y + sine * x + cosine * y


@dataclass(frozen=True, eq=False)
class Report:
    """The measurements of one part, and the verdict on it. See `Recipe` for an example.

    Attributes
    ----------
    values : mapping of str to float
        By check, in the recipe's unit, and in degrees for an angle. NaN if unmeasured.
    out_of_tolerance : tuple of str
        The checks that are outside their limits.
    broken : tuple of str
        The features that have too long a gap.
    suspects : tuple of str
        The features on which those failures were measured.
    features : mapping of str to Fit
        The features that were found, in px.
    errors : mapping of str to str
        Why something was not measured, by feature or check, or under "image" or "locate".
    pose : Pose or None
        Where the part was located, if the recipe has ``[locate]``.
    path : str or None
        The image file, if there was one.
    """

    values: Mapping[str, float]
    out_of_tolerance: tuple[str, ...]
    broken: tuple[str, ...]
    suspects: tuple[str, ...]
    features: Mapping[str, Fit]
    errors: Mapping[str, str]
    pose: Pose | None = None
    path: str | None = None

    @property
    def failed(self) -> tuple[str, ...]:
        """The names of the checks and then of the features that fail the part."""
        return self.out_of_tolerance + self.broken

    @property
    def status(self) -> Literal["pass", "fail", "error"]:
        """The verdict. An error outranks a failure."""
        return "error" if self.errors else "fail" if self.failed else "pass"

    @property
    def passed(self) -> bool:
        """Whether everything was measured, and is within tolerance."""
        return self.status == "pass"

    @property
    def causes(self) -> list[str]:
        """Each error and failure in words, for people."""
        errors = [f"{name}: {text}" for name, text in self.errors.items()]
        return [*errors, *self.out_of_tolerance, *(f"gap in {name}" for name in self.broken)]

    def __repr__(self) -> str:
        causes = ", ".join([*self.errors, *self.failed])
        return f"Report({self.status}: {causes})" if causes else "Report(pass)"
