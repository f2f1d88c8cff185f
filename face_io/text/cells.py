"""How paths and values are spelled in lists and tables, so that they read back as they were."""

from __future__ import annotations

import re
from typing import Sequence

from face_io.errors import InputError
from face_io.text.paths import IMAGE_ENDINGS

BLANKS = ("", "nan", "na", "n/a", "#n/a", "?", "null", "<na>")
IMAGE_ENDING = f"(?i:{'|'.join(map(re.escape, IMAGE_ENDINGS))})"  # A pattern.
NOT_TEXT = "[\udc80-\udcff\ufffd]"  # A pattern for bytes that are not UTF-8, or once were not.

_ENDING_INSIDE = re.compile(rf'{IMAGE_ENDING}"?[\s,;]')
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_UNSTORABLE = {
    "\n": "a line break",
    "\r": "a line break",
    "\\": "a backslash, which lists and tables take for a slash",
}


def goes_on_after_image(text: str) -> bool:
    """Whether it is an image's name and more, as two cells are with the wrong separator."""
    return bool(_ENDING_INSIDE.search(text))


def text_cell(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def cell_text(cell: str) -> str:
    """Undoes `text_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def require_storable(paths: Sequence[str], place: object) -> None:
    """Refuses the paths that no list, table or feature file could give back."""
    joined = "".join(paths)
    for character, description in _UNSTORABLE.items():
        if character in joined:
            path = next(path for path in paths if character in path)
            raise InputError(f"{place}: the name {path!r} has {description}. Rename it.")
