"""Lines, circles and ellipses, from calipers laid side by side along an edge."""

from typing import Literal, TypeAlias

from numpy.typing import ArrayLike

from leastwise._core.inspection import Calipers, Track
from leastwise.geometry import CircleFit, EllipseFit, LineFit, Loss

Polarity: TypeAlias = Literal["any", "dark_to_light", "light_to_dark"]
Select: TypeAlias = Literal["strongest", "first", "last"]


def find_line(
    image: ArrayLike,
    start: ArrayLike,
    end: ArrayLike,
    *,
    search: float = 10.0,
    calipers: int | None = None,
    width: int = 5,
    smoothing: float = 1.0,
    select: Select = "strongest",
    min_contrast: float | None = None,
    polarity: Polarity = "any",
    loss: Loss = "tukey",
    scale: float | None = None,
    min_scale: float | None = None,
) -> LineFit:
    """Measure a straight edge that runs roughly from `start` to `end`.

    Parameters
    ----------
    image : array_like of shape (rows, columns)
        Or with colour channels last. Of a grey image, only the pixels under the calipers are read.
    start, end : array_like of shape (2,)
        (x, y) in px. The calipers look along the normal: the direction from `start` to `end`,
        turned from +x towards +y.
    search : float
        How far they reach to each side, in px.
    calipers : int, optional
        How many there are. By default they lie side by side, with no gaps.
    width : int
        The lines of pixels that each one averages.
    smoothing : float
        The standard deviation, in px, of the Gaussian that smooths across the edge.
    select : {"strongest", "first", "last"}
        Which edge is taken where there are several. The strongest is that of the feature as a
        whole: one caliper leaves it only for an edge that is far stronger.
    min_contrast : float, optional
        The least step in grey level that is an edge. By default an edge must stand clear of the
        noise, and be a fifth as steep as the typical edge of this feature, or more beside texture.
    polarity : {"any", "dark_to_light", "light_to_dark"}
        Which edges count.
    loss, scale, min_scale
        By default the fit is least squares, after burrs and chips that leave the edge's own form
        by 0.9 to 1.8 px or more have been moved back onto it. `min_scale` widens that to 4.685
        times its value. With another `loss`, or a `scale`, they are as for
        `leastwise.geometry.fit_line`.

    Returns
    -------
    LineFit
        With ``coverage``, the share of calipers that found an edge, and ``gaps``, the runs of
        those that did not.

    Raises
    ------
    FitError
        If fewer than 15% of the calipers find an edge, or their edges do not line up.

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.inspection import find_line
    >>> image = np.zeros((60, 100), np.uint8)
    >>> image[30:] = 200
    >>> fit = find_line(image, (10, 27), (90, 33))
    >>> float(fit.point[1].round(3)), fit.coverage
    (29.5, 1.0)
    """
    settings = Calipers(
        search, calipers, width, smoothing, select, min_contrast, polarity, loss, scale, min_scale
    )
    return settings.find(image, Track.line(start, end))


def find_circle(
    image: ArrayLike,
    center: ArrayLike,
    radius: float,
    *,
    arc: ArrayLike | None = None,
    search: float = 10.0,
    calipers: int | None = None,
    width: int = 5,
    smoothing: float = 1.0,
    select: Select = "strongest",
    min_contrast: float | None = None,
    polarity: Polarity = "any",
    loss: Loss = "tukey",
    scale: float | None = None,
    min_scale: float | None = None,
) -> CircleFit:
    """Measure a round edge, or an arc of one, near the given circle.

    Parameters
    ----------
    image : array_like of shape (rows, columns)
    center : array_like of shape (2,)
        (x, y) in px.
    radius : float
        In px.
    arc : (float, float), optional
        The angles, in radians from +x towards +y, at which the arc starts and ends.
    search, calipers, width, smoothing, select, min_contrast, polarity, loss, scale, min_scale
        As for `find_line`. The calipers look outward.

    Returns
    -------
    CircleFit
        With ``coverage`` and ``gaps``.

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.inspection import find_circle
    >>> y, x = np.mgrid[:100, :100]
    >>> image = np.tanh(np.hypot(x - 50.3, y - 48.6) - 30)
    >>> find_circle(image, (50, 50), 28).center.round(2)
    array([50.3, 48.6])
    """
    settings = Calipers(
        search, calipers, width, smoothing, select, min_contrast, polarity, loss, scale, min_scale
    )
    return settings.find(image, Track.circle(center, radius, arc))


def find_ellipse(
    image: ArrayLike,
    center: ArrayLike,
    semi_axes: ArrayLike,
    angle: float,
    *,
    search: float = 10.0,
    calipers: int | None = None,
    width: int = 5,
    smoothing: float = 1.0,
    select: Select = "strongest",
    min_contrast: float | None = None,
    polarity: Polarity = "any",
    loss: Loss = "tukey",
    scale: float | None = None,
    min_scale: float | None = None,
) -> EllipseFit:
    """Measure an elliptical edge near the given ellipse.

    Parameters
    ----------
    image : array_like of shape (rows, columns)
    center, semi_axes : array_like of shape (2,)
        In px.
    angle : float
        Of the first semi-axis, in radians from +x towards +y.
    search, calipers, width, smoothing, select, min_contrast, polarity, loss, scale, min_scale
        As for `find_line`. The calipers look outward.

    Returns
    -------
    EllipseFit
        With ``coverage`` and ``gaps``.

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.inspection import find_ellipse
    >>> y, x = np.mgrid[:100, :120]
    >>> image = np.tanh(30 * np.hypot((x - 60) / 45, (y - 50) / 30) - 30)
    >>> find_ellipse(image, (58, 50), (43, 32), 0).semi_axes.round(1)
    array([45., 30.])
    """
    settings = Calipers(
        search, calipers, width, smoothing, select, min_contrast, polarity, loss, scale, min_scale
    )
    return settings.find(image, Track.ellipse(center, semi_axes, angle))
