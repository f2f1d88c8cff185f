"""Triplet loss (Schroff et al., CVPR 2015) on squared distances."""

from __future__ import annotations

from typing import NamedTuple

from array_api_compat import array_namespace, device

from caffe_layers.maths import Array
from caffe_layers.maths.mining import MINERS, Anchors

_DISTANCES_PER_BLOCK = 1 << 18


class TripletReport(NamedTuple):
    loss: Array
    accuracy: Array  # The share of anchors whose nearest sample is a positive.
    active_share: Array
    positive_distance: Array  # The mean over all such pairs.
    negative_distance: Array


def triplet_loss(
    x: Array, labels: Array, margin: float, mining: str
) -> tuple[TripletReport, Array]:
    """The mean of D(a,p) - D(a,n) + margin over the active triplets, and its gradient."""
    xp, size = array_namespace(x), x.shape[0]
    x = x - x.mean(0)  # Distances stay the same, and lose less to cancellation.
    squares, index = (x * x).sum(1), xp.arange(size, device=device(x))
    gradient = xp.zeros_like(x)
    sums: Array = 0
    step = max(1, _DISTANCES_PER_BLOCK // size)
    for block in (slice(start, start + step) for start in range(0, size, step)):
        distances = abs(squares[block, None] + squares - 2 * (x[block] @ x.T))
        same = labels[block, None] == labels
        anchors = Anchors(distances, same & (index[block, None] != index), ~same)
        as_positive, as_negative, candidates = MINERS[mining](anchors, margin)

        # The summed loss is sum(weights * distances) plus a constant.
        weights = xp.astype(as_positive - as_negative, x.dtype)
        gradient[block] -= 2 * (weights @ x)  # Each row of weights sums to zero.
        gradient += 2 * (weights.sum(0)[:, None] * x - weights.T @ x[block])

        judged = anchors.pairs_with_negative > 0
        nearest = [xp.min(anchors.nearest(kind), axis=1) for kind in (anchors.positive, ~same)]
        parts = [
            *((weights * distances).sum(), as_positive.sum(), candidates),
            *((judged & (nearest[0] < nearest[1])).sum(), judged.sum()),
            *((distances * anchors.positive).sum(), anchors.positive.sum()),
            *((distances * anchors.negative).sum(), anchors.negative.sum()),
        ]
        sums = sums + xp.stack([xp.astype(xp.asarray(part), x.dtype) for part in parts])

    def share(part: Array, whole: Array) -> Array:
        return part / (whole + (whole == 0))

    total, active, candidates, right, judged, near, positives, far, negatives = sums
    report = TripletReport(
        share(total + margin * active, active),
        share(right, judged),
        share(active, candidates),
        share(near, positives),
        share(far, negatives),
    )
    return report, share(gradient, active)
