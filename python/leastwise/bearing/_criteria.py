"""Whether a whirl grows, from a simulated or measured trace."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from leastwise._core import as_float_array
from leastwise._core import bearing as core
from leastwise._scalars import whole
from leastwise._types import FloatArray
from leastwise.bearing._record import Record
from leastwise.bearing._spectrum import isolate_whirl


@dataclass(frozen=True, eq=False, repr=False)
class OrbitWidth(Record):
    """The band that an orbit's loops cover, from `orbit_width`.

    Attributes
    ----------
    angle : ndarray of shape (rays,)
        Of each ray, in radians from +x.
    radius : ndarray of shape (rays,)
        The mean radius at which the loops cross it.
    width : ndarray of shape (rays,)
        The largest such radius less the smallest. It is small for a decayed orbit and for a
        limit cycle alike.
    growth : float
        The logarithm of the ratio of each loop to the one before: positive if the whirl grows.
    center : ndarray of shape (2,)
        Where the rays start.
    """

    angle: FloatArray
    radius: FloatArray
    width: FloatArray
    growth: float
    center: FloatArray
    _shown = ("growth", "width")


def log_decrement(
    signal: ArrayLike, *, period: float | None = None, synchronous: float | None = None
) -> float:
    """Measure the logarithm of the ratio of each swing to the next.

    An offset, a drift, noise and harmonics do not bias it. Cycles that are lost in the noise, and
    any quiet stretch before a ring-down, are left out.

    Parameters
    ----------
    signal : array-like of shape (n,)
        Evenly sampled, in any unit.
    period : float, optional
        Roughly the samples in a cycle. By default the strongest oscillation is taken, unless a
        weaker one grows beneath it.
    synchronous : float, optional
        The samples in a revolution, to within a few percent. The vibration at the running speed
        and its next three harmonics are then taken out first.

    Returns
    -------
    float
        Positive if the oscillation decays.

    Raises
    ------
    leastwise.FitError
        If fewer than two cycles stand clear of the noise.

    Examples
    --------
    >>> import numpy as np
    >>> cycles = np.linspace(0, 10, 400)
    >>> round(log_decrement(5 + np.exp(-0.2 * cycles) * np.cos(2 * np.pi * cycles)), 6)
    0.2
    """
    signal = as_float_array("signal", signal)
    if signal.ndim != 1 or not signal.size:
        raise ValueError(f"signal must have shape (n,) with n > 0, not {signal.shape}")
    whirl, period = isolate_whirl("signal", signal[:, None], period, synchronous)
    return float(core.log_decrement(whirl[:, 0], period)["value"])


def orbit_width(
    xy: ArrayLike,
    *,
    center: ArrayLike | None = None,
    rays: int = 16,
    period: float | None = None,
    synchronous: float | None = None,
) -> OrbitWidth:
    """Measure the band that an orbit's loops cover, and whether it grows.

    A noisy trace is smoothed first, and loops that are lost in the noise are left out.

    Parameters
    ----------
    xy : array-like of shape (n, 2)
        Evenly sampled, in any unit. The whirl may run either way.
    center : array-like of shape (2,), optional
        A point inside every loop. By default the point that they circle.
    rays : int, default 16
        At most 3600.
    period, synchronous : float, optional
        As in `log_decrement`.

    Returns
    -------
    OrbitWidth

    Raises
    ------
    leastwise.FitError
        If fewer than two loops stand clear of the noise.

    Examples
    --------
    >>> import numpy as np
    >>> spiral = 3 + 4j + np.exp((0.05 + 2j * np.pi) * np.linspace(0, 10, 400))
    >>> round(orbit_width(np.column_stack([spiral.real, spiral.imag])).growth, 4)
    0.05
    """
    xy = as_float_array("xy", xy)
    if xy.shape[1:] != (2,) or not xy.size:
        raise ValueError(f"xy must have shape (n, 2) with n > 0, not {xy.shape}")
    whirl, period = isolate_whirl("xy", xy, period, synchronous)
    return OrbitWidth(**core.orbit_width(whirl, center, whole("rays", rays), period))
