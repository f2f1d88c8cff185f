"""DeepID2's verification losses (Sun et al. 2014). Rows 2i and 2i + 1 of a batch are a pair.

Each loss is summed over the pairs and divided by the number of images, as the softmax loss is, so
that the loss weight is the paper's lambda.
"""

from __future__ import annotations

import math

import numpy as np
from array_api_compat import array_namespace, device

from caffe_layers.maths import Array
from caffe_layers.maths.normalize import normalize, normalize_gradient

# Distances are tallied in steps of 1.6%, from 1e-3 to 1e4.
TALLY_BINS, _LEAST_DISTANCE, _BINS_PER_DECADE = 1024, 1e-3, 1024 / 7


def _interleaved(first: Array, second: Array) -> Array:
    return array_namespace(first).stack([first, second], axis=1).reshape(2 * len(first), -1)


def distance_loss(x: Array, same: Array, margin: Array, kind: str) -> tuple[Array, Array, Array]:
    """d^2 / 2 for one person and max(m - d, 0)^2 / 2 for two. "l2+" and "l2-" keep one of those,
    and "l1" takes the L1 distance. Returns the loss, its gradient and the distances."""
    xp, difference = array_namespace(x), x[::2] - x[1::2]
    if kind == "l1":
        distances, direction = abs(difference).sum(1), xp.sign(difference)
    else:
        direction, norms = normalize(difference, 1e-24)
        distances = norms[:, 0]
    pull = distances * (same & (kind != "l2-"))
    push = (distances - margin) * (~same & (distances < margin) & (kind != "l2+"))
    gradient = (pull + push)[:, None] * direction / len(x)
    return ((pull + push) ** 2).sum() / (2 * len(x)), _interleaved(gradient, -gradient), distances


def cosine_loss(x: Array, same: Array, gain_and_bias: Array) -> tuple[Array, Array, Array]:
    """(y - sigmoid(w cos + b))^2 / 2. Returns the loss and the gradients of x and of (w, b)."""
    xp, (unit, norms) = array_namespace(x), normalize(x, 1e-12)
    cosines = (unit[::2] * unit[1::2]).sum(1)
    p = (1 + xp.tanh((gain_and_bias[0] * cosines + gain_and_bias[1]) / 2)) / 2
    errors = p - xp.astype(same, p.dtype)
    d_logits = errors * p * (1 - p) / len(x)
    d_cosines = (d_logits * gain_and_bias[0])[:, None]
    gradient = normalize_gradient(
        unit, norms, _interleaved(d_cosines * unit[1::2], d_cosines * unit[::2])
    )
    return (
        (errors**2).sum() / (2 * len(x)),
        gradient,
        xp.stack([(d_logits * cosines).sum(), d_logits.sum()]),
    )


def tally(distances: Array, same: Array) -> Array:
    """For each bin, its pairs of one person less its pairs of two."""
    xp = array_namespace(distances)
    places = xp.floor(xp.log10(distances / _LEAST_DISTANCE + 1e-9) * _BINS_PER_DECADE).clip(
        0, TALLY_BINS - 1
    )
    in_bin = places[:, None] == xp.arange(TALLY_BINS, device=device(distances))
    return xp.astype((in_bin * (2 * same[:, None] - 1)).sum(0), distances.dtype)


def best_margin(tallied: np.ndarray) -> float:
    """The distance that separates the tallied pairs with the fewest errors."""
    gains = np.cumsum(tallied)
    best = np.flatnonzero(gains == gains.max())
    return _LEAST_DISTANCE * math.pow(10, (best[len(best) // 2] + 1) / _BINS_PER_DECADE)
