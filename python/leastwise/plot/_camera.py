"""The picture of a camera's calibration."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from leastwise.inspection import Camera
from leastwise.plot._canvas import BLUE, GREEN, RED, axes_or_new


def camera_residuals(
    camera: Camera, image: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """Draw how far each mark of the grid lies from where the camera puts it, magnified.

    Arrows in every direction are noise. Arrows that swirl together show a grid that is not flat.

    Parameters
    ----------
    camera : Camera
        From `Camera.from_grid`.
    image : array_like of shape (rows, columns), optional
        The grid's image, drawn faintly behind.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise import inspection, plot
    >>> y, x = np.mgrid[:300, :400]
    >>> board = np.tanh(8 * np.sin(x / 8)) * np.tanh(8 * np.sin(y / 8))
    >>> ax = plot.camera_residuals(inspection.Camera.from_grid(board, pitch=5.0), board)
    """
    if (marks := camera.marks) is None:
        raise ValueError("a camera file does not keep the grid's marks: use Camera.from_grid")
    ax = axes_or_new(ax)
    if image is not None:
        ax.imshow(image, cmap="gray", alpha=0.25)
    width, height = camera.size_px
    points, strays = marks.points[marks.inliers], marks.points[~marks.inliers]
    spacing = np.sqrt(np.ptp(points, axis=0).prod() / len(points))
    gain = float(f"{0.5 * spacing / max(camera.rms_px, 1e-3):.1g}")
    x, y = points.T
    right, down = gain * marks.residuals[marks.inliers].T
    shaft = min(0.06 * spacing, 0.004 * width)
    ax.quiver(x, y, right, down, color=BLUE, angles="xy", units="xy", scale=1, width=shaft)
    ax.fill(*camera.area_px.T, fill=False, edgecolor=GREEN, clip_on=False, label="calibrated area")
    if len(strays):
        ax.plot(*strays.T, "x", color=RED, markersize=4, label=f"{len(strays)} left out")
    ax.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5), aspect="equal")
    ax.set(xlabel="x (px)", ylabel="y (px)")
    ax.set_title(f"{len(points):,} marks, rms {camera.rms_px:.2g} px, drawn {gain:,g} times longer")
    ax.legend(loc="lower right")
    return ax
