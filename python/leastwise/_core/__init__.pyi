import numpy as np
from numpy.typing import NDArray

from . import bearing as bearing
from . import camera as camera
from . import discriminants as discriminants
from . import files as files
from . import geometry as geometry
from . import inspection as inspection
from . import regression as regression
from . import subspaces as subspaces
from . import unmixing as unmixing

__all__ = ["FitError", "__version__", "as_float_array", "get_num_threads", "set_num_threads"]
__version__: str

class FitError(ValueError): ...

def as_float_array(name: str, values: object) -> NDArray[np.float64]: ...
def get_num_threads() -> int: ...
def set_num_threads(n: int) -> None: ...
