"""The viscosity of mineral oils."""

import math

from leastwise._scalars import real
from leastwise.bearing._bearing import DENSITY

# An ISO grade is the viscosity at 40 degC, in mm^2/s. These are the viscosities at 100 degC that
# give it a viscosity index of 100 (ASTM D2270), as a turbine or hydraulic oil has.
_AT_100_CELSIUS: dict[float, float] = {
    10: 2.66,
    15: 3.41,
    22: 4.29,
    32: 5.36,
    46: 6.76,
    68: 8.73,
    100: 11.38,
    150: 15.02,
    220: 19.44,
    320: 24.95,
    460: 31.78,
    680: 41.14,
    1000: 52.77,
    1500: 68.33,
}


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
    at_40, celsius = real("grade", grade), real("celsius", celsius)
    if at_40 not in _AT_100_CELSIUS:
        raise ValueError(f"grade must be one of {list(_AT_100_CELSIUS)}, not {at_40:g}")
    if not -20 <= celsius <= 150:
        raise ValueError(f"the oil's temperature must be -20 to 150 celsius, not {celsius:g}")
    if not 0 < (density := real("density", density)) < math.inf:
        raise ValueError(f"density must be positive and finite, not {density}")
    # Walther's relation: log log (viscosity + 0.7) is linear in the logarithm of the temperature.
    warm, hot = (math.log(math.log(known + 0.7)) for known in (at_40, _AT_100_CELSIUS[at_40]))
    share = math.log((celsius + 273.15) / 313.15) / math.log(373.15 / 313.15)
    return (math.exp(math.exp(warm + share * (hot - warm))) - 0.7) * 1e-6 * density
