"""Pairs files: LFW's own format, or lines of two paths and 1 (same person) or 0."""

from __future__ import annotations

import csv
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

import numpy as np

from face_io.errors import InputError, first_few
from face_io.text.lines import read_lines, write_lines
from face_io.text.listing import indices_by_label, is_image_name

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

    def locate(self, paths: Sequence[str], place: object) -> np.ndarray:
        """For each of `images`, its index in `paths`."""
        found: dict[str, list[int]] = {}
        for index, path in enumerate(map(_comparable, paths)):
            found.setdefault(path, []).append(index)
            if is_image_name(path):
                found.setdefault(path.rpartition(".")[0], []).append(index)
        matches = [found.get(_comparable(image), []) for image in self.images]
        missing = [_shown(image) for image, match in zip(self.images, matches) if not match]
        if missing:
            raise InputError(
                f"{place} lacks {len(missing):,} of the {len(self.images):,} images that "
                f"{self.file} names: {first_few(missing)}"
            )
        for image, match in zip(self.images, matches):
            if len(match) > 1:
                choices = first_few([paths[index] for index in match])
                raise InputError(f"{place} has several images for {image}: {choices}. Keep one.")
        return np.array([match[0] for match in matches])


def _comparable(path: str) -> str:
    """macOS stores accented names decomposed, while lists usually have them composed."""
    return re.sub(r"^(\./)+", "", unicodedata.normalize("NFC", path))


def _shown(image: str) -> str:
    return image if is_image_name(image) else f"{image}.jpg"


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
    numbers: dict[str, int] = {}
    members = [[numbers.setdefault(image, len(numbers)) for image in row[:2]] for row in rows]
    position = np.arange(len(rows))
    folds = position % FOLDS if fold_count == 1 else position // (len(rows) // fold_count)
    return Pairs(file, list(numbers), np.array(members), same, folds, dealt=fold_count == 1)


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
        first, second = (cell.replace("\\", "/") for cell in cells[:2])
        return (first, second, float(cells[2]) == 1) if float(cells[2]) <= 1 else None
    return None


def _lfw_name(person: str, number: str) -> str:
    return f"{person}/{person}_{int(float(number)):04d}"


def write_random_pairs(
    file: Path, paths: Sequence[str], labels: np.ndarray, per_kind: int, seed: int
) -> None:
    """Up to `per_kind` different same-person pairs, then as many of different people."""
    random, people = np.random.default_rng(seed), indices_by_label(labels)
    repeated = [own for own in people if len(own) > 1]
    same: dict[tuple[int, ...], None] = {}
    different: dict[tuple[int, ...], None] = {}
    for _ in range(4 * per_kind):  # Small sets run out of new pairs.
        same[tuple(sorted(random.choice(repeated[random.integers(len(repeated))], 2, False)))] = (
            None
        )
        two = random.choice(len(people), 2, replace=False)
        different[tuple(sorted(random.choice(people[one]) for one in two))] = None
    count = min(per_kind, len(same), len(different))
    lines = [
        f"{paths[a]}\t{paths[b]}\t{flag}"
        for flag, pairs in ((1, same), (0, different))
        for a, b in list(pairs)[:count]
    ]
    write_lines(file, [str(count), *lines])
