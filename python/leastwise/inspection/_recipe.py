"""A part described once, and measured in any number of images."""

import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import nan
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import FitError, as_float_array
from leastwise._core.inspection import Locator, Search
from leastwise._jobs import map_in_order
from leastwise._types import FilePath
from leastwise.geometry import Fit
from leastwise.inspection import _calibration, _checks
from leastwise.inspection._report import Pose, Report
from leastwise.inspection._schema import VERSION, Check, Circle, Document, Feature, Locate
from leastwise.io.documents import check_section, read_document, write_document
from leastwise.io.images import read_image

# A feature with gaps and less of its edge than this is not a damaged feature but a missing one.
_LEAST_COVERAGE = 0.5
# So is one whose contrast is less than this share of the reference's, at the same lighting.
_LEAST_CONTRAST = 0.3
# Circles whose centres are this close, in px, are the same at any angle.
_CONCENTRIC = 5.0


class _Master(NamedTuple):
    """What was learnt from the reference image."""

    settings: Locate
    locator: Locator
    contrasts: Mapping[str, float]


@dataclass
class _Findings:
    fits: dict[str, Fit] = field(default_factory=dict)
    contrasts: dict[str, float] = field(default_factory=dict)
    broken: list[str] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """The features of a part, the checks on them, and how to find it. Use `Recipe.load`.

    Attributes
    ----------
    features, checks : mapping
        The tables of the recipe file, by name.
    unit : str
        Of lengths in reports.
    pixel_size : float
        In `unit`.
    edge_offset_px : float
        How far every edge is moved towards its dark side.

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

    features: Mapping[str, Feature]
    checks: Mapping[str, Check]
    unit: str
    pixel_size: float
    edge_offset_px: float
    _master: _Master | None = None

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
        document = read_document(path, Document, version=VERSION)
        any_feature: Any = Feature
        features = {
            name: check_section(table, any_feature, where=f"{path}, [features.{name}]")
            for name, table in document.features.items()
        }
        checks = {}
        for name, table in document.checks.items():
            where = f"{path}, [checks.{name}]"
            checks[name] = check_section(table, Check, where=where)
            _checks.require_features(checks[name], features, where)
        recipe = cls(
            features, checks, document.unit, document.pixel_size or 1.0, document.edge_offset_px
        )
        return recipe._taught(document.locate, Path(path).parent) if document.locate else recipe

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
            locate = msgspec.structs.replace(locate, reference=reference.as_posix())
        document = Document(
            dict(self.features),
            dict(self.checks),
            self.unit,
            self.pixel_size,
            self.edge_offset_px,
            locate,
        )
        write_document(path, document, version=VERSION)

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
        pose, least_contrasts = None, {}
        if master := self._master:
            try:
                motion, lighting = master.locator.locate(image, master.settings.min_score)
            except FitError as error:
                return self._unmeasured("locate", error)
            pose = Pose(*motion)
            least_contrasts = {
                name: _LEAST_CONTRAST * lighting * c for name, c in master.contrasts.items()
            }

        found = self._find_features(image, pose or Pose(), least_contrasts)
        fits, errors = found.fits, found.errors
        values, failed = dict.fromkeys(self.checks, nan), []
        for name, check in self.checks.items():
            if all(feature in fits for feature in check.of):
                try:
                    values[name] = _checks.value_of(check, fits, self.pixel_size)
                except FitError as error:
                    errors[name] = str(error)
                    continue
                if not _checks.is_within(check, values[name]):
                    failed.append(name)
        suspects = dict.fromkeys(found.broken)
        for name in failed:
            suspects |= dict.fromkeys(_checks.suspects(self.checks[name], fits, self.pixel_size))
        return Report(
            values, tuple(failed), tuple(found.broken), tuple(suspects), fits, errors, pose
        )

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
        sizes = [
            name
            for name, c in self.checks.items()
            if c.measure in ("diameter", "radius", "distance")
        ]
        if not known or not set(known) <= set(sizes):
            raise ValueError(f"known must name some of the checks {sizes}, not {list(known)}")
        truth = as_float_array("known", list(known.values()))
        if truth.ndim != 1 or not ((truth > 0) & np.isfinite(truth)).all():
            raise ValueError(f"known values must be positive numbers, not {truth.tolist()}")

        def lengths(offset: float) -> Any:
            report = replace(self, pixel_size=1.0, edge_offset_px=offset).run(image)
            if report.errors:
                raise FitError(f"the master part was not measured: {report.errors}")
            return np.array([report.values[name] for name in known])

        present = lengths(self.edge_offset_px)
        rates = lengths(self.edge_offset_px + 1) - present
        size, offset = _calibration.solve(truth, present, rates, self.edge_offset_px)
        return replace(self, pixel_size=size, edge_offset_px=offset)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_searches"}

    def __repr__(self) -> str:
        return f"Recipe({len(self.features)} features, {len(self.checks)} checks)"

    @cached_property
    def _searches(self) -> dict[str, Search]:
        watched = {
            name for c in self.checks.values() if c.measure == "defect_height" for name in c.of
        }
        return {
            name: feature.search(self.edge_offset_px, for_defects=name in watched)
            for name, feature in self.features.items()
        }

    def _taught(self, locate: Locate, folder: Path) -> Self:
        path = (folder / locate.reference).resolve()
        reference = read_image(path)
        found = self._find_features(reference, Pose(), {})
        if found.errors:
            raise ValueError(
                f"the features do not match the reference image {path}: {found.errors}"
            )
        centers = [
            f.center_px for f in self.features.values() if isinstance(f, Circle) and not f.arc_deg
        ]
        concentric = (
            len(centers) == len(self.features) and np.ptp(centers, axis=0).max() < _CONCENTRIC
        )
        edges = [fit.points for fit in found.fits.values()]
        locator = Locator.teach(reference, edges, locate.region_px, bool(concentric))
        settings = msgspec.structs.replace(locate, reference=str(path))
        return replace(self, _master=_Master(settings, locator, found.contrasts))

    def _find_features(
        self, image: ArrayLike, pose: Pose, least_contrasts: Mapping[str, float]
    ) -> _Findings:
        found = _Findings()
        for name, feature in self.features.items():
            try:
                fit, is_cropped, contrast = feature.find(self._searches[name], image, pose)
            except FitError as error:
                found.errors[name] = str(error)
                continue
            has_gap = any(gap.length > feature.max_gap_px for gap in fit.gaps)
            if is_cropped:
                found.errors[name] = "the feature leaves the frame"
            elif has_gap and fit.coverage < _LEAST_COVERAGE:
                found.errors[name] = f"only {fit.coverage:.0%} of the edge was found"
            elif feature.min_contrast is None and contrast < least_contrasts.get(name, 0):
                found.errors[name] = "the edge is far fainter than in the reference image"
            else:
                found.fits[name], found.contrasts[name] = fit, contrast
                if has_gap:
                    found.broken.append(name)
        return found

    def _run_file(self, file: tuple[str, Path]) -> Report:
        name, path = file
        try:
            report = self.run(read_image(path))
        except (OSError, ValueError, RuntimeError) as error:
            report = self._unmeasured("image", error)
        return replace(report, path=name)

    def _unmeasured(self, stage: str, error: Exception) -> Report:
        return Report(dict.fromkeys(self.checks, nan), (), (), (), {}, {stage: str(error)})
