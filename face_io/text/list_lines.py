"""One line of a list file, in the layouts that face projects write.

    path                    path label              label path
    path name               index label path        (MXNet's im2rec)
    0|1 path label [box [landmarks]]                (insightface; the flag says if it is aligned)

Errors do not name the file and line, which the caller adds.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Union

from face_io.errors import InputError
from face_io.text.cells import (
    IMAGE_ENDING,
    goes_on_after_image,
    is_one_literal_path,
    names_an_image,
)
from face_io.text.paths import clean_path
from face_io.text.separators import BETWEEN_CELLS, GAP, SPACE, separator_of, unquoted, words

Label = Union[int, str, None]  # A number, a name, or neither.

_EXPONENT = r"(?:[eE][-+]?\d\d?)?"
_NUMBER = re.compile(rf"[-+]?\d+(?:[.,]\d*)?{_EXPONENT}")
_AROUND_IMAGE = re.compile(rf'(?P<start>.*?{IMAGE_ENDING}"?)(?:(?P<gap>{GAP})(?P<after>.*))?')
_LEADING_NUMBER = re.compile(rf'("?)(?P<number>\d+(\.\d*)?)\1(?P<gap>{GAP})(?P<rest>.+)')
_LAST_NUMBER = re.compile(
    rf'(?P<path>.*?[^{BETWEEN_CELLS}]){GAP}"?(?P<number>[-+]?\d+(?:\.\d*)?{_EXPONENT})"?'
)
_CELL_AND_PATH = re.compile(rf"([^{BETWEEN_CELLS}/]+)({GAP})(.+)")
# A comment, a name with underscores beside another word, or the name of a split.
_MORE_THAN_A_NAME = re.compile(r"^#|_\S* |\S \S*_| (train|val|test)$")
_LITERAL = re.compile(r"(?P<path>\.?/.*) (?P<number>\d{1,15})")
_INSIGHTFACE_CELLS = (1, 5, 15)  # After the path: a label, then a box, then five points.


def parse_line(line: str, root: Path) -> tuple[str, Label]:
    """The path and the label. Where the line leaves a doubt, the files under `root` decide.

    >>> parse_line("7\\t50 Cent/1.jpg", Path("faces"))
    ('50 Cent/1.jpg', 7)
    """
    literal = _LITERAL.fullmatch(line)
    if literal and (is_one_literal_path(literal["path"]) or _exists(literal["path"], root)):
        return literal["path"], int(literal["number"])
    parts = _AROUND_IMAGE.fullmatch(line)
    if not parts or names_an_image(parts["after"] or ""):
        return _without_ending(line, root)

    after = parts["after"]
    before, path = _leading_numbers(parts["start"], parts["gap"], root)
    if _has_cell_before(path, root, has_label=bool(after or before)):
        raise InputError(
            f"{line!r} has another cell before the path. Put a label or a name after the path, or "
            "give a header row with `path` and `person`."
        )
    if before and after:
        return path, _insightface_label(before, after, line)
    if before:
        return path, _number(before[-1], line)
    if after:
        return path, _label(after, parts["gap"], line)
    return path, None


def _insightface_label(before: list[str], after: str, line: str) -> int:
    """The label in the one layout that has numbers on both sides of the path."""
    cells = words(after)
    if before not in (["0"], ["1"]) or len(cells) not in _INSIGHTFACE_CELLS:
        raise InputError(
            f"{line!r} has numbers on both sides of the path, so the label is not known. "
            "Keep one, or give a header row with `path` and `person`."
        )
    return _number(cells[0], line)


def _has_cell_before(path: str, root: Path, has_label: bool) -> bool:
    """Whether it is two cells, as `Ann_Lee Ann_Lee/1.jpg` is. A path may hold separators too."""
    match = _CELL_AND_PATH.fullmatch(path)
    if not match or _exists(path, root):
        return False
    cell, gap, rest = match.groups()
    if "\t" in gap or _exists(rest, root):
        return True
    return not has_label and rest.startswith(f"{cell}/")


def _exists(path: str, root: Path) -> bool:
    return os.path.isfile(os.path.join(root, clean_path(unquoted(path))))


def _leading_numbers(start: str, gap: str | None, root: Path) -> tuple[list[str], str]:
    """The cells of numbers before a path, at most two, and that path. `gap` follows the path."""
    numbers: list[str] = []
    while len(numbers) < 2:
        match = _LEADING_NUMBER.fullmatch(start)
        if not match or not _is_a_cell(match, gap, root):
            break
        numbers.append(match["number"])
        start = match["rest"]
        gap = gap or match["gap"]
    return numbers, unquoted(start)


def _is_a_cell(leading: re.Match[str], line_gap: str | None, root: Path) -> bool:
    """Whether a leading number is a cell, and not the start of a path such as `50 Cent/1.jpg`."""
    if "\t" in leading["gap"]:
        return True
    if _exists(leading.string, root):
        return False
    is_only_label = line_gap is None
    has_line_separator = leading["gap"] == line_gap and line_gap != SPACE
    return is_only_label or has_line_separator or _exists(leading["rest"], root)


def _without_ending(line: str, root: Path) -> tuple[str, Label]:
    """Parse a line whose path has no image's ending, as some of FaceScrub's, or has several."""
    if _exists(line, root):
        return unquoted(line), None
    match = _LAST_NUMBER.fullmatch(line)
    if match:
        path = unquoted(match["path"])
        looks_like_path = "/" in path.replace("\\", "/") and not goes_on_after_image(path)
        if looks_like_path or _exists(path, root):
            return path, _number(match["number"], line)
    raise _not_a_record(line)


def _label(text: str, gap: str, line: str) -> int | str:
    """The number or the name in the `text` after a path."""
    cell = unquoted(text)
    if _NUMBER.fullmatch(cell):
        if "," not in gap:  # After a comma, another parts two cells, and is no decimal point.
            cell = cell.replace(",", ".")
        return _number(cell, line)
    is_quoted = cell != text and '"' not in cell
    if not is_quoted and _is_several_cells(cell, separator_of(gap)):
        raise _not_a_record(line)
    return cell


def _is_several_cells(text: str, separator: str) -> bool:
    if separator != SPACE:
        return separator in text
    # A name may have spaces, so only the words themselves can tell.
    has_number = any(_NUMBER.fullmatch(word) for word in re.split(GAP, text))
    return has_number or bool(_MORE_THAN_A_NAME.search(text))


def _number(text: str, line: str) -> int:
    try:
        value = float(text)
    except ValueError:
        raise _not_a_record(line) from None
    if not value.is_integer() or value >= 2**53:
        raise _not_a_record(line)
    if value < 0:
        raise InputError(f"the label {value:g} is negative")
    return int(value)


def _not_a_record(line: str) -> InputError:
    return InputError(f"{line!r} is not a path and one whole-number label or name")
