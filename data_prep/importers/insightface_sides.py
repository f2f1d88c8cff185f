"""The small files beside a train.rec. None is needed: they name its people, and check its size."""

from __future__ import annotations

import itertools
import re
from pathlib import Path
from typing import Iterator, Mapping, NamedTuple

from face_io.errors import InputError
from face_io.text.lines import checked_lines
from face_io.text.paths import clean_path

_INDEX_LINE = re.compile(r"\d{1,20}\s+(\d{1,20})")
_PROPERTY = re.compile(r"(\d{1,9}), ?\d+, ?\d+(?:\n(\d{1,12})\b)?")
_NUMBER = re.compile(r"-?\d{1,12}(\.\d*)?")
_SAFE_FOLDER = re.compile(r"\w([\w.,' -]{0,78}[\w.])?")
_CELLS_WITH_A_BOX = 7


class Property(NamedTuple):
    """What the file `property` states."""

    people: int
    images: int | None  # Only later writers state it.


def read_property(folder: Path) -> Property | None:
    """None if there is no such file in insightface's form."""
    file = folder / "property"
    if not file.is_file():
        return None
    stated = _PROPERTY.match("".join(itertools.islice(checked_lines(file), 2)))
    if not stated:
        return None
    return Property(int(stated[1]), int(stated[2]) if stated[2] else None)


def count_indexed(rec: Path) -> int | None:
    """How many records the .idx file lists, or None without one. Raises if `rec` lacks any."""
    file = rec.with_suffix(".idx")
    if not file.is_file():
        return None
    size = rec.stat().st_size
    count = 0
    for line in checked_lines(file):
        entry = _INDEX_LINE.fullmatch(line.strip())
        if not entry:
            continue
        if int(entry[1]) >= size:
            raise InputError(
                f"{rec} is cut off: {file} has a record at byte {int(entry[1]):,}, and it has only "
                f"{size:,}. Download it again. If the index is another file's, move it away."
            )
        count += 1
    return count


class _Listed(NamedTuple):
    id: int
    label: int
    folder: str


def names_in_list(file: Path, sampled_labels: Mapping[int, int]) -> dict[int, str]:
    """Each label's name: the folder that its images came from, by the .lst file.

    `sampled_labels` has the labels of some records by their ids. Raises InputError unless the list
    agrees with those, and has one folder for each label.
    """
    names: dict[int, str] = {}
    agreeing = set()
    for listed in _listed_images(file):
        if names.setdefault(listed.label, listed.folder) != listed.folder:
            raise InputError(f"{file} has several folders for the label {listed.label}")
        if sampled_labels.get(listed.id) == listed.label:
            agreeing.add(listed.id)
    if len(agreeing) < len(sampled_labels):
        raise InputError(f"{file} has other labels than the records have")
    if len(set(map(str.casefold, names.values()))) < len(names):
        raise InputError(f"{file} has several labels for one folder")
    for name in names.values():
        if not _SAFE_FOLDER.fullmatch(name):
            raise InputError(f"{file} has {name!r} for a person's folder")
    return names


def _listed_images(file: Path) -> Iterator[_Listed]:
    """im2rec's lines are `id, labels..., path`, and face2rec2's `is aligned, path, label, ...`."""
    packed_so_far = 0
    for number, line in enumerate(checked_lines(file), 1):
        cells = line.strip().split("\t")
        if cells == [""]:
            continue
        if len(cells) < 3 or not _NUMBER.fullmatch(cells[0]):
            raise _unknown_form(file, number)
        if _NUMBER.fullmatch(cells[1]):
            yield _Listed(_whole(cells[0]), _whole(cells[1]), _folder_of(cells[-1]))
        elif not _NUMBER.fullmatch(cells[2]):
            raise _unknown_form(file, number)
        elif _whole(cells[0]) or len(cells) > _CELLS_WITH_A_BOX:  # Others cannot be aligned.
            packed_so_far += 1
            yield _Listed(packed_so_far, _whole(cells[2]), _folder_of(cells[1]))


def _unknown_form(file: Path, number: int) -> InputError:
    return InputError(f"{file}, line {number}: not in the form of im2rec or of face2rec2")


def _whole(cell: str) -> int:
    return int(float(cell))


def _folder_of(path: str) -> str:
    folders = clean_path(path).rpartition("/")[0]
    return folders.rpartition("/")[2]
