"""Pairs of images that show one person or two, in folds, as a pairs file gives them."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Sequence

import numpy as np

from face_eval.verification.pair_lines import FORMS, Half, Pair, join_halves, parse_line
from face_eval.verification.pair_people import linked_groups, name_in_file, names_that_fit
from face_io.errors import InputError
from face_io.lists.lookup import locate, matches
from face_io.people import folders_of, person_key
from face_io.text.lines import is_title, read_lines

FOLDS = 10
_LFW_ORDER = np.arange(6000) % 600 < 300  # Ten times 300 same-person pairs and 300 others.


@dataclass(frozen=True)
class Pairs:
    file: Path
    images: list[str]  # Each once. Those named in LFW's way have no file ending.
    members: np.ndarray  # pairs x 2 indices into `images`
    same: np.ndarray
    folds: np.ndarray
    dealt: bool  # The file had one fold, so pair i went to fold i mod 10.

    @functools.cached_property
    def names(self) -> list[str] | None:
        """Each image's person, or None if no part of the paths says who is who."""
        return names_that_fit(self.images, self.members, self.same)

    @functools.cached_property
    def people(self) -> np.ndarray:
        """A number for each image's person. Without names, only the pairs tell who is the same."""
        if self.names is None:
            return linked_groups(len(self.images), self.members[self.same])
        return np.unique(self.names, return_inverse=True)[1]

    def outsiders(self, paths: Sequence[str], people: Mapping[str, str] | None) -> list[str]:
        """The paths that show nobody in the pairs, by their folders, file name or listed name."""
        listed = people or {}
        own = {paths[index] for found in matches(self.images, paths) for index in found}
        names = self.names or [listed[path] for path in own if path in listed]
        tested = set(map(person_key, names))

        def is_tested(path: str) -> bool:
            clues = [*folders_of(path), name_in_file(path), listed.get(path, "")]
            return path in own or not tested.isdisjoint(map(person_key, clues))

        return [path for path in paths if not is_tested(path)]

    def locate(self, paths: Sequence[str], place: object) -> np.ndarray:
        """For each of `images`, its index in `paths`."""
        return locate(self.images, paths, place, self.file)


def pairs_of(
    file: Path, rows: Sequence[tuple[str, str, bool]], folds: Sequence[int] | None
) -> Pairs:
    """Without `folds`, the pairs are dealt out to ten."""
    numbers: dict[str, int] = {}
    members = [[numbers.setdefault(image, len(numbers)) for image in row[:2]] for row in rows]
    same = np.array([row[2] for row in rows], bool)
    assigned = np.arange(len(rows)) % FOLDS if folds is None else np.array(folds)
    return Pairs(file, list(numbers), np.array(members), same, assigned, folds is None)


def read_pairs(file: Path) -> Pairs:
    heading, rows, halves = _read_records(file)
    if halves:
        rows = join_halves(file, halves)
        _refuse_list(file, [half for _, half in halves])
    if len(rows) == len(_LFW_ORDER) + 1 and rows[0] == parse_line("0,1,2,3"):
        del rows[0]  # The names that pandas gives to columns.
    same = np.array([row.same for row in rows], bool)
    # No row can be missing from LFW's own order, so there the heading is not needed.
    fold_count = FOLDS if np.array_equal(same, _LFW_ORDER) else _fold_count(file, heading, same)
    if len(rows) < FOLDS or same.all() or not same.any():
        raise InputError(
            f"{file} has {same.sum():g} same-person and {len(same) - same.sum():g} other pairs, "
            f"but needs both kinds, and {FOLDS} in all. A line is {FORMS}."
        )
    folds = _folds(same, fold_count, [half.mark for _, half in halves[::2]])
    pairs = pairs_of(file, rows, None if folds is None else folds.tolist())
    if pairs.names is None and names_that_fit(pairs.images, pairs.members, ~same):
        raise InputError(
            f"the labels in {file} are reversed, to judge by the images' names. "
            "Give 1 for the same person and 0 for different people."
        )
    return pairs


