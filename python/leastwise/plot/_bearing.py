"""Pictures for leastwise.bearing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from leastwise.plot._canvas import BLUE, GREEN, GREY, ORANGE, RED, axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from leastwise.bearing import Film, Orbit, StabilityCurve, ToleranceStudy

__all__ = ["orbit", "pressure_map", "stability_curve", "tolerance_study"]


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
    """Draw the path of the journal's centre, and as much of the clearance circle as is near it.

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
    from matplotlib.patches import Circle

    ax = axes_or_new(ax)
    x, y = result.position.T * 1e6
    clearance = result.radial_clearance * 1e6
    last = result.time >= result.time[-1] - 3 * 2 * np.pi / result.speed
    ax.plot(x, y, color=BLUE, linewidth=0.6)
    ax.plot(x[last], y[last], color=RED, linewidth=1.6, label="Last three revolutions")
    ax.plot(x[0], y[0], "o", color=GREEN, label="Start")
    ax.plot(x[-1], y[-1], "o", color=RED, markersize=4)
    circle = Circle((0, 0), clearance, fill=False, color=GREY, linestyle="--")
    # A patch widens the view to hold it, and a plain artist does not.
    is_large = max(np.ptp(x), np.ptp(y)) > 0.2 * clearance
    (ax.add_patch if is_large else ax.add_artist)(circle)
    ax.set_aspect("equal", adjustable="datalim")
    title = f"{result.speed * 30 / np.pi:.0f} rpm: {result.outcome}"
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
    ax.plot(ratio, parameter, ".-", color=BLUE, label="Threshold (stable above)")
    ax.fill_between(ratio, parameter, color=ORANGE, alpha=0.25, linewidth=0, label="Whirl")
    ax.set(xlim=(0, 1), ylim=(0, 1.3 * parameter.max() or 1))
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
    ax.step(steps, 100 * np.arange(len(steps)) / len(study.rpm), where="post", color=BLUE)
    ax.set(xlabel="Speed (rpm)", ylabel="Bearings that whirl (%)", ylim=(0, 102))
    ax.grid(alpha=0.3)
    return ax
