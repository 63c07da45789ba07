"""What this wing's frozen dataclasses share."""

from dataclasses import MISSING, fields
from typing import Any, ClassVar

import numpy as np

from leastwise.bearing._units import si_number


class Record:
    """A frozen dataclass that is pickled as its fields alone.

    Its ``repr`` has what `_shown` names, and every option that is not at its default.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    _shown: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        """Check the fields, and build what depends on them."""

    def _convert(self, **kinds: str) -> None:
        """Make a float in SI units of each named field, which is a quantity of that kind."""
        for name, kind in kinds.items():
            if type(value := getattr(self, name)) is not float:
                vars(self)[name] = si_number(name, value, kind)

    def __repr__(self) -> str:
        options = (option for option in fields(self) if option.default is not MISSING)
        given = (option.name for option in options if getattr(self, option.name) != option.default)
        names = dict.fromkeys([*self._shown, *given])
        shown = (f"{name}={_brief(getattr(self, name))}" for name in names)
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


def _brief(value: object) -> str:
    if isinstance(value, np.ndarray):
        if value.size > 2 or value.ndim > 1:
            return f"<{' x '.join(map(str, value.shape))}>"
        return f"({', '.join(map(_brief, value))})"
    return f"{value:.5g}" if isinstance(value, float) else repr(value)
