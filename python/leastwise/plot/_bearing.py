"""Pictures for leastwise.bearing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from leastwise.bearing._units import RPM
from leastwise.plot._canvas import BLUE, GREEN, GREY, ORANGE, RED, axes_or_new, literal
from leastwise.plot._fonts import with_fonts

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from leastwise.bearing import Film, Modes, OperatingPoint, Orbit, StabilityCurve, ToleranceStudy

__all__ = [
    "coefficients",
    "damping",
    "orbit",
    "pressure_map",
    "probe_trace",
    "stability_curve",
    "tolerance_study",
]


def pressure_map(film: Film, ax: Axes | None = None) -> Axes:
    """Draw the pressure over the unrolled bearing.

    Parameters
    ----------
    film : leastwise.bearing.Film
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from leastwise.bearing import JournalBearing
    >>> ax = pressure_map(JournalBearing(0.03, 0.06, 50e-6, 0.015).film((20e-6, -20e-6), 300.0))
    """
    from matplotlib.ticker import MaxNLocator

    ax = axes_or_new(ax)
    degrees = np.degrees(film.theta)
    degrees = np.concatenate([degrees[-1:] - 360, degrees, degrees[:1] + 360])
    megapascals = np.pad(film.pressure, ((1, 1), (0, 0)), mode="wrap").T / 1e6
    levels = np.array(MaxNLocator(12).tick_values(0, megapascals.max() or 1))
    # Where there is no pressure the map stays blank.
    levels[0] = 1e-6 * levels[1]
    bands = ax.contourf(degrees, film.z * 1e3, megapascals, levels=levels, cmap="YlOrRd")
    ax.figure.colorbar(bands, ax=ax, label="Pressure (MPa)", format=lambda p, _: f"{round(p, 6):g}")
    thinnest = np.degrees(film.theta[np.argmin(film.thickness)])
    label = f"Thinnest film: {film.thickness.min() * 1e6:.3g} µm"
    ax.axvline(thinnest, color=BLUE, linestyle="--", label=label)
    ax.set(xlim=(0, 360), xticks=range(0, 361, 45))
    ax.set(xlabel="Angle from +x (degrees)", ylabel="Distance from the mid-plane (mm)")
    ax.legend(loc="upper left")
    return ax


def orbit(result: Orbit, ax: Axes | None = None) -> Axes:
    """Draw the path of the journal's centre, and as much of the clearance as is near it.

    Parameters
    ----------
    result : leastwise.bearing.Orbit
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from leastwise.bearing import JournalBearing, RigidRotor
    >>> rotor = RigidRotor(JournalBearing(0.03, 0.06, 50e-6, 0.015), mass_per_bearing=40.0)
    >>> ax = orbit(rotor.orbit(800.0, revolutions=20, start=(0, 0)))
    """
    from matplotlib.patches import Polygon

    ax = axes_or_new(ax)
    x, y = result.position.T * 1e6
    clearance = result.radial_clearance * 1e6
    last = result.time >= result.time[-1] - 3 * 2 * np.pi / result.speed
    ax.plot(x, y, color=BLUE, linewidth=0.6)
    ax.plot(x[last], y[last], color=RED, linewidth=1.6, label="Last three revolutions")
    ax.plot(x[0], y[0], "o", color=GREEN, label="Start")
    ax.plot(x[-1], y[-1], "o", color=RED, markersize=4)
    outline = Polygon(
        result.rotor.bearing.clearance_outline() * 1e6, fill=False, color=GREY, linestyle="--"
    )
    # A patch widens the view to hold it, and a plain artist does not.
    is_large = max(np.ptp(x), np.ptp(y)) > 0.2 * clearance
    (ax.add_patch if is_large else ax.add_artist)(outline)
    ax.set_aspect("equal", adjustable="datalim")
    title = f"{result.speed * RPM:.0f} rpm: {result.outcome}"
    ax.set(xlabel="x (µm)", ylabel="y (µm)", title=title)
    ax.legend(loc="upper left", fontsize="small")
    return ax


def stability_curve(curve: StabilityCurve, ax: Axes | None = None) -> Axes:
    """Draw the critical stability parameter against the eccentricity ratio.

    Parameters
    ----------
    curve : leastwise.bearing.StabilityCurve
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from leastwise import bearing
    >>> rotor = bearing.RigidRotor(bearing.JournalBearing(0.03, 0.06, 50e-6, 0.015), 40.0)
    >>> ax = stability_curve(bearing.stability_curve(rotor, [0.2, 0.4, 0.6, 0.7]))
    """
    ax = axes_or_new(ax)
    order = np.argsort(curve.eccentricity_ratio)
    ratio, parameter = curve.eccentricity_ratio[order], curve.stability_parameter[order]
    is_thin = curve.is_thinner_than_water[order]
    ax.plot(
        ratio,
        np.where(is_thin, np.nan, parameter),
        ".-",
        color=BLUE,
        label="Threshold (stable above)",
    )
    if is_thin.any():
        ax.plot(
            ratio[is_thin],
            parameter[is_thin],
            "x",
            color=GREY,
            label="Needs oil thinner than water",
        )
    ax.fill_between(ratio, parameter, color=ORANGE, alpha=0.25, linewidth=0, label="Whirl")
    ax.set(xlim=(0, max(1, 1.02 * ratio[-1])), ylim=(0, 1.3 * np.nanmax(parameter) or 1))
    ax.set(xlabel="Eccentricity ratio", ylabel=r"Stability parameter  $W / (m c \omega^2)$")
    ax.legend(loc="upper right")
    return ax


def tolerance_study(study: ToleranceStudy, ax: Axes | None = None) -> Axes:
    """Draw the share of a study's bearings that whirl, against the speed.

    Parameters
    ----------
    study : leastwise.bearing.ToleranceStudy
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from leastwise import bearing
    >>> rotor = bearing.RigidRotor(bearing.JournalBearing(0.03, 0.06, 50e-6, 0.015), 40.0)
    >>> ax = tolerance_study(bearing.tolerance_study(rotor, viscosity=(0.01, 0.02), samples=10))
    """
    ax = axes_or_new(ax)
    rpm = np.sort(study.rpm[np.isfinite(study.rpm)])
    steps = np.concatenate([rpm[:1], rpm])
    ax.step(
        steps,
        100 * np.arange(len(steps)) / (len(study.rpm) - len(study.failures)),
        where="post",
        color=BLUE,
    )
    ax.set(xlabel="Speed (rpm)", ylabel="Bearings that whirl (%)", ylim=(0, 102))
    ax.grid(alpha=0.3)
    return ax


def damping(modes: Sequence[Modes], ax: Axes | None = None, *, label: str | None = None) -> Axes:
    """Draw the logarithmic decrement of the least damped mode against the speed.

    Parameters
    ----------
    modes : sequence of leastwise.bearing.Modes
        Of one rotor, at rising speeds.
    ax : matplotlib.axes.Axes, optional
        Give the same one again to compare rotors.
    label : str, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from leastwise import bearing
    >>> rotor = bearing.FlexibleRotor(bearing.JournalBearing(0.03, 0.06, 50e-6, 0.015), 40.0, 300.0)
    >>> ax = damping([rotor.modes(speed) for speed in range(100, 800, 50)])
    """
    ax = axes_or_new(ax)
    if not ax.lines:
        ax.axhspan(-1e3, 0, color=ORANGE, alpha=0.15, linewidth=0)
    rpm = [one.speed * RPM for one in modes]
    least = [one.log_decrement[0] if one.log_decrement.size else np.nan for one in modes]
    # A leading space keeps a name that starts with an underscore in the legend.
    ax.plot(rpm, least, label=None if label is None else f" {literal(label)}")
    drawn = np.concatenate([line.get_ydata() for line in ax.lines], dtype=float)
    low, high = np.clip(np.percentile([0, *drawn[np.isfinite(drawn)]], [0, 95]), -1, 3)
    margin = 0.1 * (high - low) or 1
    ax.set(
        xlabel="Speed (rpm)",
        ylabel="Logarithmic decrement (whirl below zero)",
        ylim=(low - margin, high + margin),
    )
    ax.grid(alpha=0.3)
    if label is not None:
        ax.legend(loc="best", fontsize="small")
    return with_fonts(ax)


def coefficients(speeds: ArrayLike, points: OperatingPoint, ax: Axes | None = None) -> Axes:
    """Draw a bearing's stiffness against the speed, and its damping times the speed.

    Parameters
    ----------
    speeds : array-like of shape (n,)
        In rad/s.
    points : leastwise.bearing.OperatingPoint
        At those speeds.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from leastwise.bearing import JournalBearing
    >>> speeds = [100.0, 200.0, 300.0]
    >>> points = JournalBearing(0.03, 0.06, 50e-6, 0.015).operating_point(400.0, speeds)
    >>> ax = coefficients(speeds, points)
    """
    ax, speeds = axes_or_new(ax), np.asarray(speeds, float)
    rpm = speeds * RPM
    for (row, column), color in zip(np.ndindex(2, 2), (BLUE, GREEN, ORANGE, RED), strict=True):
        axes = "xy"[row] + "xy"[column]
        ax.plot(
            rpm, points.stiffness[:, row, column] / 1e6, ".-", color=color, label=f"$K_{{{axes}}}$"
        )
        ax.plot(
            rpm,
            speeds * points.damping[:, row, column] / 1e6,
            "--",
            color=color,
            label=rf"$\omega C_{{{axes}}}$",
        )
    ax.set(xlabel="Speed (rpm)", ylabel="MN/m")
    ax.grid(alpha=0.3)
    ax.legend(ncols=4, fontsize="small")
    return ax


def probe_trace(
    time: ArrayLike, signal: ArrayLike, whirl: ArrayLike, ax: Axes | None = None
) -> Axes:
    """Draw a probe's signal, and over it the part that is not synchronous.

    Parameters
    ----------
    time, signal, whirl : array-like of shape (n,)
        The time is in s.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> time = np.linspace(0, 1, 2000)
    >>> whirl = 0.1 * np.exp(2 * time) * np.sin(150 * time)
    >>> ax = probe_trace(time, whirl + np.sin(314 * time), whirl)
    """
    ax = axes_or_new(ax)
    ax.plot(time, signal, color=GREY, alpha=0.5, linewidth=0.5, label="As measured")
    ax.plot(time, whirl, color=RED, linewidth=0.8, label="Without 1X to 4X")
    ax.set(xlabel="Time (s)", ylabel="Displacement")
    ax.legend(loc="upper left", fontsize="small")
    return ax
