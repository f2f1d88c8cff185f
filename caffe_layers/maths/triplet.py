"""Triplet loss (Schroff et al., CVPR 2015) on squared distances.

Summed over the active triplets, D(a,p) - D(a,n) is a weighted sum of the M x M distances. A
distance's weight is the number of triplets that use it as D(a,p), less those that use it as
D(a,n). So mining only has to find those weights, and the gradient follows from matrix products.
"""

from __future__ import annotations

import math
from typing import Callable, NamedTuple

import numpy as np
from array_api_compat import array_namespace, device

from caffe_layers.maths import Array, rowwise
from caffe_layers.maths.mining import MINERS, Positives, Runs, same_person_columns

# A CPU wants a block of distances to fit its cache, and a GPU wants few blocks.
_DISTANCES_PER_BLOCK = 1 << 18
_GPU_BLOCK_FACTOR = 32


class TripletReport(NamedTuple):
    """The loss, and figures that show how training goes. Each is a scalar."""

    loss: Array
    accuracy: Array  # The share of anchors whose nearest sample is a positive.
    active_share: Array  # The share of the triplets that were considered.
    positive_distance: Array  # The mean over all such pairs.
    negative_distance: Array


class _Sums(NamedTuple):
    """The scalars that the report is made from, for some of the anchors or for all."""

    active_triplets: Array
    candidate_triplets: Array
    right_anchors: Array
    judged_anchors: Array  # Those that have both a positive and a negative.
    positive_distances: Array
    positive_pairs: Array
    all_distances: Array
    negative_pairs: Array


def triplet_loss(
    x: Array,
    labels: np.ndarray,
    margin: float,
    mining: str,
    upload: Callable[..., Array] | None = None,
) -> tuple[TripletReport, Array]:
    """The mean of D(a,p) - D(a,n) + margin over the active triplets, and its gradient (M x D).

    This is FaceNet's loss, as a mean where the paper has a sum. `x` is M x D and `labels` is M.
    `mining` is a key of MINERS. `upload` brings a NumPy array to the device of x.
    """
    xp = array_namespace(x)
    upload = upload or xp.asarray
    x = x - x.mean(0)  # Distances stay the same, and lose less to cancellation.
    squared_lengths = (x * x).sum(1)
    same_person = upload(same_person_columns(np.asarray(labels)))
    is_real = same_person != xp.arange(len(x), device=device(x))[:, None]

    # With W for the weights, these two become (W + W.T) @ x and the sums of W's columns.
    weighted_partners = xp.zeros_like(x)
    column_sums = xp.zeros_like(squared_lengths)
    totals: Array = 0
    for block in _blocks_of_anchors(x):
        distances = (-2 * x[block]) @ x.T
        distances += squared_lengths
        distances += squared_lengths[block, None]
        distances = abs(distances)  # Rounding may have left some just below 0.
        weights, sums = _mine(distances, same_person[block], is_real[block], margin, mining)
        weighted_partners[block] += weights @ x
        weighted_partners += weights.T @ x[block]
        column_sums += weights.sum(0)
        totals = totals + xp.stack([xp.astype(xp.asarray(one), x.dtype) for one in sums])
    sums = _Sums(*totals)

    # The sums of W's rows would belong here too, but they are all 0.
    summed_gradient = 2 * (column_sums[:, None] * x - weighted_partners)
    # The weighted distances are a quadratic form in x, so their gradient gives their sum.
    summed_loss = (summed_gradient * x).sum() / 2 + margin * sums.active_triplets
    return _report(summed_loss, sums), _per(summed_gradient, sums.active_triplets)


def _blocks_of_anchors(x: Array) -> list[slice]:
    distances = _DISTANCES_PER_BLOCK
    if not rowwise.is_on_cpu(x):
        distances *= _GPU_BLOCK_FACTOR
    anchors = max(1, distances // len(x))
    return [slice(start, start + anchors) for start in range(0, len(x), anchors)]


def _mine(
    distances: Array, same_person: Array, is_real: Array, margin: float, mining: str
) -> tuple[Array, _Sums]:
    """Return the weight of each of a block's `distances` (anchors x M), and the block's sums.

    The weights overwrite `distances`. The other two arrays have the shape of Positives' fields.
    """
    xp = array_namespace(distances)
    anchor_count, sample_count = distances.shape
    all_distances = distances.sum()
    anchors = xp.arange(anchor_count, device=device(same_person))[:, None]
    to_positives = distances[anchors, same_person]

    # Moving the anchor's own person out of reach leaves only negatives at the front of each row.
    rowwise.put(distances, same_person, xp.full_like(to_positives, math.inf))
    to_negatives, sorted_columns = rowwise.sort_rows(distances)
    negatives = sample_count - 1 - is_real.sum(1)
    positives = Positives(
        real=is_real,
        distance=to_positives,
        negatives=negatives[:, None] * is_real,
        nearer=rowwise.count_below(to_negatives, to_positives, inclusive=True) * is_real,
        active=rowwise.count_below(to_negatives, to_positives + margin) * is_real,
    )
    runs = MINERS[mining](positives)

    weights = distances  # Their memory is free again.
    positive_weights, negative_weights = _weights_of(runs, like=distances)
    rowwise.put(weights, sorted_columns, negative_weights)
    rowwise.put(weights, same_person, positive_weights)

    is_judged = is_real.any(1) & (negatives > 0)
    is_right = is_judged & (is_real & (positives.nearer == 0)).any(1)
    sums = _Sums(
        active_triplets=positive_weights.sum(),
        candidate_triplets=runs.candidates,
        right_anchors=is_right.sum(),
        judged_anchors=is_judged.sum(),
        positive_distances=(to_positives * is_real).sum(),
        positive_pairs=is_real.sum(),
        all_distances=all_distances,
        negative_pairs=negatives.sum(),
    )
    return weights, sums


def _weights_of(runs: Runs, like: Array) -> tuple[Array, Array]:
    """The weights of the positives, and those of the sorted negatives in the shape of `like`."""
    xp = array_namespace(like)
    is_used = runs.end > runs.first
    used = xp.astype(is_used, like.dtype)
    positive_weights = xp.astype(runs.end - runs.first, like.dtype) * used

    # A negative's weight falls by 1 where a run begins, and rises by 1 where one ends.
    changes = xp.zeros_like(like)
    rowwise.add(changes, runs.first * is_used, -used)
    rowwise.add(changes, runs.end * is_used, used)
    return positive_weights, changes.cumsum(1)


def _report(summed_loss: Array, sums: _Sums) -> TripletReport:
    negative_distances = sums.all_distances - sums.positive_distances
    return TripletReport(
        loss=_per(summed_loss, sums.active_triplets),
        accuracy=_per(sums.right_anchors, sums.judged_anchors),
        active_share=_per(sums.active_triplets, sums.candidate_triplets),
        positive_distance=_per(sums.positive_distances, sums.positive_pairs),
        negative_distance=_per(negative_distances, sums.negative_pairs),
    )


def _per(total: Array, count: Array) -> Array:
    """total / count, where a count of 0 divides as 1 does."""
    return total / (count + (count == 0))
