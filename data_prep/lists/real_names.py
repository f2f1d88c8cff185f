"""The names behind the identifiers that some sets give their people."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import Iterator, Mapping

from face_io.errors import InputError
from face_io.people.names import cell_key
from face_io.text.lines import is_title, read_lines
from face_io.text.separators import BETWEEN_CELLS, SEPARATORS
from face_io.text.tables import find_header, read_rows

_IDENTIFIER = re.compile(r"[a-z]{0,2}\d+|m\.0\w+")
_IDENTIFIER_COLUMNS = ("class_id", "identifier", "subject_id", "person_id", "mid", "id")
_IDENTIFIER_AND_NAME = re.compile(rf'"?([^{BETWEEN_CELLS}"]+)"? *([{SEPARATORS} ]) *(.+)')
_LANGUAGE = re.compile(r"@[a-z]{2,3}(-\w+)*$")


def is_identifier(name: str) -> bool:
    """Whether it is like 0000045, n000012 or m.01: CASIA-WebFace's, VGGFace2's or MS-Celeb's."""
    return _IDENTIFIER.fullmatch(name) is not None


def without_language(name: str) -> str:
    """MS-Celeb ends each name with its language, as in `Ann Lee@en`."""
    return _LANGUAGE.sub("", name)


def all_names(name: str, real_names: Mapping[str, list[str]]) -> list[str]:
    """`name` itself, and then the real names that it stands for."""
    if not real_names:
        return [name]
    return [name, *real_names.get(cell_key(name), [])]


def read_real_names(file: Path) -> dict[str, list[str]]:
    """Each identifier's names. It may have several, since MS-Celeb has a line per language."""
    real_names: dict[str, list[str]] = {}
    for identifier, name in _identifiers_and_names(file):
        real_names.setdefault(cell_key(identifier), []).append(without_language(name))
    if not real_names:
        raise InputError(f"{file} has no line with an identifier and a name")
    return real_names


def _identifiers_and_names(file: Path) -> Iterator[tuple[str, str]]:
    """They are in the first two columns, unless a header row puts them elsewhere."""
    header = find_header(file, "name") if file.is_file() else None
    column = header.column(_IDENTIFIER_COLUMNS) if header else None
    if header and column and header.names[:2] != [column, "name"]:
        for row in read_rows(file, header):
            yield row.text(column), row.text("name")
    else:
        yield from _first_two_columns(file)


def _first_two_columns(file: Path) -> Iterator[tuple[str, str]]:
    has_started = False
    for number, line in read_lines(file):
        match = _IDENTIFIER_AND_NAME.fullmatch(line)
        if match:
            has_started = True
            identifier, separator, rest = match.groups()
            if separator == " ":  # Further spaces belong to the name.
                separator = "\t"
            cells = next(csv.reader([rest], delimiter=separator))
            yield identifier, cells[0]
        elif has_started or not is_title(line):
            raise InputError(f"{file}, line {number}: {line!r} is not an identifier and a name")
