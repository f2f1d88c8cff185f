"""Pairs files: LFW's own format, or lines of two paths and 1 (same person) or 0."""

from __future__ import annotations

import csv
import functools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Sequence

import numpy as np

from data_prep.lists.people import normalised
from face_io.errors import InputError
from face_io.lookup import locate, matches
from face_io.text.lines import read_lines
from face_io.text.listing import batch_depth, clean_path, folders_of, is_image_name

FOLDS = 10
_FORMS = "`name i j`, `name i other j`, or `path path 1` (0 for different people)"


@dataclass(frozen=True)
class Pairs:
    file: Path
    images: list[str]  # Each once. Those named in LFW's way have no file ending.
    members: np.ndarray  # pairs x 2 indices into `images`
    same: np.ndarray
    folds: np.ndarray
    dealt: bool  # The file had one fold, so pair i went to fold i mod 10.

    @functools.cached_property
    def names(self) -> list[str]:
        """Each image's person: its first folder, below any that hold batches of people."""
        depth = batch_depth(self.images)
        return [image.split("/")[depth] for image in self.images]

    @functools.cached_property
    def people(self) -> np.ndarray:
        return np.unique(self.names, return_inverse=True)[1]

    def outsiders(self, paths: Sequence[str], people: Mapping[str, str] | None) -> list[str]:
        """The paths that show nobody in the pairs, by any of their folders or their listed name."""
        tested = set(map(normalised, self.names))
        own = {index for found in matches(self.images, paths) for index in found}
        return [
            path
            for index, path in enumerate(paths)
            if index not in own
            and tested.isdisjoint(
                map(normalised, [*folders_of(path), (people or {}).get(path, "")])
            )
        ]

    def locate(self, paths: Sequence[str], place: object) -> np.ndarray:
        """For each of `images`, its index in `paths`."""
        return locate(self.images, paths, place, self.file)


def pairs_of(
    file: Path, rows: Sequence[tuple[str, str, bool]], folds: Sequence[int] | None
) -> Pairs:
    """Without `folds`, the pairs are dealt out to ten."""
    numbers: dict[str, int] = {}
    members = [[numbers.setdefault(image, len(numbers)) for image in row[:2]] for row in rows]
    assigned = np.arange(len(rows)) % FOLDS if folds is None else np.array(folds)
    return Pairs(
        file,
        list(numbers),
        np.array(members),
        np.array([row[2] for row in rows]),
        assigned,
        folds is None,
    )


def read_pairs(file: Path) -> Pairs:
    header: list[int] = []
    rows: list[tuple[str, str, bool]] = []
    for number, line in read_lines(file):
        readings = [_cells(line, separator) for separator in "\t,; "]
        pair = next(filter(None, map(_parse_pair, readings)), None)
        counts = re.findall(r"[^\s,;\"]+", line)
        if pair:
            rows.append(pair)
        elif not rows and not header and len(counts) <= 2 and all(map(str.isdecimal, counts)):
            header = list(map(int, counts))
        elif rows or header:  # Before both, it is a title or a row of column names.
            raise InputError(f"{file}, line {number}: {line!r} is not {_FORMS}")

    fold_count, per_kind = [1, *header][-2:] if header else (1, None)
    if per_kind is not None and len(rows) != 2 * fold_count * per_kind:
        raise InputError(
            f"{file} has {len(rows):,} pairs, but its header promises "
            f"{2 * fold_count * per_kind:,}. Is the file cut off?"
        )
    same = np.array([row[2] for row in rows])
    if len(rows) < FOLDS or same.all() or not same.any():
        raise InputError(
            f"{file} has {same.sum():g} same-person and {len(same) - same.sum():g} other pairs, "
            f"but needs both kinds, and {FOLDS} in all. A line is {_FORMS}."
        )
    folds = [index // (len(rows) // fold_count) for index in range(len(rows))]
    return pairs_of(file, rows, folds if fold_count > 1 else None)


def _cells(line: str, separator: str) -> list[str]:
    line = line.replace("\t", " ") if separator == " " else line
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells if cell.strip()]


def _parse_pair(cells: list[str]) -> tuple[str, str, bool] | None:
    numeric = [bool(re.fullmatch(r"\d{1,9}(\.0*)?", cell)) for cell in cells]
    if len(cells) == 3 and numeric[1] and numeric[2]:
        return _lfw_name(cells[0], cells[1]), _lfw_name(cells[0], cells[2]), True
    if len(cells) == 4 and numeric[1] and numeric[3]:
        return _lfw_name(*cells[:2]), _lfw_name(*cells[2:]), cells[0] == cells[2]
    if len(cells) == 3 and all(map(is_image_name, cells[:2])) and numeric[2]:
        first, second = map(clean_path, cells[:2])
        return (first, second, float(cells[2]) == 1) if float(cells[2]) <= 1 else None
    return None


def _lfw_name(person: str, number: str) -> str:
    return f"{person}/{person}_{int(float(number)):04d}"
