"""What parts the cells of a line: a comma, a semicolon, a tab or spaces.

Users' files do not say which, so every reader guesses by the rules here. One that knows what a
line must hold takes the first of its `readings` that fits. One whose cells cannot hold a separator,
such as numbers, takes its `words`. One that must find a path first, since a path may hold
anything, looks at the `GAP` after it.
"""

from __future__ import annotations

import csv
import re
from contextlib import ExitStack
from typing import Any, Iterable, Iterator, NamedTuple

from face_io.limits import TABLE_LINE_CHARACTERS

SEPARATORS = ",;\t"  # In order of preference. A space counts only where none of these will do.
SPACE = " "

# Parts of patterns. The first goes within square brackets.
BETWEEN_CELLS = r"\s,;"
GAP = rf"[{BETWEEN_CELLS}]+"

_WORD = re.compile(rf'[^{BETWEEN_CELLS}"]+')


class Reading(NamedTuple):
    """One way to cut a line. The cells are without their quotes and the spaces around them."""

    separator: str
    cells: list[str]


def readings(line: str, at_spaces_too: bool = False) -> Iterator[Reading]:
    """The line cut at each separator in turn, starting with the one that it has most of.

    >>> next(readings('a.jpg;"Lee, Ann";3'))
    Reading(separator=';', cells=['a.jpg', 'Lee, Ann', '3'])
    """
    for separator in sorted(SEPARATORS, key=line.count, reverse=True):
        yield Reading(separator, _cells(line, separator))
    if at_spaces_too:
        yield Reading(SPACE, _cells(line.replace("\t", SPACE), SPACE))


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv_reader([line], separator))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def csv_reader(lines: Iterable[str], separator: str) -> Any:
    """A `csv.reader` of these lines, which takes cells of any length that a line may have."""
    return csv.reader(_with_room_for_cells(lines), delimiter=separator, skipinitialspace=True)


def _with_room_for_cells(lines: Iterable[str]) -> Iterator[str]:
    """The csv module's limit holds for the whole process, so it is raised only while it must be."""
    with ExitStack() as restoring:
        for line in lines:
            if len(line) > csv.field_size_limit():
                earlier = csv.field_size_limit(max(len(line), TABLE_LINE_CHARACTERS))
                restoring.callback(csv.field_size_limit, earlier)
            yield line


def words(text: str) -> list[str]:
    """The cells of a text in which no cell holds a separator, a space or a quote."""
    return _WORD.findall(text)


def separator_of(gap: str) -> str:
    """The separator in what lies between two cells, where spaces may pad it."""
    return gap.strip(SPACE)[:1] or SPACE


def numbers_in(text: str) -> list[float] | None:
    """The cells as numbers, or None if one is no number.

    A comma is a decimal point where semicolons or tabs part the cells.

    >>> numbers_in("1,5;2"), numbers_in("1,5 2")
    ([1.5, 2.0], [1.0, 5.0, 2.0])
    """
    if ";" in text or "\t" in text:
        text = text.replace(",", ".")
    try:
        return list(map(float, words(text)))
    except ValueError:
        return None


def unquoted(cell: str) -> str:
    """A cell without the quotes that a CSV file puts around it."""
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return cell[1:-1].replace('""', '"')
    return cell


def quoted(text: str) -> str:
    """The cell from which `unquoted` gives that text."""
    return '"' + text.replace('"', '""') + '"'
