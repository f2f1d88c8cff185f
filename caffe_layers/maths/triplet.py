"""Triplet loss (Schroff et al., CVPR 2015) on squared distances."""

from __future__ import annotations

import math
from typing import Callable, NamedTuple

import numpy as np
from array_api_compat import array_namespace, device

from caffe_layers.maths import Array, rowwise
from caffe_layers.maths.mining import MINERS, Positives, same_person_columns

_DISTANCES_PER_BLOCK = 1 << 18


class TripletReport(NamedTuple):
    loss: Array
    accuracy: Array  # The share of anchors whose nearest sample is a positive.
    active_share: Array
    positive_distance: Array  # The mean over all such pairs.
    negative_distance: Array


def triplet_loss(
    x: Array,
    labels: np.ndarray,
    margin: float,
    mining: str,
    upload: Callable[..., Array] | None = None,
) -> tuple[TripletReport, Array]:
    """The mean of D(a,p) - D(a,n) + margin over the active triplets, and its gradient."""
    xp, size = array_namespace(x), x.shape[0]
    x = x - x.mean(0)  # Distances stay the same, and lose less to cancellation.
    squares, index = (x * x).sum(1), xp.arange(size, device=device(x))[:, None]
    same = (upload or xp.asarray)(same_person_columns(np.asarray(labels)))
    pull, uses = xp.zeros_like(x), xp.zeros_like(squares)
    sums: Array = 0
    # A CPU wants a block to fit its cache, and a GPU wants few of them.
    step = max(1, _DISTANCES_PER_BLOCK * (1 if str(device(x)) == "cpu" else 32) // size)
    for block in (slice(start, start + step) for start in range(0, size, step)):
        distances = (-2 * x[block]) @ x.T
        distances += squares
        distances += squares[block, None]
        own = same[block]
        weights, parts = _mine(abs(distances), own, own != index[block], margin, mining)
        pull[block] += weights @ x
        pull += weights.T @ x[block]
        uses += weights.sum(0)  # Each row sums to zero.
        sums = sums + xp.stack([xp.astype(xp.asarray(part), x.dtype) for part in parts])

    def share(part: Array, whole: Array) -> Array:
        return part / (whole + (whole == 0))

    gradient = 2 * (uses[:, None] * x - pull)
    active, candidates, right, judged, near, positives, everything, negatives = sums
    report = TripletReport(
        # The weighted distances are a quadratic form in x, so their gradient gives their sum.
        share((gradient * x).sum() / 2 + margin * active, active),
        share(right, judged),
        share(active, candidates),
        share(near, positives),
        share(everything - near, negatives),
    )
    return report, share(gradient, active)


def _mine(
    distances: Array, same: Array, real: Array, margin: float, mining: str
) -> tuple[Array, list[Array]]:
    """For a block of anchors: each distance's factor in the summed loss, and the report's sums."""
    xp, (count, size) = array_namespace(distances), distances.shape
    near, everything = (
        distances[xp.arange(count, device=device(same))[:, None], same],
        distances.sum(),
    )
    rowwise.put(distances, same, xp.full_like(near, math.inf))
    ordered, columns = rowwise.sort_rows(distances)
    negatives = size - 1 - real.sum(1)
    nearer = rowwise.count_below(ordered, near, inclusive=True) * real
    active = rowwise.count_below(ordered, near + margin) * real
    first, end, candidates = MINERS[mining](
        Positives(real, near, negatives[:, None] * real, nearer, active)
    )

    # A negative's uses are the runs that have begun, less those that have ended.
    chosen, steps = xp.astype(end > first, near.dtype), xp.zeros_like(distances)
    rowwise.add(steps, first * (end > first), -chosen)
    rowwise.add(steps, end * (end > first), chosen)
    weights, as_positive = distances, xp.astype(end - first, near.dtype) * chosen
    rowwise.put(weights, columns, steps.cumsum(1))
    rowwise.put(weights, same, as_positive)

    judged = real.any(1) & (negatives > 0)
    right = judged & (real & (nearer == 0)).any(1)
    return weights, [
        *(as_positive.sum(), candidates, right.sum(), judged.sum()),
        *((near * real).sum(), real.sum(), everything, negatives.sum()),
    ]
