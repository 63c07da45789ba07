"""Text files. Their encoding is marked, is UTF-8, or is named by the user: it is never guessed."""

import codecs
import re
from pathlib import Path

from leastwise._types import FilePath

_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
UNDECODED = re.compile("[\udc80-\udcff]")
"""A byte that is no UTF-8, as `read_text` and the names of files keep it."""


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """Return a file's text: by its byte-order mark, else as UTF-8, else by `encoding`.

    Without one, other bytes stay as lone surrogates. Numbers are read all the same, and whoever
    takes a name from the text asks whether it `is_legible`.
    """
    data = Path(path).read_bytes()
    marked = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    try:
        text = data.decode(marked or "utf-8", "surrogateescape")
        return data.decode(encoding) if encoding and not (marked or is_legible(text)) else text
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not in {error.encoding}, at byte {error.start}") from None


def is_legible(text: str) -> bool:
    """Tell whether all of a text was decoded."""
    return "\0" not in text and (text.isascii() or UNDECODED.search(text) is None)
