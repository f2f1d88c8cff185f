"""Pairs of images that show one person or two, in folds, as a pairs file gives them."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

import numpy as np

from face_eval.verification.pair_lines import FORMS, Half, Pair, join_halves, parse_line
from face_eval.verification.pair_people import linked_groups, name_in_file, names_that_fit
from face_io.errors import InputError
from face_io.lists.lookup import locate, matches
from face_io.packed.pair_file import PackedPairs, is_packed_pairs, read_packed_pairs
from face_io.people import folders_of, person_key
from face_io.text.lines import is_title, read_lines
from face_io.text.separators import words

FOLDS = 10
_LFW_ORDER = np.arange(6000) % 600 < 300  # Ten times 300 same-person pairs and 300 others.


@dataclass(frozen=True)
class Pairs:
    """K pairs among some images.

    Attributes:
        file: Where they were read, or None if they were given in memory.
        images: Each image once. Those named in LFW's way have no file ending.
        members: K x 2 indices into `images`.
        same: K truth values, for whether a pair shows one person.
        folds: K numbers of folds, from 0.
        dealt: Whether the file had one fold, so that pair i went to fold i mod 10.
        listed_names: Each image's person, where the features say it and the paths do not.
        packed: What the file holds, if that includes the images, as with lfw.bin.
    """

    file: Path | None
    images: list[str]
    members: np.ndarray
    same: np.ndarray
    folds: np.ndarray
    dealt: bool
    listed_names: list[str] | None = None
    packed: PackedPairs | None = field(default=None, repr=False)

    @property
    def title(self) -> str:
        """What messages call these pairs."""
        return "the list of pairs" if self.file is None else str(self.file)

    @property
    def fold_count(self) -> int:
        return int(self.folds.max()) + 1

    @functools.cached_property
    def names(self) -> list[str] | None:
        """Each image's person, or None if nothing says who is who."""
        return self.listed_names or names_that_fit(self.images, self.members, self.same)

    @functools.cached_property
    def people(self) -> np.ndarray:
        """A number for each image's person. Without names, only the pairs tell who is the same."""
        if self.names is None:
            return linked_groups(len(self.images), self.members[self.same])
        return np.unique(self.names, return_inverse=True)[1]

    def outsiders(self, paths: Sequence[str], people: Mapping[str, str] | None) -> list[str]:
        """The paths that show nobody in the pairs, by their folders, file name or listed name."""
        listed = people or {}
        own_images: set[str] = set()
        for found in matches(self.images, paths):
            own_images.update(paths[index] for index in found)
        names = self.names or [listed[path] for path in own_images if path in listed]
        tested_people = set(map(person_key, names))

        def is_tested(path: str) -> bool:
            clues = [*folders_of(path), name_in_file(path), listed.get(path, "")]
            return path in own_images or not tested_people.isdisjoint(map(person_key, clues))

        return [path for path in paths if not is_tested(path)]

    def locate(self, paths: Sequence[str], place: object) -> np.ndarray:
        """For each of `images`, its index in `paths`. Errors call those paths by `place`."""
        return locate(self.images, paths, place, self.title)


def pairs_of(
    file: Path | None, rows: Sequence[tuple[str, str, bool]], folds: Sequence[int] | None
) -> Pairs:
    """Pairs from rows of (first image, second image, same). Without `folds`, they are dealt out."""
    index_of: dict[str, int] = {}
    members = []
    for first, second, _ in rows:
        index_of.setdefault(first, len(index_of))
        index_of.setdefault(second, len(index_of))
        members.append((index_of[first], index_of[second]))
    same = np.array([is_same for _, _, is_same in rows], bool)
    assigned = np.arange(len(rows)) % FOLDS if folds is None else np.array(folds)
    return Pairs(file, list(index_of), np.array(members), same, assigned, dealt=folds is None)


