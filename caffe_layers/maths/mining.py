"""Online triplet mining, from sorted rows of distances.

A triplet (a, p, n) is active when D(a,n) < D(a,p) + margin. Triplets are never listed. For a block
of anchors, a miner returns how often each sample serves as an anchor's positive, how often as its
negative, and how many triplets it chose from. Memory is that of the block's distances.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Callable, Tuple

from array_api_compat import array_namespace, device

from caffe_layers.maths import Array

Uses = Tuple[Array, Array, Array]


@dataclass(frozen=True)
class Anchors:
    """Each field is anchors x samples."""

    distances: Array
    positive: Array
    negative: Array

    def nearest(self, among: Array) -> Array:
        return array_namespace(among).where(among, self.distances, math.inf)

    @property
    def pairs_with_negative(self) -> Array:
        return self.positive.sum(1) * self.negative.any(1)

    @property
    def triplets(self) -> Array:
        return (self.positive.sum(1) * self.negative.sum(1)).sum()


class _SortedRows:
    """Each anchor's samples by distance, with `offset` added to those of its positives."""

    def __init__(self, anchors: Anchors, offset: float, positives_first: bool) -> None:
        xp = self.xp = array_namespace(anchors.distances)
        keys = xp.astype(anchors.distances, xp.float64)
        # A nudge far below float32's resolution decides ties, and nothing else.
        nudge = (keys + offset) * 1e-13 + 1e-100
        keys = xp.where(
            anchors.positive, keys + offset + (-nudge if positives_first else nudge), keys
        )
        self.row = xp.arange(keys.shape[0], device=device(keys))[:, None]
        self.order = xp.argsort(keys, axis=1, stable=False)
        self.positive, self.negative = self.sort(anchors.positive), self.sort(anchors.negative)
        self.negatives_so_far = self.negative.cumsum(1)

    def sort(self, values: Array) -> Array:
        return values[self.row, self.order]

    def unsort(self, values: Array) -> Array:
        result = self.xp.empty_like(values)
        result[self.row, self.order] = values
        return result

    def by_negative_rank(self, values: Array, default: float) -> Array:
        """Column r holds the value at each row's r-th nearest negative, counting from 1."""
        shape = values.shape[0], values.shape[1] + 1
        table = self.xp.full(shape, default, dtype=values.dtype, device=device(values))
        table[self.row, self.negatives_so_far * self.negative] = values
        table[:, 0] = default
        return table

    def negatives_before_positives(self) -> tuple[Array, Array]:
        """The uses of all triplets whose negative sorts before their positive."""
        positives_after = self.positive.sum(1)[:, None] - self.positive.cumsum(1)
        as_positive = self.negatives_so_far * self.positive
        return self.unsort(as_positive), self.unsort(positives_after * self.negative)


def mine_all(anchors: Anchors, margin: float) -> Uses:
    rows = _SortedRows(anchors, margin, positives_first=True)
    return (*rows.negatives_before_positives(), anchors.triplets)


def mine_semihard_all(anchors: Anchors, margin: float) -> Uses:
    """Every active triplet with D(a,p) < D(a,n)."""
    as_positive, as_negative, candidates = mine_all(anchors, margin)
    hard = _SortedRows(anchors, 0, positives_first=False).negatives_before_positives()
    return as_positive - hard[0], as_negative - hard[1], candidates


def mine_semihard(anchors: Anchors, margin: float) -> Uses:
    """For each anchor-positive pair, the nearest negative beyond the positive, if it is active."""
    rows = _SortedRows(anchors, 0, positives_first=False)
    distances, rank = rows.sort(anchors.distances), rows.negatives_so_far
    next_negative = rows.by_negative_rank(distances, math.inf)[rows.row, rank + 1]
    active = rows.positive & (next_negative < distances + margin)
    # A negative serves the active positives that lie between it and the negative before it.
    active_so_far = active.cumsum(1)
    at_previous_negative = rows.by_negative_rank(active_so_far, 0)[rows.row, rank - 1]
    as_negative = (active_so_far - at_previous_negative) * rows.negative
    return rows.unsort(active * 1), rows.unsort(as_negative), anchors.pairs_with_negative.sum()


def mine_hard(anchors: Anchors, margin: float) -> Uses:
    """For each anchor, its farthest positive and nearest negative, if that triplet is active."""
    xp = array_namespace(anchors.distances)
    far = xp.where(anchors.positive, anchors.distances, -math.inf)
    near = anchors.nearest(anchors.negative)
    active = (xp.min(near, axis=1) < xp.max(far, axis=1) + margin)[:, None] * 1
    column = xp.arange(far.shape[1], device=device(far))
    as_positive = active * (column == xp.argmax(far, axis=1)[:, None])
    as_negative = active * (column == xp.argmin(near, axis=1)[:, None])
    return as_positive, as_negative, (anchors.pairs_with_negative > 0).sum()


MINERS: dict[str, Callable[[Anchors, float], Uses]] = {
    "semihard": mine_semihard,
    "semihard_all": mine_semihard_all,
    "hard": mine_hard,
    "all": mine_all,
}
