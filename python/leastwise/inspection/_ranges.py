"""The range of a normal sample, from which control charts take their constants."""

from functools import cache

import numpy as np


@cache
def range_constants(size: int) -> tuple[float, float]:
    """Return d2 and d3: the mean and deviation of the range of `size` values, in sigmas.

    They are rounded to three decimals, as in the tables from which published results are worked.
    """
    from scipy.integrate import simpson
    from scipy.special import ndtr

    least, width = np.linspace(-8, 8, 321)[:, None], np.linspace(0, 14, 281)
    density = np.exp(-(least**2) / 2) / np.sqrt(2 * np.pi)
    within = size * density * (ndtr(least + width) - ndtr(least)) ** (size - 1)
    wider = 1 - simpson(within, x=least[:, 0], axis=0)
    mean, square = simpson([wider, 2 * width * wider], x=width)
    return round(float(mean), 3), round(float(np.sqrt(square - mean**2)), 3)
