"""Drawing pairs at random from labelled images."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import numpy as np

from face_eval.verification.pair_lines import Pair, pair_line
from face_eval.verification.pairs import FOLDS
from face_io.errors import InputError
from face_io.lists.listing import indices_by_label
from face_io.text.cells import require_storable
from face_io.text.lines import write_lines

_FEWEST_PEOPLE_PER_FOLD = 5
_ATTEMPTS_PER_PAIR = 6  # There is a limit, because small sets run out of pairs.


@dataclass(frozen=True)
class DrawnPairs:
    """How many pairs were written, of both kinds together, and in how many folds."""

    pairs: int
    folds: int


class _Fold(NamedTuple):
    """Each pair is the indices of two images."""

    same: list[tuple[int, int]]
    different: list[tuple[int, int]]


def write_random_pairs(
    file: Path, paths: Sequence[str], labels: np.ndarray, per_kind: int, seed: int
) -> DrawnPairs:
    """Write up to `per_kind` different pairs of each kind. `labels` has each path's person."""
    require_storable(paths, "the pairs' images")
    folds = _draw_folds(labels, per_kind, np.random.default_rng(seed))
    count = min((min(len(fold.same), len(fold.different)) for fold in folds), default=0)
    total = 2 * count * len(folds)
    if total < FOLDS:
        raise InputError(
            f"only {count} same-person pairs can be made, and {FOLDS // 2} are needed. "
            "Add images or people."
        )
    lines = [f"{len(folds)}\t{count}"]
    for fold in folds:
        for first, second in fold.same[:count]:
            lines.append(pair_line(Pair(paths[first], paths[second], True)))
        for first, second in fold.different[:count]:
            lines.append(pair_line(Pair(paths[first], paths[second], False)))
    write_lines(file, lines)
    return DrawnPairs(total, len(folds))


def _draw_folds(labels: np.ndarray, per_kind: int, random: np.random.Generator) -> list[_Fold]:
    """Ten folds that share nobody if there are enough people, else one, or none without repeats."""
    people = indices_by_label(labels)
    if len(people) < 2:
        raise InputError("the images show one person, and pairs need two. Give each a folder.")
    people = [people[index] for index in random.permutation(len(people))]
    people.sort(key=lambda own: len(own) < 2)  # So that every fold gets its share of the repeated.
    repeated = sum(len(own) > 1 for own in people)
    if not repeated:
        return []
    has_enough = repeated >= FOLDS * _FEWEST_PEOPLE_PER_FOLD and per_kind >= FOLDS
    count = FOLDS if has_enough else 1
    return [_draw_fold(people[fold::count], per_kind // count, random) for fold in range(count)]


def _draw_fold(people: list[np.ndarray], count: int, random: np.random.Generator) -> _Fold:
    """People are drawn evenly, so that those with many images do not decide the score."""
    repeated = [own for own in people if len(own) > 1]
    # These dicts serve as sets that keep their order.
    same: dict[tuple[int, int], None] = {}
    different: dict[tuple[int, int], None] = {}
    for draws in random.random((_ATTEMPTS_PER_PAIR * count, 7)).tolist():
        own_images = _one_of(repeated, draws[0])
        first, second = _two_of(own_images, draws[1], draws[2])
        same[min(first, second), max(first, second)] = None

        one_person, other_person = _two_of(people, draws[3], draws[4])
        first = _one_of(one_person, draws[5])
        second = _one_of(other_person, draws[6])
        different[min(first, second), max(first, second)] = None
        if min(len(same), len(different)) >= count:
            break
    return _Fold(list(same)[:count], list(different)[:count])


def _one_of(items: Any, draw: float) -> Any:
    """The item that a uniform number between 0 and 1 picks."""
    return items[int(draw * len(items))]


def _two_of(items: Any, first_draw: float, second_draw: float) -> tuple[Any, Any]:
    """Two different items, picked by two uniform numbers between 0 and 1."""
    place = int(first_draw * len(items))
    step = 1 + int(second_draw * (len(items) - 1))
    return items[place], items[(place + step) % len(items)]
