"""Drawing pairs at random from labelled images."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_eval.verification.pair_lines import Pair, pair_line
from face_eval.verification.pairs import FOLDS
from face_io.errors import InputError
from face_io.lists.listing import indices_by_label
from face_io.text.cells import require_storable
from face_io.text.lines import write_lines

_FEWEST_PEOPLE_PER_FOLD = 5


def write_random_pairs(
    file: Path, paths: Sequence[str], labels: np.ndarray, per_kind: int, seed: int
) -> str:
    """Up to `per_kind` different pairs of each kind. Returns what it made."""
    require_storable(paths, "the pairs' images")
    random = np.random.default_rng(seed)
    people = indices_by_label(labels)
    people = [people[index] for index in random.permutation(len(people))]
    people.sort(key=lambda own: len(own) < 2)  # So that every fold gets its share of the repeated.
    repeated = sum(len(own) > 1 for own in people)
    if len(people) < 2:
        raise InputError("the images show one person, and pairs need two. Give each a folder.")
    folds = FOLDS if repeated >= FOLDS * _FEWEST_PEOPLE_PER_FOLD and per_kind >= FOLDS else 1
    drawn = []
    if repeated:
        drawn = [_draw(people[fold::folds], per_kind // folds, random) for fold in range(folds)]
    count = min((len(kind) for fold in drawn for kind in fold), default=0)
    if 2 * count * folds < FOLDS:
        raise InputError(
            f"only {count} same-person pairs can be made, and {FOLDS // 2} are needed. Add images "
            "or people."
        )
    lines = [f"{folds}\t{count}"]
    for fold in drawn:
        for same, kind in zip((True, False), fold):
            lines += [pair_line(Pair(paths[a], paths[b], same)) for a, b in kind[:count]]
    write_lines(file, lines)
    layout = f"{folds} folds that share nobody" if folds > 1 else "one fold"
    return f"{2 * count * folds:,} pairs in {layout}"


def _draw(
    people: list[np.ndarray], count: int, random: np.random.Generator
) -> tuple[list[tuple[int, ...]], ...]:
    """People are drawn evenly, so that those with many images do not decide the score."""
    repeated = [own for own in people if len(own) > 1]
    same: dict[tuple[int, ...], None] = {}
    different: dict[tuple[int, ...], None] = {}

    def one_of(items: Sequence[Any], draw: float) -> Any:
        return items[int(draw * len(items))]

    def two_of(items: Sequence[Any], first: float, second: float) -> tuple[Any, Any]:
        place = int(first * len(items))
        step = 1 + int(second * (len(items) - 1))
        return items[place], items[(place + step) % len(items)]

    attempts = 6 * count  # Limited, because small sets run out of pairs.
    for draws in random.random((attempts, 7)).tolist():
        own = one_of(repeated, draws[0]).tolist()
        same[tuple(sorted(two_of(own, draws[1], draws[2])))] = None
        one, other = two_of(people, draws[3], draws[4])
        different[tuple(sorted([one_of(one, draws[5]), one_of(other, draws[6])]))] = None
        if min(len(same), len(different)) >= count:
            break
    return list(same)[:count], list(different)[:count]