def read_pairs(file: Path) -> Pairs:
    """Read a pairs file in any of the forms that docs/evaluation.md lists."""
    if is_packed_pairs(file):
        packed = read_packed_pairs(file)
        names = list(packed.contents)
        return Pairs(file, names, packed.members, packed.same, packed.folds, False, packed=packed)

    heading, rows, numbered_halves = _read_records(file)
    halves = [half for _, half in numbered_halves]
    if halves:
        rows = join_halves(file, numbered_halves)
        _refuse_list(file, halves)
    if len(rows) == len(_LFW_ORDER) + 1 and rows[0] == parse_line("0,1,2,3"):
        del rows[0]  # These are the names that pandas gives to columns.

    same = np.array([row.same for row in rows], bool)
    # No row can be missing from LFW's own order, so there the heading is not needed.
    fold_count = FOLDS if np.array_equal(same, _LFW_ORDER) else _fold_count(file, heading, same)
    if len(rows) < FOLDS or same.all() or not same.any():
        raise InputError(
            f"{file} has {same.sum():g} same-person and {(~same).sum():g} other pairs, "
            f"but needs both kinds, and {FOLDS} in all. A line is {FORMS}."
        )
    folds = _folds(same, fold_count, marks=[half.mark for half in halves[::2]])
    pairs = pairs_of(file, rows, None if folds is None else folds.tolist())
    refuse_reversed_labels(pairs)
    return pairs


def refuse_reversed_labels(pairs: Pairs) -> None:
    """Some tools write 0 for the same person, which would turn the score upside down."""
    if pairs.names is None and names_that_fit(pairs.images, pairs.members, ~pairs.same):
        raise InputError(
            f"the labels in {pairs.title} are reversed, to judge by the images' names. "
            "Give 1 for the same person and 0 for different people."
        )


class _Records(NamedTuple):
    """A file has either pairs or halves. The numbers are those of the lines."""

    heading: list[tuple[int, str]]  # The lines above the first record.
    pairs: list[Pair]
    halves: list[tuple[int, Half]]


def _read_records(file: Path) -> _Records:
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
            last_half_number, _ = halves[-1]
            raise InputError(
                f"{file}, line {last_half_number}: it names one image, "
                f"but line {number} names two. "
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
    return _Records(heading, rows, halves)


def _refuse_list(file: Path, halves: Sequence[Half]) -> None:
    """A list of images and their people's numbers has the lines of the two-line form."""
    marked = set()
    for half in halves:
        folder = half.image.rpartition("/")[0]
        marked.add((folder or name_in_file(half.image), half.mark))
    people = {person for person, _ in marked}
    marks = {mark for _, mark in marked}
    each_has_own_mark = len(marked) == len(people) == len(marks)
    if each_has_own_mark and len(people) > 2:
        raise InputError(
            f"{file} is a list of images with a number for each person, and not of pairs. "
            "make_pairs draws pairs from it."
        )


def _fold_count(file: Path, heading: Sequence[tuple[int, str]], same: np.ndarray) -> int:
    """The number of folds that the heading gives, as `FOLDS PAIRS`. `PAIRS` alone means one."""
    counts: list[int] = []
    for number, line in heading:
        cells = words(line)
        are_counts = len(cells) <= 2 and all(re.fullmatch(r"\d{1,9}", cell) for cell in cells)
        if are_counts and not counts:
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
    """Each pair's fold, or None if they are to be dealt out. `marks` are the two-line form's."""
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
    folds_by_kind = [folds[same], folds[~same]]
    if min(map(len, folds_by_kind)) < fold_count:
        return False
    return any(len(np.unique(own)) < fold_count for own in folds_by_kind)


def _by_kind(same: np.ndarray, fold_count: int) -> np.ndarray:
    """Fold n gets the n-th part of the same-person pairs, and the n-th part of the others."""
    folds = np.empty(len(same), int)
    for kind in (same, ~same):
        folds[kind] = np.arange(kind.sum()) * fold_count // kind.sum()
    return folds
