"""Names in any script, as small images. OpenCV's own fonts draw most scripts as "???"."""

from __future__ import annotations

import functools
import os
import threading
import unicodedata
from contextlib import suppress
from typing import Iterator

import matplotlib
import numpy as np
from anyascii import anyascii
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont, features

_LONGEST = 40  # In characters.
_RIGHT_TO_LEFT = ("R", "AL")  # Unicode's bidirectional classes.
_FONTS = os.path.join(matplotlib.get_data_path(), "fonts", "ttf")
_USUAL_FONT = os.path.join(_FONTS, "DejaVuSans.ttf")

_freetype = threading.Lock()  # Its fonts are for one thread at a time.


def lettered(text: str, size: int, background: tuple[int, int, int]) -> np.ndarray:
    """The text in black letters of `size` pixels on that colour, H x W x 3."""
    with _freetype:
        shown, font_file = drawable(text)
        font = _font(font_file, size)
        left, top, right, bottom = font.getbbox(shown)
        margin = max(1, size // 5)
        ascent, descent = font.getmetrics()
        top = min(top, 0)
        width = int(right - left) + 2 * margin
        height = int(max(bottom, ascent + descent) - top)
        label = Image.new("RGB", (width, height), background)
        ImageDraw.Draw(label).text((margin - left, -top), shown, fill="black", font=font)
    return np.asarray(label)


@functools.lru_cache(maxsize=4096)
def drawable(text: str) -> tuple[str, str]:
    """The text to draw, and the file of a font for it. If no font will do, it is spelt in Latin."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST - 3]}..."
    # Without Raqm, Pillow sets one letter after another from the left, and joins none.
    if features.check("raqm") or not any(map(_needs_shaping, text)):
        for file in _font_files():
            if _has_letters(file, text):
                return text, file
    return anyascii(text), _USUAL_FONT


def _needs_shaping(letter: str) -> bool:
    is_mark = unicodedata.category(letter).startswith("M")
    return is_mark or unicodedata.bidirectional(letter) in _RIGHT_TO_LEFT


def _font_files() -> Iterator[str]:
    """Matplotlib's font has Latin, Greek, Cyrillic, Arabic and more. Then come the system's."""
    yield _USUAL_FONT
    yield from _system_fonts()


@functools.lru_cache(maxsize=None)
def _system_fonts() -> list[str]:
    from matplotlib.font_manager import findSystemFonts  # Few names need it, and it is slow.

    # macOS's LastResort has a box for every letter. A short name is a family's regular style.
    files = [file for file in findSystemFonts() if "LastResort" not in file]
    return sorted(files, key=lambda file: ("Regular" not in file, len(file), file))


def _has_letters(file: str, text: str) -> bool:
    with suppress(OSError, RuntimeError):  # The font is damaged, or has no outlines.
        font = FT2Font(file)
        return font.scalable and all(font.get_char_index(ord(letter)) for letter in text)
    return False


@functools.lru_cache(maxsize=64)
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)
