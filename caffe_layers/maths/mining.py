"""Online triplet mining. Triplets are never listed.

A triplet (a, p, n) is active when D(a,n) < D(a,p) + margin. With an anchor's negatives sorted by
distance, every kind of mining pairs each positive with a run of them: from `first`, up to `end`.
"""

from __future__ import annotations

from typing import Callable, NamedTuple, Tuple

import numpy as np
from array_api_compat import array_namespace, device

from caffe_layers.maths import Array

Runs = Tuple[Array, Array, Array]  # first, end, and how many triplets were chosen from


class Positives(NamedTuple):
    """Each field is anchors x the most images of one person."""

    real: Array  # False for the anchor itself, which also fills up short rows.
    distance: Array
    negatives: Array  # How many the anchor has, or 0 where the positive is not real.
    nearer: Array  # How many of them lie no farther off than the positive,
    active: Array  # and how many make an active triplet with it.


def same_person_columns(labels: np.ndarray) -> np.ndarray:
    """For each sample, all those with its label, and then itself until the row is full."""
    _, person, counts = np.unique(labels, return_inverse=True, return_counts=True)
    by_person, starts = np.argsort(person, kind="stable"), np.cumsum(counts) - counts
    place = np.arange(counts.max())
    others = by_person[np.minimum(starts[person, None] + place, len(labels) - 1)]
    return np.where(place < counts[person, None], others, np.arange(len(labels))[:, None])


def mine_all(positives: Positives) -> Runs:
    return 0 * positives.active, positives.active, positives.negatives.sum()


def mine_semihard_all(positives: Positives) -> Runs:
    """Every active triplet with D(a,p) < D(a,n)."""
    return positives.nearer, positives.active, positives.negatives.sum()


def mine_semihard(positives: Positives) -> Runs:
    """For each anchor-positive pair, the nearest negative beyond the positive, if it is active."""
    first = positives.nearer
    return first, first + (positives.active > first), (positives.negatives > 0).sum()


def mine_hard(positives: Positives) -> Runs:
    """For each anchor, its farthest positive and nearest negative, if that triplet is active."""
    xp = array_namespace(positives.real)
    farthest = xp.argmax(xp.where(positives.real, positives.distance, -1), axis=1)
    place = xp.arange(positives.real.shape[1], device=device(farthest))
    end = 1 * ((place == farthest[:, None]) & (positives.active > 0))
    return 0 * end, end, (positives.negatives > 0).any(1).sum()


MINERS: dict[str, Callable[[Positives], Runs]] = {
    "semihard": mine_semihard,
    "semihard_all": mine_semihard_all,
    "hard": mine_hard,
    "all": mine_all,
}
