"""One recipe file and its sample images, while they are being edited."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from leastwise._jobs import map_in_order, with_progress
from leastwise.inspection import Recipe, Report, read_image
from leastwise.inspection._storage import file_keys

Tables: TypeAlias = dict[str, Any]


class ChangedOnDiskError(ValueError):
    """The file is no longer the one that the edits were made to."""


class Picture(NamedTuple):
    name: str
    pixels: NDArray[Any]


class Workbench:
    """Tries tables on the images, and saves them. Threads may share it.

    Attributes
    ----------
    recipe : Recipe
        As it was last read or saved.
    stamp : str or None
        Of the file at that time. None while a taught recipe has no file.
    pictures : list of Picture
        The master, on which features are drawn, and then the samples.
    unreadable : list of str
        Why each sample that was left out could not be read.
    """

    # The last edit, and its reports once they have been asked for.
    _latest: Recipe
    _reports: list[Report]

    def __init__(self, path: Path, images: Sequence[Path]) -> None:
        self.path, self._lock = path, RLock()
        self._samples: dict[Path, Picture] = {}
        self.unreadable: list[str] = []
        read = with_progress(map_in_order(_read, images), total=len(images), unit="image")
        for image, pixels in zip(images, read, strict=True):
            if isinstance(pixels, str):
                self.unreadable.append(pixels)
            else:
                self._samples[image.resolve()] = Picture(image.name, pixels)
        if path.exists():
            self._load()
        elif not images:
            raise ValueError(f"{path} does not exist: name an image of a good part to start from")
        elif (good := self._samples.get(images[0].resolve())) is None:
            raise ValueError(self.unreadable[0])
        else:
            self._adopt(_taught(good), None)

    def refresh(self) -> None:
        """Read the file again if something else has changed it."""
        with self._lock:
            if self._stamp_on_disk() not in (self.stamp, None):
                self._load()

    def edited(self, tables: Tables) -> Recipe:
        """Return the recipe with these tables, which may name no other files than it does."""
        with self._lock:
            if tables != self._latest.to_dict():
                if _named_files(tables) != _named_files(self.recipe.to_dict()):
                    raise ValueError("the page cannot change which files the recipe names")
                self._latest, self._reports = self.recipe.edited(tables), []
            return self._latest

    def run(self, tables: Tables) -> tuple[Recipe, list[Report]]:
        """Return the edited recipe, and its report on each of the pictures."""
        with self._lock:
            recipe = self.edited(tables)
            if not self._reports:
                self._reports = list(map_in_order(recipe.run, (p.pixels for p in self.pictures)))
            return recipe, self._reports

    def save(self, tables: Tables, stamp: str | None) -> None:
        """Write the tables, if the file still has the `stamp` that it had when they were read."""
        with self._lock:
            recipe = self.edited(tables)
            if self._stamp_on_disk() not in (stamp, None):
                raise ChangedOnDiskError(f"{self.path.name} has changed on disk since it was read")
            recipe.save(self.path)
            self.recipe, self.stamp = recipe, self._stamp_on_disk()

    def _load(self) -> None:
        # Stamped first, so that a change during the reading counts as a change.
        stamp = self._stamp_on_disk()
        self._adopt(Recipe.load(self.path), stamp)

    def _adopt(self, recipe: Recipe, stamp: str | None) -> None:
        pictures = [picture for path, picture in self._samples.items() if path != recipe.reference]
        if recipe.reference:
            pictures.insert(0, Picture(recipe.reference.name, read_image(recipe.reference)))
        if not pictures:
            raise ValueError(f"{self.path} has no reference image: name an image to draw on")
        self.recipe, self.stamp, self.pictures = recipe, stamp, pictures
        self._latest, self._reports = recipe, []

    def _stamp_on_disk(self) -> str | None:
        return hashlib.sha256(self.path.read_bytes()).hexdigest() if self.path.exists() else None


def _read(path: Path) -> NDArray[Any] | str:
    try:
        return read_image(path)
    except (OSError, ValueError) as error:
        return str(error)


def _taught(good: Picture) -> Recipe:
    try:
        return Recipe.teach(good.pixels)
    except ValueError as error:
        raise ValueError(f"no recipe can start from {good.name}: {error}") from None


def _named_files(tables: Tables) -> dict[str, object]:
    return {key: table[key] for table, key in file_keys(tables)}
