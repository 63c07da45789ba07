"""Tables whose peaks have names: data frames, series and mappings, matched without pandas."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from leastwise._core import as_float_array
from leastwise._types import FloatArray

Names = tuple[Hashable, ...]

_NAMES_SHOWN = 6


@dataclass(frozen=True)
class Named:
    """An argument, with the names of its peaks and of its rows if it has any."""

    argument: str
    source: Any
    peaks: Names | None = None
    rows: Names | None = None

    @classmethod
    def of(cls, argument: str, source: Any) -> "Named":
        """Find the names of a data frame, a series, or a mapping from peak to values."""
        if isinstance(source, Mapping):
            named = cls(argument, source, tuple(source))
        elif hasattr(source, "columns"):
            index = getattr(source, "index", None)
            named = cls(
                argument, source, tuple(source.columns), None if index is None else tuple(index)
            )
        elif hasattr(source, "index") and hasattr(source, "to_numpy"):
            rows = None if source.name is None else (source.name,)
            named = cls(argument, source, tuple(source.index), rows)
        else:
            return cls(argument, source)
        if repeated := [name for name, count in Counter(named.peaks).items() if count > 1]:
            raise ValueError(f"{argument} has more than one column called {listed(repeated)}")
        return named

    def values(self, peaks: Names | None = None) -> FloatArray:
        """Return the numbers; those of `peaks`, in that order, if the peaks have names."""
        source, peaks = self.source, peaks or self.peaks
        if self.peaks is None or peaks is None:
            return as_float_array(self.argument, source)
        if isinstance(source, Mapping):
            return as_float_array(self.argument, [source[peak] for peak in peaks]).T
        if peaks != self.peaks:
            is_frame = hasattr(source, "columns")
            source = source[list(peaks)] if is_frame else source.loc[list(peaks)]
        cells = np.asarray(source)
        if cells.dtype == object and hasattr(source, "isna"):
            cells = np.where(source.isna(), np.nan, cells)
        return as_float_array(self.argument, cells)

    def holds_numbers(self, peak: Hashable) -> bool:
        """Tell whether a column could be a peak of a standard."""
        with suppress(TypeError):
            return bool((self.values((peak,)) >= 0).all())
        return False


def listed(names: Sequence[Hashable]) -> str:
    """Quote the first few names for a message."""
    more = len(names) - _NAMES_SHOWN
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + (f" and {more} more" if more > 0 else "")
