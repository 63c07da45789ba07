"""Coefficients for ROSS, the open rotordynamics package."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from leastwise._scalars import whole
from leastwise.bearing._bearing import DOWN, Bearing
from leastwise.bearing._units import si_array, si_number


def to_ross(
    bearing: Bearing,
    load: float,
    speeds: ArrayLike,
    *,
    node: int = 0,
    load_angle: float = DOWN,
    whirl_ratio: float = 1.0,
) -> Any:
    """Tabulate a bearing's eight coefficients as an element of a ROSS model.

    Parameters
    ----------
    bearing : JournalBearing or TiltingPadBearing
    load : float
        In N.
    speeds : array-like of shape (n,)
        In rad/s, in any order. ROSS interpolates between them.
    node : int, default 0
        The node of the shaft that the bearing supports.
    load_angle, whirl_ratio : float, optional
        As in `operating_point`.

    Returns
    -------
    ross.BearingElement

    Raises
    ------
    ImportError
        Without ROSS 3.1 or later, which the ``ross`` extra installs on Python 3.13.

    Examples
    --------
    >>> from leastwise.bearing import JournalBearing
    >>> bearing = JournalBearing(0.03, 0.06, 50e-6, 0.015)
    >>> element = to_ross(bearing, 400.0, np.linspace(100, 1500, 15))  # doctest: +SKIP
    """
    speeds = np.unique(si_array("speeds", speeds, "speed"))
    load = si_number("load", load, "force")
    point = bearing.operating_point(load, speeds, load_angle, whirl_ratio=whirl_ratio)
    needed = "to_ross needs ROSS 3.1 or later: install leastwise with its [ross] extra"
    try:
        import ross
    except ImportError as error:
        raise ImportError(needed) from error
    # Earlier releases take `speed` without complaint, and ignore it.
    if tuple(map(int, ross.__version__.split(".")[:2])) < (3, 1):
        raise ImportError(f"{needed}; this is ROSS {ross.__version__}")
    coefficients = {
        f"{kind}{'xy'[row]}{'xy'[column]}": matrices[:, row, column].copy()
        for kind, matrices in (("k", point.stiffness), ("c", point.damping))
        for row, column in np.ndindex(2, 2)
    }
    return ross.BearingElement(whole("node", node), speed=speeds, **coefficients)
