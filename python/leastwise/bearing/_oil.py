"""Mineral oils: their viscosity, and how they are supplied."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from leastwise._core import bearing as core
from leastwise._scalars import real
from leastwise.bearing._record import Record
from leastwise.bearing._units import si_number

DENSITY = 870.0
"""Of a mineral oil, in kg/m^3."""


@dataclass(frozen=True, repr=False)
class Oil(Record):
    """An oil at its supply temperature. Given as a bearing's viscosity, it warms in the film.

    Parameters
    ----------
    grade : int
        The ISO viscosity grade, from 10 to 1500.
    supply_celsius : float
        From -20 to 150.
    specific_heat : float, default 1950
        In J/(kg K).
    carry_over : float, default 0.8
        The share of the warm oil from each land that enters the next.
    viscosity_decay : float, optional
        Per kelvin. With it the viscosity falls exponentially from the grade's at 40 degC, and
        without it as in `oil_viscosity`.

    Examples
    --------
    >>> Oil(32, supply_celsius=45)
    Oil(grade=32, supply_celsius=45)
    """

    grade: int
    supply_celsius: float
    _: KW_ONLY
    specific_heat: float = 1950.0
    carry_over: float = 0.8
    viscosity_decay: float | None = None
    _shown = ("grade", "supply_celsius")

    if TYPE_CHECKING:

        @property
        def _core(self) -> core.Oil: ...

    def __post_init__(self) -> None:
        self._convert(
            supply_celsius="temperature", specific_heat="specific heat", carry_over="number"
        )
        decay = self.viscosity_decay
        vars(self)["_core"] = core.Oil(
            real("grade", self.grade),
            self.supply_celsius,
            self.specific_heat,
            self.carry_over,
            None if decay is None else real("viscosity_decay", decay),
        )


def oil_viscosity(grade: int, celsius: float, *, density: float = DENSITY) -> float:
    """Return the dynamic viscosity of a mineral oil of viscosity index 100, by ASTM D341.

    Parameters
    ----------
    grade : int
        The ISO viscosity grade, from 10 to 1500.
    celsius : float
        The oil's temperature, from -20 to 150.
    density : float, default 870
        In kg/m^3.

    Returns
    -------
    float
        In Pa s.

    Examples
    --------
    >>> round(oil_viscosity(grade=32, celsius=55), 4)
    0.0156
    """
    oil = Oil(grade, si_number("celsius", celsius, "temperature"))
    return oil._core.viscosity(si_number("density", density, "density"))
