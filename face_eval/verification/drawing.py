"""Drawing pairs at random from labelled images."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_eval.verification.pairs import FOLDS
from face_io.errors import InputError
from face_io.text.listing import indices_by_label
from face_io.text.tables import open_table, path_cell

_FEWEST_PEOPLE_PER_FOLD = 5


def write_random_pairs(
    file: Path, paths: Sequence[str], labels: np.ndarray, per_kind: int, seed: int
) -> str:
    """Up to `per_kind` different pairs of each kind. Returns what it made."""
    random, people = np.random.default_rng(seed), indices_by_label(labels)
    people = sorted(
        (people[index] for index in random.permutation(len(people))), key=lambda own: len(own) < 2
    )
    repeated = sum(len(own) > 1 for own in people)
    folds = FOLDS if repeated >= FOLDS * _FEWEST_PEOPLE_PER_FOLD and per_kind >= FOLDS else 1
    drawn = (
        [_draw(people[fold::folds], per_kind // folds, random) for fold in range(folds)]
        if repeated and len(people) > 1
        else [([], [])]
    )
    count = min(len(kind) for fold in drawn for kind in fold)
    if 2 * count * folds < FOLDS:
        raise InputError(
            f"only {count} same-person pairs can be made, and {FOLDS // 2} are needed. Add images "
            "or people."
        )
    with open_table(file) as table:
        table.write(f"{folds}\t{count}\n")
        for fold in drawn:
            for flag, kind in zip((1, 0), fold):
                table.writelines(
                    f"{path_cell(paths[a])}\t{path_cell(paths[b])}\t{flag}\n"
                    for a, b in kind[:count]
                )
    return f"{2 * count * folds:,} pairs in " + (
        f"{folds} folds that share nobody" if folds > 1 else "one fold"
    )


def _draw(
    people: list[np.ndarray], count: int, random: np.random.Generator
) -> tuple[list[tuple[int, ...]], ...]:
    """People are drawn evenly, so that those with many images do not decide the score."""
    repeated = [own for own in people if len(own) > 1]
    same: dict[tuple[int, ...], None] = {}
    different: dict[tuple[int, ...], None] = {}

    def two_of(items: Sequence[Any], first: float, second: float) -> tuple[Any, Any]:
        place = int(first * len(items))
        return items[place], items[(place + 1 + int(second * (len(items) - 1))) % len(items)]

    for a, b, c, d, e, f, g in random.random(
        (6 * count, 7)
    ).tolist():  # Small sets run out of pairs.
        same[tuple(sorted(two_of(repeated[int(a * len(repeated))].tolist(), b, c)))] = None
        one, other = two_of(people, d, e)
        different[tuple(sorted([one[int(f * len(one))], other[int(g * len(other))]]))] = None
        if min(len(same), len(different)) >= count:
            break
    return list(same)[:count], list(different)[:count]
