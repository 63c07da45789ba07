"""Read the ORL faces, for the examples that need them.

The data set is by the Olivetti Research Laboratory, later AT&T Laboratories Cambridge (Samaria and
Harter, 1994), and is not part of this project. It has ten images of each of 40 people.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image


def read_faces(source):
    """Return the images and their labels.

    `source` is the original folder (``s1/1.pgm`` to ``s40/10.pgm``), or an ``.npz`` file with the
    arrays ``images`` and ``labels``.
    """
    if Path(source).is_file():
        with np.load(source) as faces:
            return faces["images"], faces["labels"]
    files = sorted(Path(source).glob("s*/*.pgm"), key=lambda file: (file.parent, int(file.stem)))
    if not files:
        sys.exit(f"{source} is neither an .npz file nor a folder with s1/1.pgm and so on")
    images = [np.asarray(Image.open(file)) for file in files]
    return np.array(images), np.array([file.parent.name for file in files])


def resized(images, shape):
    """Return the images at another size, each new pixel the mean of the area that it covers."""
    down, across = (
        np.eye(old).repeat(new, axis=0).reshape(new, old, old).mean(axis=1)
        for old, new in zip(images.shape[1:], shape, strict=True)
    )
    return down @ images @ across.T
