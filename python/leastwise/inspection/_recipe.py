"""A part described once, and measured in any number of images."""

import copy
import os
import pickle
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from math import dist
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from leastwise._core import FitError
from leastwise._core.inspection import grey
from leastwise._jobs import map_in_order
from leastwise._types import FilePath
from leastwise.inspection import _calibration, _storage
from leastwise.inspection._camera import Camera
from leastwise.inspection._document import MIGRATIONS, Document, parse
from leastwise.inspection._gauge import Sources, unwatched
from leastwise.inspection._measures import Check
from leastwise.inspection._report import Report
from leastwise.inspection._run import Judge
from leastwise.inspection._tables import Feature
from leastwise.io.documents import migrated, read_toml
from leastwise.io.images import read_image

# A taught recipe has no file yet, and names others from the working folder.
_TAUGHT = Path("<taught>")


class Recipe:
    """The features of a part, the checks on them, and how to find it.

    Make one with `Recipe.teach` or `Recipe.load`. It is immutable, and threads may share it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import numpy as np
    >>> from leastwise.inspection import Recipe
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "pin.toml")
    >>> _ = path.write_text('''version = 2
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

    def __init__(
        self,
        content: dict[str, Any],
        text: str,
        path: Path,
        held: Sources = Sources(),  # noqa: B008
    ) -> None:
        self._content, self._text, self._path = content, text, path
        self._name = str(path) if path.name != _TAUGHT.name else "the taught recipe"
        self._document = parse(content, self._name)
        try:
            self._sources = _storage.read_sources(self._document, path.parent, held)
            self._judge = Judge(self._document, self._sources)
        except FitError as error:
            raise ValueError(f"{self._name} does not match its reference image: {error}") from None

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
        return self.camera.unit if self.camera else self._document.unit or "px"

    @property
    def pixel_size(self) -> float:
        """The size of a pixel, in `unit`; under a camera, of the one at the centre."""
        return self._judge.pixel_size

    @property
    def edge_offset_px(self) -> float:
        """How far every edge is moved towards its dark side."""
        return self._document.edge_offset_px

    @property
    def camera(self) -> Camera | None:
        """The camera, if the recipe has one."""
        return self._sources.camera

    @property
    def reference(self) -> Path | None:
        """The file of the reference image, if there is one."""
        locate = self._document.locate
        return (
            (self._path.parent / locate.reference).resolve()
            if locate and locate.reference
            else None
        )

    @property
    def files(self) -> list[Path]:
        """The files that the recipe names: its reference image, camera and drawing."""
        names = (table[key] for table, key in _storage.file_keys(self._content))
        return [(self._path.parent / name).resolve() for name in names if name]

    @property
    def flaw_limits(self) -> Mapping[str, float]:
        """The heights in `unit` above which "missing", "excess" and "form" flaws fail."""
        return dict(self._judge.limits)

    @property
    def unwatched(self) -> list[str]:
        """What the reference image keeps the gauge from judging, in words. `load` warns of each."""
        return unwatched(self._document, self._judge.inspector)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a recipe file of any version, and learn the part from its master if it has one.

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
            If the file is wrong, or its reference image shows a flaw or lacks a feature. The
            message names the cause.
        """
        text = read_toml(path)
        return cls(migrated(text, path, MIGRATIONS), text, Path(path).absolute())._proven()

    @classmethod
    def teach(
        cls,
        image: ArrayLike,
        more_good: Iterable[ArrayLike] = (),
        unit: str = "px",
        pixel_size: float | None = None,
        camera: Camera | None = None,
        region: tuple[float, float, float, float] | None = None,
        *,
        outline: Mapping[str, Any] | None = None,
    ) -> Self:
        """Make a recipe from an image of one good part.

        Its outline is split into lines, arcs, circles and slots. Their sizes become checks with a
        nominal and no tolerance, so at first only flaws fail a part.

        Parameters
        ----------
        image : array_like of shape (rows, columns)
            The part must stand free of the frame, lighter or darker than its ground.
        more_good : iterable of array_like
            Other good parts. The outline's limits widen to what they show.
        unit : str
            The name of the unit of `pixel_size`. A camera brings its own.
        pixel_size : float, optional
        camera : Camera, optional
            In place of `pixel_size`.
        region : (float, float, float, float), optional
            Left, top, right and bottom of the part in px, if the image shows other things too.
        outline : mapping, optional
            Keys of the ``[outline]`` table, such as ``{"drawing": "part.dxf"}``.

        Returns
        -------
        Recipe

        Raises
        ------
        FitError
            If the image is blank or cluttered, or another image shows no good part.

        Examples
        --------
        >>> import numpy as np
        >>> from leastwise.inspection import Recipe
        >>> y, x = np.mgrid[-100:100, -100:100]
        >>> washer = np.tanh(abs(np.hypot(x, y) - 55) - 25)
        >>> recipe = Recipe.teach(washer, unit="mm", pixel_size=0.1)
        >>> {name: round(check.nominal, 1) for name, check in recipe.checks.items()}
        {'rim_diameter': 16.0, 'hole_diameter': 6.0}
        >>> washer[100:103, 165:185] = 1  # A notch.
        >>> recipe.run(washer).flaws[0].kind
        'missing'
        """
        from leastwise.inspection._teach import write_recipe

        head: dict[str, Any] = {"unit": camera.unit if camera and unit == "px" else unit}
        head |= {} if pixel_size is None else {"pixel_size": float(pixel_size)}
        head |= {} if camera is None else {"camera": _storage.UNSAVED}
        head["locate"] = {"reference": _storage.UNSAVED}
        head["locate"] |= {} if region is None else {"region_px": list(map(float, region))}
        head["outline"] = dict(outline or {})
        path, held = _TAUGHT.absolute(), Sources(np.array(grey(image)), camera)
        sources = _storage.read_sources(parse(head, "teach"), path.parent, held)
        text = write_recipe(head, sources, more_good)
        return cls(migrated(text, path, MIGRATIONS), text, path, sources)._proven()

    @staticmethod
    def schema() -> dict[str, Any]:
        """Return the JSON schema of what `to_dict` gives and `edited` takes.

        Returns
        -------
        dict
        """
        return msgspec.json.schema(Document)

    def to_dict(self) -> dict[str, Any]:
        """Return a copy of the recipe's tables, as its file has them, without ``version``.

        Returns
        -------
        dict
        """
        return copy.deepcopy(self._content)

    def edited(self, tables: Mapping[str, Any]) -> Self:
        """Return the recipe with other tables. Saving it keeps the comments of this one's file.

        Parameters
        ----------
        tables : mapping
            All of them, as from `to_dict`.

        Returns
        -------
        Recipe

        Examples
        --------
        >>> import numpy as np
        >>> from leastwise.inspection import Recipe
        >>> radii = np.hypot(*np.mgrid[-60:60, -60:60])
        >>> taught = Recipe.teach(np.tanh(radii - 40))
        >>> tables = taught.to_dict()
        >>> tables["checks"]["rim_diameter"]["tolerance"] = 0.5
        >>> taught.edited(tables).run(np.tanh(radii - 41))
        Report(fail: rim_diameter)
        """
        return self._with(copy.deepcopy(dict(tables)))._proven()

    def save(self, path: FilePath) -> None:
        """Write the recipe as a file that `load` reads, with its comments and in its order.

        Parameters
        ----------
        path : path-like
            A taught reference image and camera are written beside it.
        """
        _storage.save(Path(path), self._content, self._text, self._path.parent, self._sources)

    def run(self, image: ArrayLike) -> Report:
        """Measure and judge every part in one frame.

        A part that is absent, cropped or damaged gives a report that says so, not an exception.

        Parameters
        ----------
        image : array_like of shape (rows, columns) or (rows, columns, channels)
            Grey, RGB or BGR, with or without alpha.

        Returns
        -------
        Report
        """
        return self._judge.run(image)

    def run_files(
        self, paths: Iterable[FilePath], *, executor: Executor | None = None
    ) -> Iterator[Report]:
        """Measure image files on all threads, and yield their reports in order.

        A file that cannot be read gives a report with an error, and spares the others.

        Parameters
        ----------
        paths : iterable of path-like
            Files that `read_image` reads.
        executor : concurrent.futures.Executor, optional
            Where to run instead. Its workers must see the files under the same absolute paths.

        Yields
        ------
        Report
        """
        if isinstance(paths, str | os.PathLike):
            raise TypeError("paths must be a list of files, not one path")
        # A worker elsewhere has another working directory.
        run = partial(self._run_file, os.getcwd())  # noqa: PTH109
        return map_in_order(run, map(os.fspath, paths), executor)

    def calibrate(self, image: ArrayLike, known: Mapping[str, float]) -> Self:
        """Return the recipe with which a master part measures as it is known to.

        One known value gives the pixel size. Two that an edge's shift changes differently, such as
        an outer diameter and a bore, give the edge offset too. Under a camera, which fixes the
        scale, only the offset is fitted.

        Parameters
        ----------
        image : array_like of shape (rows, columns)
            Of the master part.
        known : mapping of str to float
            The true values, in `unit`, of checks of size or distance.

        Returns
        -------
        Recipe

        Raises
        ------
        FitError
            If the master cannot be measured, or the known values contradict each other.
        """
        return _calibration.calibrate(self, [_calibration.Master("the master", image, known)])[0]

    def __repr__(self) -> str:
        return f"Recipe({len(self.features)} features, {len(self.checks)} checks)"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (self._packed,)

    @cached_property
    def _packed(self) -> bytes:
        state = self._content, self._text, self._path, self._sources
        return zlib.compress(pickle.dumps(state), 1)

    def _with(self, content: dict[str, Any]) -> Self:
        """Keep what has been read, wherever the tables still name the same."""
        new, old, held = parse(content, self._name), self._document, self._sources
        same_master = (new.locate and new.locate.reference) == (old.locate and old.locate.reference)
        same_drawing = (new.outline, new.unit) == (old.outline, old.unit)
        held = Sources(
            held.reference if same_master else None,
            held.camera if new.camera == old.camera else None,
            held.drawing if same_drawing else None,
        )
        return type(self)(content, self._text, self._path, held)

    def _proven(self) -> Self:
        """Refuse a recipe that would fail every part, as it fails its own master.

        The master's sizes are not judged: it need not be in tolerance to show the part's form.
        """
        inspector = self._judge.inspector
        needs_outline = any(check.needs_outline for check in self.checks.values())
        is_asked_for = self._document.outline and self._document.watches_outline
        if (is_asked_for or needs_outline) and (cause := inspector.no_outline):
            raise ValueError(f"{self._name}: the reference image shows no outline: {cause}")
        if self._sources.reference is not None:
            frame = self.run(self._sources.reference)
            nearest = min(
                frame.parts, key=lambda p: dist(p.center or (), inspector.center), default=frame
            )
            master = replace(
                nearest,
                errors={
                    name: text
                    for name, text in nearest.errors.items()
                    if name in self.features or name not in self.checks
                },
                out_of_tolerance=tuple(
                    name for name in nearest.out_of_tolerance if self.checks[name].judges_flaws
                ),
            )
            if not master.passed:
                causes = "; ".join(master.causes)
                raise ValueError(
                    f"{self._name}: the reference image fails its own recipe: {causes}"
                )
        for note in self.unwatched:
            warnings.warn(note, stacklevel=3)
        return self

    def _run_file(self, folder: str, path: str) -> Report:
        try:
            return self._judge.run(read_image(os.path.join(folder, path)), path)  # noqa: PTH118
        except (OSError, ValueError, RuntimeError, MemoryError) as error:
            return self._judge.unmeasured("image", error, path)


# A cluster sends the recipe with every image, and learning a master takes far longer than a frame.
@lru_cache(maxsize=4)
def _unpacked(packed: bytes) -> Recipe:
    return Recipe(*pickle.loads(zlib.decompress(packed)))
