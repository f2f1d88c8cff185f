"""Online triplet mining. Triplets are never listed.

A triplet (a, p, n) is active when D(a,n) < D(a,p) + margin. Sort an anchor's negatives by their
distance. Every kind of mining then pairs each positive with a run of consecutive negatives.
"""

from __future__ import annotations

from typing import Callable, NamedTuple

import numpy as np
from array_api_compat import array_namespace, device

from caffe_layers.maths import Array


class Positives(NamedTuple):
    """The positives of some anchors. Each field is anchors x the most images of one person.

    Attributes:
        real: False for the anchor itself, which also fills up the short rows. There, the three
            counts below are 0.
        distance: D(a,p).
        negatives: The number of the anchor's negatives.
        nearer: How many of those lie no farther off than the positive.
        active: How many of them make an active triplet with it.
    """

    real: Array
    distance: Array
    negatives: Array
    nearer: Array
    active: Array


class Runs(NamedTuple):
    """Each positive goes with its anchor's sorted negatives from `first` to just before `end`."""

    first: Array
    end: Array
    candidates: Array  # The number of triplets that these were chosen from.


def same_person_columns(labels: np.ndarray) -> np.ndarray:
    """For each of M samples, the indices of all that have its label, and then its own as filling.

    >>> same_person_columns(np.array([7, 3, 7])).tolist()
    [[0, 2], [1, 1], [0, 2]]
    """
    _, person, counts = np.unique(labels, return_inverse=True, return_counts=True)
    by_person = np.argsort(person, kind="stable")
    starts = np.cumsum(counts) - counts  # Where each person's samples start in `by_person`.
    places = np.arange(counts.max())
    same_person = by_person[np.minimum(starts[person, None] + places, len(labels) - 1)]
    itself = np.arange(len(labels))[:, None]
    return np.where(places < counts[person, None], same_person, itself)


def mine_all(positives: Positives) -> Runs:
    """Every active triplet."""
    first = array_namespace(positives.active).zeros_like(positives.active)
    return Runs(first, positives.active, positives.negatives.sum())


def mine_semihard_all(positives: Positives) -> Runs:
    """Every active triplet with D(a,p) < D(a,n), which FaceNet calls semi-hard."""
    return Runs(positives.nearer, positives.active, positives.negatives.sum())


def mine_semihard(positives: Positives) -> Runs:
    """For each anchor-positive pair, the nearest negative beyond the positive, if it is active."""
    xp = array_namespace(positives.real)
    first = positives.nearer
    end = xp.where(positives.active > first, first + 1, first)
    pairs = (positives.negatives > 0).sum()
    return Runs(first, end, pairs)


def mine_hard(positives: Positives) -> Runs:
    """For each anchor, its farthest positive and nearest negative, if that triplet is active."""
    xp = array_namespace(positives.real)
    farthest = xp.argmax(xp.where(positives.real, positives.distance, -1), axis=1)
    places = xp.arange(positives.real.shape[1], device=device(farthest))
    is_chosen = (places == farthest[:, None]) & (positives.active > 0)
    end = xp.astype(is_chosen, xp.int64)
    anchors = (positives.negatives > 0).any(1).sum()
    return Runs(xp.zeros_like(end), end, anchors)


MINERS: dict[str, Callable[[Positives], Runs]] = {
    "semihard": mine_semihard,
    "semihard_all": mine_semihard_all,
    "hard": mine_hard,
    "all": mine_all,
}
