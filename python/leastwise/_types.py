"""Type names that every wing shares."""

from os import PathLike
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.float64]
BoolArray: TypeAlias = NDArray[np.bool_]
FilePath: TypeAlias = str | PathLike[str]