def _read_records(file: Path) -> tuple[list[tuple[int, str]], list[Pair], list[tuple[int, Half]]]:
    """The lines above the first record, and then either the pairs or the halves of pairs."""
    heading: list[tuple[int, str]] = []
    rows: list[Pair] = []
    halves: list[tuple[int, Half]] = []
    for number, line in read_lines(file):
        record = parse_line(line)
        if isinstance(record, Pair) and not halves:
            rows.append(record)
        elif isinstance(record, Half) and not rows:
            halves.append((number, record))
        elif isinstance(record, Pair):
            raise InputError(
                f"{file}, line {halves[-1][0]}: it names one image, but line {number} names two. "
                "Give every pair in the same form."
            )
        elif record:
            raise InputError(
                f"{file}, line {number}: {line!r} names one image, but the lines above name two"
            )
        elif rows or halves:
            raise InputError(f"{file}, line {number}: {line!r} is not {FORMS}")
        else:
            heading.append((number, line))
    return heading, rows, halves


def _refuse_list(file: Path, halves: Sequence[Half]) -> None:
    """A list of images and their people's numbers has the lines of the two-line form."""
    marked = {
        (half.image.rpartition("/")[0] or name_in_file(half.image), half.mark) for half in halves
    }
    people = {person for person, _ in marked}
    marks = {mark for _, mark in marked}
    if len(marked) == len(people) == len(marks) > 2:
        raise InputError(
            f"{file} is a list of images with a number for each person, and not of pairs. "
            "make_pairs draws pairs from it."
        )


def _fold_count(file: Path, heading: Sequence[tuple[int, str]], same: np.ndarray) -> int:
    """What the heading says. It has titles, and then perhaps `FOLDS PAIRS` or `PAIRS`."""
    counts: list[int] = []
    for number, line in heading:
        cells = re.findall(r'[^\s,;"]+', line)
        if not counts and len(cells) <= 2 and all(re.fullmatch(r"\d{1,9}", one) for one in cells):
            counts = list(map(int, cells))
        elif not is_title(line):
            raise InputError(
                f"{file}, line {number}: {line!r} is not {FORMS}. "
                "If it is a title, put # before it."
            )
    if not counts:
        return 1
    fold_count = counts[0] if len(counts) == 2 else 1
    promised = 2 * fold_count * counts[-1]
    if len(same) != promised:
        raise InputError(
            f"{file} has {len(same):,} pairs, but its header promises {promised:,}. "
            "Is the file cut off?"
        )
    return fold_count


def _folds(same: np.ndarray, fold_count: int, marks: Sequence[int]) -> np.ndarray | None:
    """None where the pairs are to be dealt out. `marks` are those of the two-line form."""
    places = np.arange(len(same))
    if fold_count > 1:
        folds = places * fold_count // len(same)
        return _by_kind(same, fold_count) if _lacks_a_kind(folds, same) else folds
    if set(marks) == set(range(FOLDS + 1)):  # Each same-person pair is marked with its fold.
        return np.where(same, np.array(marks) - 1, _by_kind(same, FOLDS))
    if marks and min(same.sum(), (~same).sum()) >= FOLDS:
        return _by_kind(same, FOLDS)
    return _by_kind(same, FOLDS) if _lacks_a_kind(places % FOLDS, same) else None


def _lacks_a_kind(folds: np.ndarray, same: np.ndarray) -> bool:
    """Whether a fold has only one kind of pair, although there are enough of each for all."""
    fold_count = folds.max() + 1
    kinds = [folds[same], folds[~same]]
    enough = min(map(len, kinds)) >= fold_count
    return enough and any(len(np.unique(kind)) < fold_count for kind in kinds)


def _by_kind(same: np.ndarray, fold_count: int) -> np.ndarray:
    """Fold n gets the n-th part of the same-person pairs, and the n-th part of the others."""
    folds = np.empty(len(same), int)
    for kind in (same, ~same):
        folds[kind] = np.arange(kind.sum()) * fold_count // kind.sum()
    return folds
