"""Fonts for names in scripts that Matplotlib's own font lacks, such as Chinese."""

from functools import cache
from typing import TypeVar

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

Drawn = TypeVar("Drawn", bound=Artist)


def with_fonts(drawn: Drawn) -> Drawn:
    """Let each of its texts fall back on installed fonts for the characters that its own lacks."""
    for text in drawn.findobj(Text):
        if not text.get_text().isascii():
            own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
            lacking = (letter for letter in text.get_text() if not own.get_char_index(ord(letter)))
            families = [*text.get_fontfamily(), *filter(None, map(_family_with, lacking))]
            text.set_fontfamily(list(dict.fromkeys(families)))
    return drawn


def _family_with(letter: str) -> str | None:
    return next((name for name, codes in _installed().items() if ord(letter) in codes), None)


@cache
def _installed() -> dict[str, frozenset[int]]:
    """Return the characters of each regular face, those with the most first."""
    faces = {}
    for font in font_manager.fontManager.ttflist:
        is_regular = font.style == "normal" and font.weight in (400, 500, "normal", "regular")
        # The last resort has a box for every character.
        if is_regular and font.name not in faces and "Last Resort" not in font.name:
            try:
                faces[font.name] = frozenset(FT2Font(font.fname).get_charmap())
            except (OSError, RuntimeError):  # Removed since Matplotlib listed it.
                continue
    return dict(sorted(faces.items(), key=lambda face: -len(face[1])))
