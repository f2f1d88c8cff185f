"""Finding the people of a test set among those of a training set."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Iterator, Mapping, Sequence

from face_io.errors import InputError, first_few
from face_io.lists.folders import scan_images
from face_io.lists.label_table import LabelTable, is_label_table
from face_io.lists.list_files import names_file
from face_io.people import person_key
from face_io.people.names import cell_key
from face_io.text.cells import IMAGE_ENDING
from face_io.text.lines import is_title, read_lines, read_names
from face_io.text.paths import clean_path
from face_io.text.tables import find_header, read_rows

_IDENTIFIER = re.compile(r"[a-z]{0,2}\d+|m\.0\w+")  # As in CASIA-WebFace, VGGFace2 and MS-Celeb.
_IDENTIFIER_COLUMNS = ("class_id", "identifier", "subject_id", "person_id", "mid", "id")
_SHORTEST_NUMBER = 6  # digits. Shorter ones are counts and labels, or recur in unrelated sets.

_AFTER_IMAGE = re.compile(rf"({IMAGE_ENDING})\s")
_BETWEEN_CELLS = re.compile(r'[\t;|\[\]{}]|": ?')
_NUMBER_CELL = re.compile(r"(?:^|\s)[-+]?\d+(?:\.\d*)?(?=\s|$)")
_ENDING = re.compile(rf"{IMAGE_ENDING}$")
_IMAGE_NUMBER = re.compile(r"[-_ ]\d+$")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_DECORATION = re.compile(r"^([-*+\u2022]|\d+[.)])\s+|\s*\([^()]*\)|\s+#.*")
_NUMBERED_FOLDER = re.compile(r"(?<![^\s,;\"/])(\d+)/")
_LANGUAGE = re.compile(r"@[a-z]{2,3}(-\w+)*$")
_IDENTIFIER_AND_NAME = re.compile(r'"?([^\s,;"]+)"? *([\t,; ]) *(.+)')


@dataclass(frozen=True)
class Exclusion:
    """What one test set has in common with the training set."""

    source: Path
    read: list[str]  # What it seems to call its people.
    labels: list[int]  # Of the training set's people whom it names.
    not_compared: list[str]  # The training set's identifiers that have no name.


def find_excluded(
    people: Sequence[str], source: Path, real_names: Mapping[str, list[str]]
) -> Exclusion:
    """`real_names` is from `read_real_names`."""
    read = names_in(source)
    keys = {person_key(name) for one in read for name in _all_names(one, real_names)}
    known_as = [_all_names(person, real_names) for person in people]
    labels = [
        label for label, names in enumerate(known_as) if not keys.isdisjoint(map(person_key, names))
    ]

    nameless = [names[0] for names in known_as if all(map(_IDENTIFIER.fullmatch, names))]
    if any(person_key(identifier) in keys for identifier in nameless):
        nameless = []  # The test set uses the same identifiers.
    if 2 * len(nameless) > len(people):
        raise InputError(
            f"the people have identifiers such as {nameless[0]!r}, and {source} has none of them, "
            "so they cannot be compared. Give --names, a file with an identifier and a name on "
            "each line."
        )
    if not labels:
        _require_understood(source, read, real_names, known_as)
    return Exclusion(source, read, labels, nameless)


def _all_names(name: str, real_names: Mapping[str, list[str]]) -> list[str]:
    return [name, *real_names.get(cell_key(name), [])] if real_names else [name]


def _require_understood(
    source: Path,
    read: Sequence[str],
    real_names: Mapping[str, list[str]],
    known_as: Sequence[Sequence[str]],
) -> None:
    """A test set may share nobody with the training set, but not for want of being read."""
    nameless = [one for one in read if all(map(_IDENTIFIER.fullmatch, _all_names(one, real_names)))]
    has_identifiers = any(_IDENTIFIER.fullmatch(names[0]) for names in known_as)
    if 2 * len(nameless) > len(read) and not has_identifiers:
        raise InputError(
            f"{source} has identifiers such as {nameless[0]!r}, but the people have names. Give "
            "--names, a file with an identifier and a name on each line."
        )
    people = {person_key(name): name for names in known_as for name in names}
    for cell in read:
        words = re.findall(r"\w+", cell)
        for start in range(len(words) - 1):
            for end in range(start + 2, min(start + 5, len(words)) + 1):
                if person := people.get(person_key(" ".join(words[start:end]))):
                    raise InputError(
                        f"{source} matches nobody, though {cell!r} may mean {person}. Part the "
                        "names from the rest with tabs, or join their words with _."
                    )


def names_in(source: Path) -> list[str]:
    """Whatever may be a name in a tree, a pairs file, a list, a table or a file of names.

    Every cell and every folder of a path counts: a person too many costs less than one who leaks.
    """
    if source.is_dir():
        cells = sorted(entry.name for entry in source.iterdir() if entry.is_dir())
        sure = list(cells)
        cells += scan_images(source)[0]
    else:
        lines = [_undecorated(line) for _, line in read_lines(source)]
        cells = [cell for line in lines for cell in _cells(line)]
        sure = _numbered_people(source, lines)
        cells += read_names(names_file(source)) or []
    found = dict.fromkeys(name for cell in dict.fromkeys(cells) for name in _names_in_cell(cell))
    names = {person_key(name): name for name in found if _may_be_a_name(name)}
    names.update((name, name) for name in sure if name.isdecimal())
    if not names:
        raise InputError(f"{source} names nobody, so it would exclude nobody")
    return list(names.values())


def _undecorated(line: str) -> str:
    """A name may come with JSON's escapes, a bullet, a remark in brackets or a comment."""
    line = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), line)
    bare = _DECORATION.sub("", line)
    return line if bare == line else f"{bare}\t{line}"


