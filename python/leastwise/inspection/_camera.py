"""A camera's lens and tilt, and the file that keeps them."""

from typing import Annotated, Any, Self

import msgspec
from numpy.typing import ArrayLike

from leastwise._core import as_float_array
from leastwise._core.camera import Lens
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
    radial: tuple[float, float]
    homography: tuple[_Row, _Row, _Row]
    area_px: tuple[tuple[float, float], ...]


class Camera:
    """The map between a camera's pixels and the plane of the part."""

    def __init__(self, document: CameraDocument) -> None:
        self._document = document
        self._lens = Lens(
            document.size_px,
            document.center_px,
            document.aspect,
            document.radial,
            document.homography,
            document.area_px,
        )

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
        return type(self), (self._document,)
