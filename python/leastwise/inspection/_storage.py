"""A recipe's file, and the files that it names."""

import copy
import io
import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.inspection._camera import Camera
from leastwise.inspection._document import VERSION, Document
from leastwise.inspection._gauge import Sources
from leastwise.io.documents import document_text, write_document
from leastwise.io.images import read_image
from leastwise.io.replacing import replace_file

UNSAVED = ""
"""The name of a reference or camera that was given as an object."""


def read_sources(document: Document, folder: Path, held: Sources = Sources()) -> Sources:  # noqa: B008
    """Read the files that the recipe names, but for what is already `held`."""
    reference, camera, drawing = held
    if document.locate and reference is None:
        reference = read_image(folder / document.locate.reference)
    if document.camera is not None and camera is None:
        camera = Camera.load(folder / document.camera)
    if camera and document.unit not in (None, camera.unit):
        raise ValueError(f"the recipe is in {document.unit}, but its camera is in {camera.unit}")
    if (outline := document.outline) and outline.drawing and drawing is None:
        from leastwise.io.drawings import read_drawing

        unit = camera.unit if camera else document.unit
        if unit in (None, "px"):
            raise ValueError("a drawing needs a unit of length, with pixel_size or camera")
        drawing = read_drawing(
            folder / outline.drawing,
            unit=unit or "",
            part=outline.drawing_part,
            layer=outline.drawing_layer,
            drawing_unit=outline.drawing_unit,
        )
    return Sources(reference, camera, drawing)


def file_keys(content: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """Yield the table and the key of each name of a file."""
    for section, key in ("locate", "reference"), (None, "camera"), ("outline", "drawing"):
        table = content.get(section, {}) if section else content
        if key in table:
            yield table, key


def save(path: Path, content: dict[str, Any], text: str, folder: Path, sources: Sources) -> None:
    """Write the recipe in the likeness of `text`, and beside it whatever has no file yet."""
    content, home = copy.deepcopy(content), path.resolve().parent
    for table, key in file_keys(content):
        if table[key] != UNSAVED:
            target = (folder / table[key]).resolve()
            # A name stays as it was typed for as long as it is right.
            if (home / table[key]).resolve() != target:
                same_drive = target.drive == home.drive
                table[key] = Path(
                    os.path.relpath(target, home) if same_drive else target
                ).as_posix()
        elif key == "camera" and sources.camera:
            encoded = document_text(sources.camera._document, version=1).encode()
            table[key] = _beside(path, "camera", ".toml", encoded)
        elif sources.reference is not None:
            table[key] = _beside(path, "master", *_encoded(sources.reference))
    write_document(path, content, version=VERSION, like=text)


def _encoded(image: NDArray[Any]) -> tuple[str, bytes]:
    from PIL import Image

    is_whole = image.dtype.kind == "u"
    buffer = io.BytesIO()
    Image.fromarray(image if is_whole else image.astype(np.float32)).save(
        buffer, "PNG" if is_whole else "TIFF"
    )
    return ".png" if is_whole else ".tif", buffer.getvalue()


def _beside(recipe: Path, role: str, suffix: str, data: bytes) -> str:
    """Write under a name that holds nothing else: another recipe may rely on what is there."""
    names = (f"{recipe.stem}.{role}{'' if n == 1 else f'-{n}'}{suffix}" for n in count(1))
    paths = (recipe.with_name(name) for name in names)
    path = next(path for path in paths if not path.exists() or path.read_bytes() == data)
    replace_file(path, data)
    return path.name
