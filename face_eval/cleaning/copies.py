"""Finding the copies of a picture. Features say which pairs to look at, and pixels decide."""

from __future__ import annotations

from collections import defaultdict
from typing import Callable, Iterator, Optional

import numpy as np

from face_eval.cleaning.faults import DUPLICATE, SHARED_PICTURE, Fault
from face_eval.cleaning.people import People
from face_io.lists.listing import indices_by_label
from face_io.parallel import progress

# The correlation of the pictures in two rows, or None if either cannot be read.
PixelLikeness = Callable[[int, int], Optional[float]]

# benchmarks/cleaning.py chooses this on CelebA.
SAME_PIXELS = 0.95
_WORTH_A_LOOK = 0.75  # A cosine that copies exceed, as do a few different photos of one person.
_SAME_FEATURES = 0.9995  # Without pixels, nothing less is safe.
_MOST_LOOKS = 3  # For each face.
_SCORES_AT_ONCE = 1 << 22


def find_copies(
    people: People, nearest: np.ndarray, likeness: PixelLikeness
) -> dict[int, dict[int, float]]:
    """For the first row of each picture that recurs, its later rows and how alike each is.

    A face is compared with those of its own name, and of the names in its row of `nearest`.
    """
    earlier_rows: dict[int, set[int]] = defaultdict(set)
    for rows in _neighbourhoods(people.labels, nearest):
        for row, earlier in _close_pairs(people.vectors, rows):
            earlier_rows[row].add(earlier)

    first_of: dict[int, int] = {}
    copies: dict[int, dict[int, float]] = defaultdict(dict)
    for row in progress(sorted(earlier_rows), "Comparing pictures"):
        # Each is held against the first of its kind, or a video would be one chain of copies.
        firsts = np.unique([first_of.get(earlier, earlier) for earlier in earlier_rows[row]])
        cosines = people.vectors[firsts] @ people.vectors[row]
        for place in np.argsort(-cosines)[:_MOST_LOOKS]:
            first = int(firsts[place])
            score = _score_as_copy(likeness(first, row), float(cosines[place]))
            if score is not None:
                first_of[row] = first
                copies[first][row] = score
                break
    return copies


def _score_as_copy(correlation: float | None, cosine: float) -> float | None:
    if correlation is None:
        return cosine if cosine >= _SAME_FEATURES else None
    return correlation if correlation >= SAME_PIXELS else None


def _neighbourhoods(labels: np.ndarray, nearest: np.ndarray) -> Iterator[np.ndarray]:
    """For each name, the rows that have it or are near to it, in rising order."""
    names = np.column_stack([labels, nearest])
    for places in indices_by_label(names.ravel()):
        yield np.unique(places // names.shape[1])


def _close_pairs(vectors: np.ndarray, rows: np.ndarray) -> Iterator[tuple[int, int]]:
    """Each of the rows with the few earlier ones that are closest, if they are worth a look."""
    own = vectors[rows]
    step = max(1, _SCORES_AT_ONCE // len(rows))
    for start in range(1, len(rows), step):
        scores = np.tril(own[start : start + step] @ own[: start + step].T, start - 1)
        for place in np.flatnonzero(scores.max(axis=1) > _WORTH_A_LOOK):
            close = np.flatnonzero(scores[place] > _WORTH_A_LOOK)
            closest = close[np.argsort(-scores[place, close])[:_MOST_LOOKS]]
            for earlier in rows[closest].tolist():
                yield int(rows[start + place]), earlier


def duplicates(
    labels: np.ndarray, copies: dict[int, dict[int, float]], area: Callable[[int], int]
) -> list[Fault]:
    """Within each name, all copies of a picture but the first of the largest."""
    faults = []
    for first, later in copies.items():
        kept_under: dict[int, int] = {}
        for row in sorted([first, *later], key=lambda row: -area(row)):
            kept = kept_under.setdefault(labels[row], row)
            if kept != row:
                score = later[kept if row == first else row]
                faults.append(Fault(DUPLICATE, row, score, "the same picture as another", kept))
    return faults


def shared_pictures(
    people: People, copies: dict[int, dict[int, float]], neutral: float
) -> list[Fault]:
    """A picture under several names stays with the one whose other faces it fits best.

    `people` has no duplicates. A name that has no other face counts as a fit of `neutral`.
    """
    if not copies:
        return []
    fits = np.full(len(people.labels), -np.inf)
    fits[people.rows] = np.nan_to_num(people.fits(people.rows), nan=neutral)
    reason = "the same picture is under another name, which it fits no worse"
    faults = []
    for first, later in copies.items():
        holders = [row for row in (first, *later) if np.isfinite(fits[row])]
        kept = max(holders, key=fits.__getitem__)
        for row in holders:
            if row != kept:
                score = later[kept if row == first else row]
                faults.append(Fault(SHARED_PICTURE, row, score, reason, kept))
    return faults
