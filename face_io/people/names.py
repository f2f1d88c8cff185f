"""When two spellings of a name are one person."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from decimal import Decimal
from typing import Callable, Sequence

from face_io.text.cells import BLANKS

NOBODY = ""  # The person of an image whose person is not known.

_GIVEN_NAMES = ("Na", "Nan")  # In this case alone they are names, and not missing values.
# 1,000 and 1.000 may be a thousand, so they stay text.
_WHOLE_NUMBER = re.compile(r"[-+]?\d{1,30}([.,](?!000$)0+)?|[-+]?\d\.\d{1,30}[eE]\+\d\d")
_ACCENTS = re.compile("[\u0300-\u036f]")
_PUNCTUATION = re.compile("[\\s_.,'\u2019\"-]+")
_IDLE_SPACE = re.compile(r"(?<!\d) | (?!\d)")  # Between digits it counts: 1-12 is not 11-2.


def person_key(name: str) -> str:
    """The form in which names are compared: `José_García` is `jose garcia`, and 3.0 is 3."""
    letters = unicodedata.normalize("NFKD", _without_decimals(name)).casefold()
    words = _PUNCTUATION.sub(" ", _ACCENTS.sub("", letters))
    return _IDLE_SPACE.sub("", words)


def cell_key(cell: str) -> str:
    """The form in which one column's cells are compared. Accents count here: Hà is not Hạ."""
    number = _whole_number(cell)
    if number is not None:
        return str(number)
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().replace("_", " ").split())


def _whole_number(text: str) -> int | None:
    if not _WHOLE_NUMBER.fullmatch(text):
        return None
    value = Decimal(text.replace(",", "."))
    return int(value) if value == int(value) else None


def _without_decimals(name: str) -> str:
    number = None if name.isdecimal() else _whole_number(name)
    return name if number is None else str(number)


def _is_missing(cell: str) -> bool:
    if cell in _GIVEN_NAMES:
        return False
    return cell.lower() in BLANKS or cell_key(cell) == "-1" or not person_key(cell)


def named_people(cells: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Each image's person from a column of names, in one spelling each, or NOBODY."""
    spellings = defaultdict(list)
    person_of = {}
    for cell in dict.fromkeys(cells):
        if _is_missing(cell.strip()):
            person_of[cell] = NOBODY
        else:
            spellings[cell_key(cell.strip())].append(cell)

    # Two folders are two people, however alike their names, and so are the cells that name them.
    in_doubt = set()
    for alike in spellings.values():
        if len(alike) > 1:
            in_doubt.update(alike)
    folders = set()
    for cell, path in zip(cells, paths):
        if cell in in_doubt and cell in path.split("/"):
            folders.add(cell)

    for alike in spellings.values():
        usual = next((cell for cell in alike if cell in folders), alike[0])
        for cell in alike:
            chosen = cell if cell in folders else usual
            person_of[cell] = _without_decimals(" ".join(chosen.split()))
    return [person_of[cell] for cell in cells]


def find_people(names: Sequence[str], known: Sequence[str]) -> list[int]:
    """For each of one source's people, their index among another source's, or -1.

    No two share an index. The same spelling comes first, so namesakes keep their partners.
    """
    found = [-1] * len(names)
    for key in (str, person_key):
        if -1 in found:
            _pair_the_rest(found, names, known, key)
    return found


def _pair_the_rest(
    found: list[int], names: Sequence[str], known: Sequence[str], key: Callable[[str], str]
) -> None:
    """Replace each -1 in `found` by the first free index of a known name with the same `key`."""
    taken = set(found)
    free = defaultdict(list)
    for index in reversed(range(len(known))):
        if index not in taken:
            free[key(known[index])].append(index)
    for place, name in enumerate(names):
        if found[place] != -1:
            continue
        candidates = free.get(key(name))
        if candidates:
            found[place] = candidates.pop()
