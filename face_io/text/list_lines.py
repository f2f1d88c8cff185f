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
from face_io.text.cells import IMAGE_ENDING, goes_on_after_image
from face_io.text.lines import names_an_image
from face_io.text.paths import clean_path, is_image_name

Label = Union[int, str, None]  # A number, a name, or neither.

_NUMBER = r"[-+]?\d+(?:[.,]\d*)?(?:[eE][-+]?\d\d?)?"
_AROUND_IMAGE = re.compile(rf'(.*?{IMAGE_ENDING}"?)(?:([\s,;]+)(.*))?')
_LEADING_NUMBER = re.compile(r'("?)(?P<number>\d+(\.\d*)?)\1(?P<gap>[\s,;]+)(?P<rest>.+)')
_LAST_NUMBER = re.compile(r'(.*?[^\s,;])[\s,;]+"?([-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d\d?)?)"?')
_CELL_AND_PATH = re.compile(r"([^\s,;/]+)([\s,;]+)(.+)")
_MORE_THAN_A_NAME = re.compile(r"^#|_\S* |\S \S*_| (train|val|test)$")
_LITERAL = re.compile(r"(\.?/.*) (\d{1,15})")
_SECOND_LITERAL = re.compile(r'[\s,;"]\.?/')
_INSIGHTFACE_CELLS = (1, 5, 15)  # After the path: a label, then a box, then five points.


def parse_line(line: str, root: Path) -> tuple[str, Label]:
    literal = _LITERAL.fullmatch(line)
    if literal and _is_one_path(literal[1]):
        return literal[1], int(literal[2])
    match = _AROUND_IMAGE.fullmatch(line)
    if not match or names_an_image(match[3] or ""):
        return _without_ending(line, root)

    start, gap, after = match.groups()
    before, path = _leading_numbers(start, gap, root)
    if _has_cell_before(path, root, has_label=bool(after or before)):
        raise InputError(
            f"{line!r} has another cell before the path. Put a label or a name after the path, or "
            "give a header row with `path` and `person`."
        )
    if not after:
        return path, _number(before[-1], line) if before else None
    if not before:
        return path, _label(after, gap, line)
    cells = re.findall(r'[^\s,;"]+', after)
    if before not in (["0"], ["1"]) or len(cells) not in _INSIGHTFACE_CELLS:
        raise InputError(
            f"{line!r} has numbers on both sides of the path, so the label is not known. "
            "Keep one, or give a header row with `path` and `person`."
        )
    return path, _number(cells[0], line)


def _has_cell_before(path: str, root: Path, has_label: bool) -> bool:
    """As in `Ann_Lee Ann_Lee/1.jpg`. A real path may hold the same separators."""
    match = _CELL_AND_PATH.fullmatch(path)
    if not match or _exists(path, root):
        return False
    cell, gap, rest = match.groups()
    return "\t" in gap or _exists(rest, root) or (not has_label and rest.startswith(f"{cell}/"))


def _is_one_path(text: str) -> bool:
    return is_image_name(text) and not _SECOND_LITERAL.search(text)


def _exists(path: str, root: Path) -> bool:
    return os.path.isfile(os.path.join(root, clean_path(_unquoted(path))))


def _unquoted(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return cell[1:-1].replace('""', '"')
    return cell


def _leading_numbers(start: str, gap: str | None, root: Path) -> tuple[list[str], str]:
    """The cells of numbers before a path, and that path. `gap` is the separator after it.

    A path may start with a number too, as `50 Cent/1.jpg` does. The number is a cell if it is the
    line's only label, if the line's own separator follows it, or if the files say so.
    """
    numbers: list[str] = []
    while len(numbers) < 2 and (match := _LEADING_NUMBER.fullmatch(start)):
        if "\t" not in match["gap"]:
            is_cell = gap is None or (match["gap"] == gap and gap != " ")
            if _exists(start, root) or not (is_cell or _exists(match["rest"], root)):
                break
        numbers.append(match["number"])
        start = match["rest"]
        gap = gap or match["gap"]
    return numbers, _unquoted(start)


def _without_ending(line: str, root: Path) -> tuple[str, Label]:
    """A path that does not end where its first image ending does. FaceScrub has some with none."""
    if _exists(line, root):
        return _unquoted(line), None
    if match := _LAST_NUMBER.fullmatch(line):
        path = _unquoted(match[1])
        is_path = "/" in path.replace("\\", "/") and not goes_on_after_image(path)
        if is_path or _exists(path, root):
            return path, _number(match[2], line)
    raise _not_a_record(line)


def _label(text: str, gap: str, line: str) -> int | str:
    cell = _unquoted(text)
    if re.fullmatch(_NUMBER, cell):
        # After a comma, another comma parts two cells, and is no decimal point.
        return _number(cell if "," in gap else cell.replace(",", "."), line)
    separator = gap.strip(" ") or " "
    is_quoted = cell != text and '"' not in cell
    if separator == " ":
        has_more_cells = any(re.fullmatch(_NUMBER, word) for word in re.split(r"[\s,;]+", cell))
        has_more_cells |= bool(_MORE_THAN_A_NAME.search(cell))
    else:
        has_more_cells = separator[0] in cell
    if has_more_cells and not is_quoted:
        raise _not_a_record(line)
    return cell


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
