"""What a rotor tells of its stability: its modes at one speed, and the onset of whirl."""

import math
from dataclasses import dataclass

from leastwise._types import FloatArray
from leastwise.bearing._record import Record
from leastwise.bearing._units import RPM


@dataclass(frozen=True, eq=False, repr=False)
class Modes(Record):
    """The damped modes at one speed, least damped first, from a rotor's `modes`.

    Attributes
    ----------
    frequency : ndarray of shape (n,)
        In rad/s. A motion that dies without swinging is left out.
    log_decrement : ndarray of shape (n,)
        Negative for a mode that grows.
    speed : float
        In rad/s.
    """

    frequency: FloatArray
    log_decrement: FloatArray
    speed: float
    _shown = ("speed", "frequency", "log_decrement")


@dataclass(frozen=True, repr=False)
class Threshold(Record):
    """The onset of whirl, from a rotor's `threshold`.

    Attributes
    ----------
    speed : float
        In rad/s. For a rotor that is stable up to `searched_to` it is infinite, and the ratios
        are NaN.
    eccentricity_ratio : float
        Of the operating point at that speed.
    whirl_ratio : float
        The whirl's frequency over the speed.
    stability_parameter : float
        ``Op = load / (mass_per_bearing * radial_clearance * speed**2)``.
    method : str
        The method that was used.
    searched_to : float
        The speed up to which the search looked, in rad/s. Without a threshold, that is where the
        film passes 150 degC, or else far beyond any machine.
    unbalance : float
        With which the threshold holds, in kg m.
    """

    speed: float
    eccentricity_ratio: float
    whirl_ratio: float
    stability_parameter: float
    method: str
    searched_to: float
    unbalance: float
    _shown = ("rpm", "eccentricity_ratio", "whirl_ratio", "method")

    @property
    def rpm(self) -> float:
        """The speed in revolutions a minute."""
        return self.speed * RPM

    def __repr__(self) -> str:
        if math.isinf(self.speed):
            return (
                f"Threshold(stable up to {self.searched_to * RPM:.5g} rpm, method={self.method!r})"
            )
        return super().__repr__()
