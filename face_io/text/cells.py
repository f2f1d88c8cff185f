"""How paths and values are spelled in lists and tables, so that they read back as they were."""

from __future__ import annotations

import re
from typing import Sequence

from face_io.errors import InputError
from face_io.text.paths import IMAGE_ENDINGS, is_image_name
from face_io.text.separators import BETWEEN_CELLS, SEPARATORS

BLANKS = ("", "nan", "na", "n/a", "#n/a", "?", "null", "<na>")
IMAGE_ENDING = f"(?i:{'|'.join(map(re.escape, IMAGE_ENDINGS))})"  # A pattern.
NOT_TEXT = "[\udc80-\udcff\ufffd]"  # A pattern for bytes that are not UTF-8, or once were not.

_ENDING_INSIDE = re.compile(rf'{IMAGE_ENDING}"?[{BETWEEN_CELLS}]')
_IMAGE_NAME = re.compile(rf"{IMAGE_ENDING}(?![A-Za-z])")
_SECOND_LITERAL_PATH = re.compile(rf'[{BETWEEN_CELLS}"]\.?/')
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_UNSTORABLE = {
    "\n": "a line break",
    "\r": "a line break",
    "\\": "a backslash, which lists and tables take for a slash",
}


def names_an_image(text: str) -> bool:
    """Whether an image's name stands anywhere in the text."""
    return bool(_IMAGE_NAME.search(text))


def is_one_literal_path(text: str) -> bool:
    """Whether a text that names an image is all one path, as `./` or `/` at its start promises.

    The name may be a folder's, as in `./x.jpg y/photo`. But `./x.jpg Ann` is a path and a cell.
    """
    if not text.startswith(("./", "/")) or _SECOND_LITERAL_PATH.search(text):
        return False
    if is_image_name(text):
        return True
    if any(separator in text for separator in SEPARATORS):
        return False
    folder, _, name = text.rpartition("/")
    return names_an_image(folder) and not names_an_image(name)


def goes_on_after_image(text: str) -> bool:
    """Whether it is an image's name and more, as two cells are with the wrong separator."""
    return bool(_ENDING_INSIDE.search(text))


def text_cell(text: str) -> str:
    """The text as a cell, after an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def cell_text(cell: str) -> str:
    """The text that `text_cell` made this cell from."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def require_storable(paths: Sequence[str], place: object) -> None:
    """Refuse the paths that no list, table or feature file could give back."""
    joined = "".join(paths)
    for character, description in _UNSTORABLE.items():
        if character in joined:
            path = next(path for path in paths if character in path)
            raise InputError(f"{place}: the name {path!r} has {description}. Rename it.")
