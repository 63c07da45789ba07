"""A camera's lens and tilt, and the file that keeps them."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import FitError, as_float_array
from leastwise._core.camera import Calibration, Lens, find_grid
from leastwise._scalars import number, real
from leastwise._types import BoolArray, FilePath, FloatArray
from leastwise.io.documents import Section, read_document, write_document

_Positive = Annotated[float, msgspec.Meta(gt=0, le=1e300)]
_Side = Annotated[int, msgspec.Meta(gt=0, le=2**29)]
_Row = tuple[float, float, float]


class CameraDocument(Section, frozen=True):
    """A camera file, version 1."""

    unit: str
    pixel_size: _Positive
    rms_px: Annotated[float, msgspec.Meta(ge=0)]
    size_px: tuple[_Side, _Side]
    center_px: tuple[float, float]
    aspect: float
    radial: Annotated[tuple[float, ...], msgspec.Meta(max_length=3)]
    homography: tuple[_Row, _Row, _Row]
    area_px: tuple[tuple[float, float], ...]
    decentering: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True, eq=False)
class GridMarks:
    """The corners or dots that a camera was fitted to.

    Attributes
    ----------
    points : ndarray of shape (n, 2)
        In pixels.
    residuals : ndarray of shape (n, 2)
        Each point less where the camera puts it, in pixels.
    inliers : ndarray of bool, shape (n,)
        False for the strays that were left out, such as dots with dust on them.
    """

    points: FloatArray
    residuals: FloatArray
    inliers: BoolArray


class Camera:
    """The map between a camera's pixels and the plane of the part: its lens, tilt and scale.

    Make one with `from_grid` or `load`. The plane's axes lie as the image's do at its centre, so
    x runs to the right and y downward, however the grid was turned.

    Examples
    --------
    >>> import numpy as np
    >>> from leastwise.inspection import Camera
    >>> y, x = np.mgrid[:300, :400]
    >>> board = np.tanh(8 * np.sin(np.pi * x / 25)) * np.tanh(8 * np.sin(np.pi * y / 25))
    >>> camera = Camera.from_grid(board, pitch=5.0, unit="mm")
    >>> start, end = camera.to_plane([[100, 100], [130, 140]])
    >>> print(f"{np.linalg.norm(end - start):.3f} {camera.unit}")
    10.000 mm
    """

    def __init__(self, document: CameraDocument, marks: GridMarks | None = None) -> None:
        self._document = document
        self._marks = marks
        self._lens = Lens(
            document.size_px,
            document.center_px,
            document.aspect,
            (*document.radial, 0.0, 0.0, 0.0)[:3],
            document.homography,
            document.area_px,
            document.decentering,
        )

    @classmethod
    def from_grid(
        cls,
        image: ArrayLike,
        pitch: float,
        unit: str = "mm",
        *,
        height: float = 0.0,
        distance: float | None = None,
    ) -> Self:
        """Calibrate from one image of a chessboard or a square grid of dots, whole or not.

        Parameters
        ----------
        image : array_like of shape (rows, columns)
            Of the grid, lying flat where the parts will lie.
        pitch : float
            The side of a square, or the distance between neighbouring dots, in `unit`.
        unit : str, default "mm"
        height : float, default 0
            How far the face to be measured lies above the grid, in `unit`. Negative if below.
        distance : float, optional
            From the lens to the grid's plane, at right angles to that, in `unit`; ``inf`` for a
            telecentric lens. Only `height` uses it. By default it is read from the perspective,
            which takes square pixels and a tilt of 10 degrees or more.

        Returns
        -------
        Camera

        Raises
        ------
        FitError
            If there is no grid, it is smaller than 4 x 4 marks or not flat, or `height` needs a
            `distance`.
        """
        pitch, height = number("pitch", pitch, positive=True), real("height", height)
        if not isinstance(unit, str):
            raise TypeError(f'unit must be a name such as "mm", not {unit!r}')
        if not np.isfinite(height):
            raise ValueError(f"height must be finite, not {height}")
        if distance is not None and not (distance := real("distance", distance)) > 0:
            raise ValueError(f"distance must be positive, not {distance}")

        points, sites = find_grid(image)
        fit = Calibration(points, sites, np.shape(image)[1::-1])
        if distance is None and fit.nearness is not None:
            distance = pitch / fit.nearness
        pixel_size = pitch / fit.pitch_px * _shrinkage(height, distance, unit)
        terms = {"unit": unit, "pixel_size": pixel_size, "rms_px": fit.rms_px, **fit.terms()}
        marks = GridMarks(points, fit.residuals, fit.inliers)
        return cls(msgspec.convert(terms, CameraDocument), marks)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a camera that `save` wrote."""
        document = read_document(path, CameraDocument)
        try:
            return cls(document)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def save(self, path: FilePath) -> None:
        """Write the camera as a TOML file."""
        write_document(path, self._document, version=1)

    @property
    def unit(self) -> str:
        """The unit of lengths on the plane."""
        return self._document.unit

    @property
    def pixel_size(self) -> float:
        """The length, in `unit`, of a pixel at the image's centre."""
        return self._document.pixel_size

    @property
    def rms_px(self) -> float:
        """The root-mean-square distance of the grid's points from where the camera puts them."""
        return self._document.rms_px

    @property
    def size_px(self) -> tuple[int, int]:
        """The width and height of the frames that the camera is for."""
        return self._document.size_px

    @property
    def area_px(self) -> FloatArray:
        """The corners, of shape (n, 2), of the calibrated area: the grid and a margin."""
        return np.array(self._document.area_px)

    @property
    def marks(self) -> GridMarks | None:
        """What `from_grid` fitted. A file does not keep it, so it is None after `load`."""
        return self._marks

    def to_plane(self, points: ArrayLike) -> FloatArray:
        """Map pixels, of shape (..., 2), to the plane in `unit`; NaN beyond its horizon."""
        return self._lens.rectify(points) * self.pixel_size

    def to_image(self, points: ArrayLike) -> FloatArray:
        """Map points of the plane, of shape (..., 2), to pixels; NaN where none shows them."""
        return self._lens.project(as_float_array("points", points) / self.pixel_size)

    def covers(self, points: ArrayLike) -> BoolArray:
        """Tell which pixels, of shape (..., 2), lie in the calibrated area."""
        return self._lens.covers(points)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._document == other._document

    def __hash__(self) -> int:
        return hash(self._document)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._document, self._marks)

    def __repr__(self) -> str:
        width, height = self.size_px
        scale = f"{self.pixel_size:.6g} {self.unit}/px"
        return f"<Camera {width} x {height} px, {scale}, rms {self.rms_px:.2g} px>"


def _shrinkage(height: float, distance: float | None, unit: str) -> float:
    """Return the size of a face at `height` over that of its shadow on the grid, from the lens."""
    if height == 0:
        return 1.0
    if distance is None:
        raise FitError(
            "height needs the distance from the lens to the grid, and this view does not tell it "
            "(it is too square-on, or the pixels are not square): give distance, which is inf for "
            "a telecentric lens, or lay the grid at the height of the face"
        )
    if height >= distance:
        raise ValueError(f"height is {height:g}, but the lens is only {distance:.4g} {unit} away")
    return 1 - height / distance
