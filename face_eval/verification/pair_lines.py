"""The lines of a pairs file: LFW's forms, two paths and a label, or CALFW's two lines a pair."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple, Sequence

from face_io.errors import InputError
from face_io.text import separators
from face_io.text.paths import clean_path, is_image_name
from face_io.text.tables import path_cell

FORMS = (
    "`name i j`, `name i other j`, `path path 1` (0 for different people), "
    "or `path 1` for each of a pair's two images"
)
_LABELS = {
    **dict.fromkeys(("1", "true", "yes", "same"), True),
    **dict.fromkeys(("0", "-1", "false", "no", "different"), False),
}
_WHOLE_NUMBER = re.compile(r"([-+]?\d{1,9})(\.0*)?([eE]\+00)?")


class Pair(NamedTuple):
    """Two images, and whether they show one person. In LFW's forms, a path has no ending."""

    first: str
    second: str
    same: bool


class Half(NamedTuple):
    """One line of the two-line form. The mark is 0 for different people."""

    image: str
    mark: int


def parse_line(line: str) -> Pair | Half | None:
    """What a line holds, or None if it has none of the forms.

    >>> parse_line("Ann_Lee 1 2")
    Pair(first='Ann_Lee/Ann_Lee_0001', second='Ann_Lee/Ann_Lee_0002', same=True)
    """
    readings = [_filled(cells) for _, cells in separators.readings(line, at_spaces_too=True)]
    for parse in (_pair, _half):
        for cells in readings:
            record = parse(cells)
            if record:
                return record
    return None


def pair_line(pair: Pair) -> str:
    """The line that `parse_line` reads back as this pair."""
    line = f"{_path_cell(pair.first)}\t{_path_cell(pair.second)}\t{pair.same:d}"
    if parse_line(line) != (clean_path(pair.first), clean_path(pair.second), pair.same):
        raise InputError(
            f"a pairs file cannot hold both {pair.first!r} and {pair.second!r}. "
            "Rename the one that has a space at its end or a line break."
        )
    return line


def _path_cell(path: str) -> str:
    cell = path_cell(path)
    if not _is_path(cell):  # With neither a folder nor an ending, it would pass for a person.
        cell = f"./{cell}"
    if '"' in cell or "\t" in cell:
        cell = separators.quoted(cell)
    return cell


def join_halves(file: Path, halves: Sequence[tuple[int, Half]]) -> list[Pair]:
    """The pairs that successive lines make. `halves` has each line's number and content."""
    pairs = []
    for (_, first), (number, second) in zip(halves[::2], halves[1::2]):
        if first.mark != second.mark:
            raise InputError(
                f"{file}, line {number}: {second.image} is marked {second.mark}, but its partner "
                f"{first.image} {first.mark}. Both lines of a pair have one mark. Is a line "
                "missing, or is this a list of images? make_pairs draws pairs from a list."
            )
        pairs.append(Pair(first.image, second.image, first.mark != 0))
    if len(halves) % 2:
        number, last = halves[-1]
        raise InputError(
            f"{file}, line {number}: {last.image} has no partner. Is the file cut off?"
        )
    return pairs


def _filled(cells: list[str]) -> list[str]:
    """The cells less a spreadsheet's empty ones at either end, or none if one between is empty."""
    filled = [index for index, cell in enumerate(cells) if cell]
    if not filled or len(filled) != filled[-1] - filled[0] + 1:
        return []
    return [cells[index] for index in filled]


def _pair(cells: list[str]) -> Pair | None:
    if len(cells) == 4:
        return _lfw_pair(*cells)
    if len(cells) != 3:
        return None
    first, second, third = cells
    return (
        _lfw_pair(first, second, first, third)
        or _path_pair(first, second, label=third)
        or _path_pair(second, third, label=first)
    )


def _lfw_pair(person: str, number: str, other_person: str, other_number: str) -> Pair | None:
    first = _lfw_image(person, number)
    second = _lfw_image(other_person, other_number)
    if not first or not second:
        return None
    return Pair(first, second, person == other_person)


def _path_pair(first: str, second: str, label: str) -> Pair | None:
    same = _label(label)
    if same is None or not _is_path(first) or not _is_path(second):
        return None
    return Pair(clean_path(first), clean_path(second), same)


def _half(cells: list[str]) -> Half | None:
    if len(cells) != 2 or not is_image_name(cells[0]):
        return None
    mark = _whole_number(cells[1])
    if mark is None or mark < 0:
        return None
    return Half(clean_path(cells[0]), mark)


def _lfw_image(person: str, cell: str) -> str | None:
    number = _whole_number(cell)
    if number is None or number < 0 or _is_path(person):
        return None
    return f"{person}/{person}_{number:04d}"


def _label(cell: str) -> bool | None:
    number = _whole_number(cell)
    spelling = cell.lower() if number is None else str(number)
    return _LABELS.get(spelling)


def _whole_number(cell: str) -> int | None:
    match = _WHOLE_NUMBER.fullmatch(cell)
    return int(match[1]) if match else None


def _is_path(cell: str) -> bool:
    return is_image_name(cell) or "/" in cell or "\\" in cell
