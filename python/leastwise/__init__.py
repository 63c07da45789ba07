"""Least squares done wisely.

Each wing loads when it is first used: `geometry` and `inspection` fit shapes to points and images,
`learn` holds scikit-learn estimators, `unmixing` analyses mixtures, `bearing` models journal
bearings, and `plot` draws their results.
"""

from importlib import import_module
from types import ModuleType

from leastwise import _core
from leastwise._core import FitError, __version__

__all__ = ["FitError", "__version__", "get_num_threads", "set_num_threads"]

_WINGS = ("bearing", "geometry", "inspection", "learn", "plot", "unmixing")


def __getattr__(name: str) -> ModuleType:
    if name in _WINGS:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_WINGS])


def get_num_threads() -> int:
    """Return the number of threads that parallel work uses.

    Returns
    -------
    int
        What `set_num_threads` last set. Until then ``RAYON_NUM_THREADS``, else
        ``OMP_NUM_THREADS``, else the number of available cores.

    Examples
    --------
    >>> import leastwise
    >>> leastwise.get_num_threads() >= 1
    True
    """
    return _core.get_num_threads()


def set_num_threads(n: int) -> None:
    """Set the number of threads that parallel work uses. No result depends on it.

    Parameters
    ----------
    n : int
        From 1 to 1024.

    Examples
    --------
    >>> import leastwise
    >>> before = leastwise.get_num_threads()
    >>> leastwise.set_num_threads(1)
    >>> leastwise.get_num_threads()
    1
    >>> leastwise.set_num_threads(before)
    """
    _core.set_num_threads(n)
