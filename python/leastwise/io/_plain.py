"""The quick path for large files: NumPy's parser, wherever it leaves no doubt."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise._types import FloatArray
from leastwise.io._grids import lines_of

SUMMARY = re.compile(r"\b(mean|average|median|total|sum|sd|std(ev)?|min|max)\b", re.I)
"""The label of a row that a spreadsheet user has added under the data."""
_TELLING = re.compile(r"\d\.(\d{1,2}|\d{4,})\s*$", re.M)


class PlainText(NamedTuple):
    """A text table whose data start after `skipped` lines."""

    text: str
    delimiter: str
    skipped: int

    def read(
        self, width: int, columns: Sequence[int], label: int | None
    ) -> tuple[FloatArray, NDArray[np.object_] | None] | None:
        """Return the numbers and labels, or None unless all rows are whole and plain."""
        has_decimal_commas = self.delimiter == ";" and "." not in self.text
        text = self.text.replace(",", ".") if has_decimal_commas else self.text
        may_group = self.delimiter == ";" and "." in self.text and not _TELLING.search(text[-2000:])
        if label in columns or may_group or "\n#" in text or SUMMARY.search(text[-2000:]):
            return None
        kinds = ["f8" if column in columns else "O" for column in range(width)]
        try:
            records = np.loadtxt(
                lines_of(text),
                dtype=[(str(column), kind) for column, kind in enumerate(kinds)],
                delimiter=self.delimiter.strip(" ") or None,
                comments=None,
                quotechar='"',
                skiprows=self.skipped,
                ndmin=1,
            )
        except ValueError:
            return None
        # A stray quotation mark would have swallowed the lines after it.
        if '"' in text and len(records) + self.skipped <= text.rstrip().count("\n"):
            return None
        numbers = np.column_stack([records[str(column)] for column in columns])
        labels = None if label is None else records[str(label)]
        if labels is not None and has_decimal_commas and "." in "".join(labels):
            return None
        return (numbers, labels) if np.isfinite(numbers).all() else None
