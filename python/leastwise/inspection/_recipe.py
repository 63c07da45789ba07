"""A part described once, and measured in any number of images."""

import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from msgspec.structs import replace as edited
from numpy.typing import ArrayLike

from leastwise._core import FitError, as_float_array
from leastwise._jobs import map_in_order
from leastwise._types import FilePath
from leastwise.inspection import _calibration
from leastwise.inspection._document import VERSION, Document, Feature
from leastwise.inspection._master import Master, learn
from leastwise.inspection._measures import Check
from leastwise.inspection._report import Pose, Report
from leastwise.inspection._run import Findings, find_features, judge
from leastwise.io.documents import read_document, write_document
from leastwise.io.images import read_image


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """The features of a part, the checks on them, and how to find it. Use `Recipe.load`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import numpy as np
    >>> from leastwise.inspection import Recipe
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "pin.toml")
    >>> _ = path.write_text('''version = 1
    ... unit = "mm"
    ... pixel_size = 0.1
    ... features.pin = {shape = "circle", center_px = [50, 50], radius_px = 30}
    ... checks.size = {measure = "diameter", of = ["pin"], min = 5.9, max = 6.1}''')
    >>> recipe = Recipe.load(path)
    >>> y, x = np.mgrid[:100, :100]
    >>> image = np.tanh(np.hypot(x - 51, y - 48) - 32)
    >>> report = recipe.run(image)
    >>> report, round(report.values["size"], 2)
    (Report(fail: size), 6.4)
    >>> recipe.calibrate(image, known={"size": 6.0}).run(image)
    Report(pass)
    >>> folder.cleanup()
    """

    _document: Document
    _master: Master | None = None

    @property
    def features(self) -> Mapping[str, Feature]:
        """The tables of ``[features]``, by name."""
        return self._document.features

    @property
    def checks(self) -> Mapping[str, Check]:
        """The tables of ``[checks]``, by name."""
        return self._document.checks

    @property
    def unit(self) -> str:
        """The unit of lengths in reports."""
        return self._document.unit

    @property
    def pixel_size(self) -> float:
        """The size of a pixel, in `unit`."""
        return self._document.pixel_size or 1.0

    @property
    def edge_offset_px(self) -> float:
        """How far every edge is moved towards its dark side."""
        return self._document.edge_offset_px

    @property
    def reference(self) -> Path | None:
        """The reference image of ``[locate]``, if there is one."""
        return Path(self._master.settings.reference) if self._master else None

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a recipe file, and learn the part from its reference image if it has one.

        Parameters
        ----------
        path : path-like
            A TOML file.

        Returns
        -------
        Recipe

        Raises
        ------
        ValueError
            If the file is wrong. The message names the table and the key.
        """
        document = read_document(path, Document)
        if document.locate is None:
            return cls(document)
        reference = (Path(path).parent / document.locate.reference).resolve()
        locate = edited(document.locate, reference=str(reference))
        return cls(document, learn(document, locate, read_image(reference)))

    def save(self, path: FilePath) -> None:
        """Write the recipe as a file that `load` reads, such as after `calibrate`.

        Parameters
        ----------
        path : path-like
            Comments in the original file are not carried over.
        """
        locate = self._master.settings if self._master else None
        if locate is not None:
            reference = Path(os.path.relpath(locate.reference, Path(path).resolve().parent))
            locate = edited(locate, reference=reference.as_posix())
        write_document(path, edited(self._document, locate=locate), version=VERSION)

    def run(self, image: ArrayLike) -> Report:
        """Measure and judge the part in one image.

        A part that is absent, cropped or damaged gives a report that says so, not an exception.

        Parameters
        ----------
        image : array_like of shape (rows, columns)

        Returns
        -------
        Report
        """
        document, pose, contrasts = self._document, None, {}
        if master := self._master:
            try:
                motion, lighting = master.locator.locate(image, master.settings.min_score)
            except FitError as error:
                return judge(document, Findings(errors={"locate": str(error)}))
            pose = Pose(*motion)
            contrasts = {name: lighting * taught for name, taught in master.contrasts.items()}
        return judge(document, find_features(document, image, pose or Pose(), contrasts), pose)

    def run_files(
        self, paths: Iterable[FilePath], *, executor: Executor | None = None
    ) -> Iterator[Report]:
        """Measure image files on all threads, and yield their reports in order.

        A file that cannot be read gives a report with an error, and spares the others.

        Parameters
        ----------
        paths : iterable of path-like
            PNG, TIFF, BMP or JPEG files.
        executor : concurrent.futures.Executor, optional
            Where to run instead. Its workers must see the files under the same absolute paths.

        Yields
        ------
        Report
        """
        if isinstance(paths, str | os.PathLike):
            raise TypeError("paths must be a list of files, not one path")
        files = ((os.fspath(path), Path(path).absolute()) for path in paths)
        return map_in_order(self._run_file, files, executor)

    def calibrate(self, image: ArrayLike, known: Mapping[str, float]) -> Self:
        """Return the recipe with which a master part measures as it is known to.

        One known value gives the pixel size. Two that an edge's shift changes differently, such as
        an outer diameter and a bore, give the edge offset too.

        Parameters
        ----------
        image : array_like of shape (rows, columns)
            Of the master part.
        known : mapping of str to float
            The true values, in `unit`, of diameter, radius or distance checks.

        Returns
        -------
        Recipe

        Raises
        ------
        FitError
            If the master cannot be measured, or the known values contradict each other.
        """
        sizes = [name for name, check in self.checks.items() if check.calibrates]
        if not known or not set(known) <= set(sizes):
            raise ValueError(f"known must name some of the checks {sizes}, not {list(known)}")
        truth = as_float_array("known", list(known.values()))
        if truth.ndim != 1 or not ((truth > 0) & np.isfinite(truth)).all():
            raise ValueError(f"known values must be positive numbers, not {truth.tolist()}")

        def lengths(offset: float) -> Any:
            report = self._edited(pixel_size=1.0, edge_offset_px=offset).run(image)
            if report.errors:
                raise FitError(f"the master part was not measured: {report.errors}")
            return np.array([report.values[name] for name in known])

        present = lengths(self.edge_offset_px)
        rates = lengths(self.edge_offset_px + 1) - present
        size, offset = _calibration.solve(truth, present, rates, self.edge_offset_px)
        return self._edited(pixel_size=size, edge_offset_px=offset)

    def __repr__(self) -> str:
        return f"Recipe({len(self.features)} features, {len(self.checks)} checks)"

    def _edited(self, **keys: float) -> Self:
        return replace(self, _document=edited(self._document, **keys))

    def _run_file(self, file: tuple[str, Path]) -> Report:
        name, path = file
        try:
            report = self.run(read_image(path))
        except (OSError, ValueError, RuntimeError) as error:
            report = judge(self._document, Findings(errors={"image": str(error)}))
        return replace(report, path=name)
