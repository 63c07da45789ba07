"""Point clouds in the binary formats of scanners, each read by its field's own library."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from leastwise._core import as_float_array
from leastwise._types import FloatArray


def is_cloud(path: Path) -> bool:
    """Tell whether the file's suffix is that of a format read here."""
    return path.suffix.lower() in _READERS


def read_cloud(path: Path) -> FloatArray:
    """Read the points as rows. Missing returns stay in, as the file has them."""
    kind = path.suffix[1:].upper()
    try:
        points = _READERS[path.suffix.lower()](path)
    except ImportError:
        raise ValueError(f"{kind} files need the [clouds] extra of leastwise: install it") from None
    except (OSError, MemoryError):
        raise
    except Exception as error:  # Each library has its own ways to fail on a damaged file.
        raise ValueError(f"{path} is not a readable {kind} file: {error}") from None
    if points.ndim not in (2, 3) or not points.size:
        raise ValueError(f"{path} holds no points, but an array of shape {points.shape}")
    return as_float_array(str(path), points).reshape(-1, points.shape[-1])


def _npy(path: Path) -> Any:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.dtype.names:
        axes = ["x", "y", "z"] if "z" in array.dtype.names else ["x", "y"]
        return np.stack([array[axis] for axis in axes], axis=-1)
    return array


def _ply(path: Path) -> Any:
    from trimesh.exchange.ply import load_ply

    with path.open("rb") as file:
        content = load_ply(file, fix_texture=False, skip_materials=True)
    points = content.get("vertices", np.empty((0, 3)))
    return _whole(points, content["metadata"]["_ply_raw"]["vertex"]["length"])


def _pcd(path: Path) -> Any:
    from pypcd4 import PointCloud

    cloud = PointCloud.from_path(path)
    return _whole(cloud.numpy(("x", "y", "z")), cloud.metadata.points)


def _las(path: Path) -> Any:
    import laspy

    with laspy.open(path) as file:
        announced = file.header.point_count
        return _whole(file.read().xyz, announced)


def _whole(points: Any, announced: int) -> Any:
    if len(points) != announced:
        raise ValueError(f"it announces {announced} points, but holds {len(points)}")
    return points


_READERS: dict[str, Callable[[Path], Any]] = {
    ".npy": _npy,
    ".ply": _ply,
    ".pcd": _pcd,
    ".las": _las,
    ".laz": _las,
}
