"""Whatever may be a person's name in a test set of any form: a folder, a pairs file, a table."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import Iterator, Sequence

from data_prep.lists.real_names import is_identifier, without_language
from face_io.errors import InputError
from face_io.lists.folders import scan_images
from face_io.lists.label_table import LabelTable, is_label_table
from face_io.lists.list_files import names_file
from face_io.people import person_key
from face_io.text.cells import IMAGE_ENDING
from face_io.text.lines import read_lines, read_names
from face_io.text.paths import clean_path
from face_io.text.separators import BETWEEN_CELLS

# Numbers of fewer digits are counts and labels, or recur in unrelated sets.
_FEWEST_DIGITS_OF_A_PERSON = 6
# The number of an image, as in Name_0001, has at least so many, unless an ending follows it.
_FEWEST_DIGITS_OF_AN_IMAGE = 3

_AFTER_IMAGE = re.compile(rf"({IMAGE_ENDING})\s")
_BETWEEN_NAMES = re.compile(r'[\t;|\[\]{}]|": ?')
_NUMBER_CELL = re.compile(r"(?:^|\s)[-+]?\d+(?:\.\d*)?(?=\s|$)")
_ENDING = re.compile(rf"{IMAGE_ENDING}$")
_IMAGE_NUMBER = re.compile(r"[-_ ](\d+)$")
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
# A bullet or a number before a name, and a remark in brackets or a comment after it.
_DECORATION = re.compile(r"^([-*+\u2022]|\d+[.)])\s+|\s*\([^()]*\)|\s+#.*")
_NUMBERED_FOLDER = re.compile(rf'(?<![^{BETWEEN_CELLS}"/])(\d+)/')


def names_in(source: Path) -> list[str]:
    """Whatever may be a name in a folder, a pairs file, a list, a table or a file of names.

    Every cell and every folder of a path counts: a person too many costs less than one who leaks.
    """
    if source.is_dir():
        certain = sorted(entry.name for entry in source.iterdir() if entry.is_dir())
        paths, _ = scan_images(source)
        cells = certain + paths
    else:
        lines = [_with_bare_form(line) for _, line in read_lines(source)]
        certain = _numbered_people(source, lines)
        cells = [cell for line in lines for cell in _cells(line)]
        cells += read_names(names_file(source)) or []

    candidates = []
    for cell in dict.fromkeys(cells):
        candidates += _names_in_cell(cell)
    name_of_key = {}
    for name in dict.fromkeys(candidates):
        if _may_be_a_name(name):
            name_of_key[person_key(name)] = name
    for name in certain:
        if name.isdecimal():
            name_of_key[name] = name
    if not name_of_key:
        raise InputError(f"{source} names nobody, so it would exclude nobody")
    return list(name_of_key.values())


def _with_bare_form(line: str) -> str:
    """The line without JSON's escapes. If it has decoration, a copy without that goes before it."""
    line = _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), line)
    bare = _DECORATION.sub("", line)
    return line if bare == line else f"{bare}\t{line}"


def _numbered_people(source: Path, lines: Sequence[str]) -> list[str]:
    """Short numbers are people only in a person's place: a column, a folder, or a file of them."""
    if is_label_table(source):
        table = LabelTable(source)
        if table.person_column:
            return table.people()
    if all(line.isdecimal() for line in lines):
        return list(lines)
    return [folder for line in lines for folder in _NUMBERED_FOLDER.findall(line)]


def _may_be_a_name(text: str) -> bool:
    if text.isdecimal():
        return len(text) >= _FEWEST_DIGITS_OF_A_PERSON
    return any(map(str.isalpha, text))


def _cells(line: str) -> Iterator[str]:
    """Commas, numbers and spaces may part cells or belong to a name, so it is read both ways."""
    line = _AFTER_IMAGE.sub("\\1\t", line)
    for field in _BETWEEN_NAMES.split(line):
        parts = next(csv.reader([field], skipinitialspace=True), [])
        for part in parts:
            yield from _cells_between_spaces(part)
        for text in [*parts, field]:
            yield from _names_with_comma(text)


def _cells_between_spaces(text: str) -> list[str]:
    """What lies between the numbers, and each word that is a whole name or path by itself."""
    words = text.split()
    cells = _NUMBER_CELL.split(text)
    cells += [word for word in words if "_" in word or "/" in word or word.isdecimal()]
    cells += [word for word in words if is_identifier(word)]
    if words and words[0].isdecimal():  # A name may start with a number, as 50 Cent does.
        up_to_next_number = _NUMBER_CELL.split(text.strip())[1]
        cells.append(" ".join([words[0], *up_to_next_number.split()]))
    return cells


def _names_with_comma(text: str) -> list[str]:
    """`Downey, Jr.` is one name, and so is a family name before the given one."""
    if text.count(",") != 1 or re.search(r"[\d/_]", text):
        return []
    family, given = text.split(",")
    return [text, f"{given} {family}"]


def _names_in_cell(cell: str) -> list[str]:
    """The cell's folders if it is a path, and its last part with and without an image's number."""
    unquoted = without_language(cell.strip()).strip(" \"'")
    *folders, last = clean_path(unquoted).split("/")
    stem = _ENDING.sub("", last)
    is_image = stem != last

    names = list(folders)
    if not is_image or (not folders and not stem.isdecimal()):
        names.append(stem)
    number = _IMAGE_NUMBER.search(stem)
    if number and (is_image or len(number[1]) >= _FEWEST_DIGITS_OF_AN_IMAGE):
        names.append(stem[: number.start()])
    return names
