"""What a bore may have: grooves, pressure dams and form errors."""

from dataclasses import dataclass

from leastwise._scalars import whole
from leastwise.bearing._record import Record


@dataclass(frozen=True, repr=False)
class Groove(Record):
    """An axial oil groove at ambient pressure, as long as the bearing.

    Parameters
    ----------
    angle : float
        Of its middle, in radians from +x.
    arc : float
        Its width in radians.

    Examples
    --------
    >>> from math import pi, radians
    >>> Groove(pi, radians(20))
    Groove(angle=3.1416, arc=0.34907)
    """

    angle: float
    arc: float
    _shown = ("angle", "arc")

    def __post_init__(self) -> None:
        self._convert(angle="angle", arc="angle")


@dataclass(frozen=True, repr=False)
class Lobes(Record):
    """A form error that adds ``amplitude * cos(order * angle + phase)`` to a radius.

    Parameters
    ----------
    order : int
        The number of lobes, from 2 (oval) to 64.
    amplitude : float
        In metres: half the roundness.
    phase : float, default 0
        In radians.

    Examples
    --------
    An oval, 20 um wider than the circle at its sides and as much tighter at top and bottom. It is
    no lemon bore, whose halves are arcs of circles: for that, give the bearing a `preload`.

    >>> Lobes(2, 20e-6)
    Lobes(order=2, amplitude=2e-05, phase=0)
    """

    order: int
    amplitude: float
    phase: float = 0.0
    _shown = ("order", "amplitude", "phase")

    def __post_init__(self) -> None:
        vars(self)["order"] = whole("order", self.order)
        self._convert(amplitude="length", phase="angle")


@dataclass(frozen=True, repr=False)
class Dam(Record):
    """A pressure dam: a pocket in the middle of a land, from its leading edge to a step.

    Parameters
    ----------
    angle : float
        Of the step, in radians from +x.
    width : float
        Along the bearing, in m. It is at most the bearing's length.
    depth : float
        In m.

    Examples
    --------
    >>> from math import radians
    >>> Dam(angle=radians(125), width=0.056, depth=150e-6)
    Dam(angle=2.1817, width=0.056, depth=0.00015)
    """

    angle: float
    width: float
    depth: float
    _shown = ("angle", "width", "depth")

    def __post_init__(self) -> None:
        self._convert(angle="angle", width="length", depth="length")
