"""What an earlier run of ``leastwise measure`` left in its CSV file."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from leastwise.cli import rows
from leastwise.inspection import Recipe
from leastwise.io.results import Row, legible_name, uncell, written_rows


class EarlierRun:
    """The images that have all their rows in the file. Reading it changes nothing.

    Attributes
    ----------
    size : int
        The bytes that those rows take. What follows them was cut short.
    """

    def __init__(self, path: Path, recipe: Recipe) -> None:
        self._path, self._columns = path, rows.columns(recipe)
        self._recipe_id = rows.fingerprint(recipe)
        self._written_ns = path.stat().st_mtime_ns
        self._images: Counter[str] = Counter()
        self.size = 0
        try:
            for frame, end in self._frames():
                self._images[_identity(frame[0]["path"])] += 1
                self.size = end
        except ValueError as error:
            raise ValueError(f"cannot resume: {error}") from None

    def frames(self) -> Iterator[list[Row]]:
        """Yield the rows of each image."""
        return (frame for frame, _ in self._frames())

    def remaining(self, paths: Iterable[str]) -> Iterator[str]:
        """Yield the paths that have no rows yet. One that is named twice is measured twice."""
        unmatched = self._images.copy()
        for path in paths:
            unmatched[_identity(path)] -= 1
            if unmatched[_identity(path)] < 0:
                yield path

    def has_judged(self, path: str, modified_ns: int) -> bool:
        """Tell whether the file has rows, and was not written anew after the run ended."""
        return _identity(path) in self._images and modified_ns <= self._written_ns

    def _frames(self) -> Iterator[tuple[list[Row], int]]:
        frame: list[Row] = []
        for row, end in written_rows(self._path, self._columns):
            if not (row["recipe"] and row["rows"].isdecimal()):
                raise ValueError(f"{self._path} was edited in the row of {row['path']!r}")
            if row["recipe"] != self._recipe_id:
                raise ValueError(
                    f"{self._path} was made by another recipe ({row['recipe']}, not "
                    f"{self._recipe_id}): name a new --output"
                )
            if frame and row["path"] != frame[0]["path"]:
                raise ValueError(f"{self._path} lacks some rows of {frame[0]['path']}")
            frame.append(row)
            if len(frame) == int(row["rows"]):
                yield frame, end
                frame = []


def _identity(path: str) -> str:
    return os.path.abspath(uncell(legible_name(path)))  # noqa: PTH100
