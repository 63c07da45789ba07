"""What this wing's frozen dataclasses share, and the checks on their scalar fields."""

from dataclasses import fields
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from leastwise._core import as_float_array


class Record:
    """A frozen dataclass with a short ``repr``, which is pickled as its fields alone."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    _shown: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        """Check the fields, and build what depends on them."""

    def __repr__(self) -> str:
        shown = (f"{name}={_brief(getattr(self, name))}" for name in self._shown)
        return f"{type(self).__name__}({', '.join(shown)})"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: read_only(value) for name, value in state.items()})
        self.__post_init__()


def read_only(value: Any) -> Any:
    """Return `value`, which can no longer be written to if it is an array."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    return value


def as_number(name: str, value: object) -> float:
    """Return one real number as a float."""
    if type(value) is float:
        return value
    if hasattr(value, "units"):
        raise TypeError(f"{name} must be a plain number in SI units, not {value!r}")
    array = as_float_array(name, value)
    if array.ndim:
        raise TypeError(f"{name} must be one number, but its shape is {array.shape}")
    return float(array)


def as_count(name: str, value: object) -> int:
    """Return a whole number that is not negative, and small enough for the core to refuse."""
    if not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if (count := int(value)) < 0:
        raise ValueError(f"{name} must not be negative, but is {count}")
    return min(count, 2**63 - 1)


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        if value.size > 2 or value.ndim > 1:
            return f"<{' x '.join(map(str, value.shape))}>"
        return f"({', '.join(map(_brief, value))})"
    return f"{value:.5g}" if isinstance(value, float) else repr(value)
