"""Text files, as editors and spreadsheets save them."""

from pathlib import Path

import charset_normalizer

from leastwise._types import FilePath


def read_text(path: FilePath) -> str:
    """Return a file's text, from UTF-8, UTF-16 or Windows-1252."""
    text = charset_normalizer.from_bytes(
        Path(path).read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if text is None:
        raise ValueError(f"{path} is not a text file: save it as UTF-8")
    return str(text)