def _numbered_people(source: Path, lines: Sequence[str]) -> list[str]:
    """Short numbers are people only in a person's place: a column, a folder, or a file of them."""
    if is_label_table(source) and (table := LabelTable(source)).person_column:
        return table.people()
    if all(map(str.isdecimal, lines)):
        return list(lines)
    return [folder for line in lines for folder in _NUMBERED_FOLDER.findall(line)]


def _may_be_a_name(text: str) -> bool:
    if text.isdecimal():
        return len(text) >= _SHORTEST_NUMBER
    return any(map(str.isalpha, text))


def _cells(line: str) -> Iterator[str]:
    """Commas, numbers and spaces may part cells or belong to a name, so it is read both ways."""
    for field in _BETWEEN_CELLS.split(_AFTER_IMAGE.sub("\\1\t", line)):
        parts = next(csv.reader([field], skipinitialspace=True), [])
        for part in parts:
            yield from _between_numbers(part)
        for text in [*parts, field]:
            yield from _with_comma(text)


def _between_numbers(text: str) -> Iterable[str]:
    pieces = _NUMBER_CELL.split(text)
    words = text.split()
    joined_names = [word for word in words if "_" in word or "/" in word or word.isdecimal()]
    identifiers = filter(_IDENTIFIER.fullmatch, words)
    cells = [*pieces, *joined_names, *identifiers]
    if words and words[0].isdecimal():
        cells.append(" ".join(words[:1] + _NUMBER_CELL.split(text.strip())[1].split()))  # 50 Cent
    return cells


def _with_comma(text: str) -> Iterable[str]:
    """`Downey, Jr.` is one name, and so is a family name before the given one."""
    first, comma, second = text.partition(",")
    if not comma or "," in second or re.search(r"[\d/_]", text):
        return []
    return [text, f"{second} {first}"]


def _names_in_cell(cell: str) -> Iterator[str]:
    *folders, last = clean_path(_LANGUAGE.sub("", cell.strip()).strip(" \"'")).split("/")
    yield from folders
    stem = _ENDING.sub("", last)
    person = _IMAGE_NUMBER.sub("", stem)
    is_image = stem != last
    if not is_image or (not folders and not stem.isdecimal()):
        yield stem
    # The number of an image, as in Name_0001, has three digits or more, unless an ending follows.
    if person != stem and (is_image or len(stem) - len(person) > 3):
        yield person


def read_real_names(file: Path) -> dict[str, list[str]]:
    """Each identifier's names. MS-Celeb has a line per language."""
    known: dict[str, list[str]] = {}
    for identifier, name in _identifiers_and_names(file):
        known.setdefault(cell_key(identifier), []).append(_LANGUAGE.sub("", name))
    if not known:
        raise InputError(f"{file} has no line with an identifier and a name")
    return known


def _identifiers_and_names(file: Path) -> Iterator[tuple[str, str]]:
    """From the first two columns, unless a header row puts them elsewhere."""
    header = find_header(file, "name") if file.is_file() else None
    column = header.column(_IDENTIFIER_COLUMNS) if header else None
    if header and column and header.names[:2] != [column, "name"]:
        yield from ((row.text(column), row.text("name")) for row in read_rows(file, header))
        return
    has_started = False
    for number, line in read_lines(file):
        if parts := _IDENTIFIER_AND_NAME.fullmatch(line):
            has_started = True
            identifier, separator, rest = parts.groups()
            cells = next(csv.reader([rest], delimiter=separator.replace(" ", "\t")))
            yield identifier, cells[0]
        elif has_started or not is_title(line):
            raise InputError(f"{file}, line {number}: {line!r} is not an identifier and a name")


def describe(found: Exclusion) -> list[str]:
    lines = [f"{found.source} has names such as {first_few(found.read, 3)}"]
    if not found.labels:
        lines.append(f"Warning: {found.source} matches nobody, so nobody is dropped for it")
    if found.not_compared:
        lines.append(
            f"Warning: {len(found.not_compared):,} people have only an identifier, and could not "
            f"be compared with it: {first_few(found.not_compared, 3)}. Add them to --names."
        )
    return lines
