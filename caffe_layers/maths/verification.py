"""DeepID2's verification losses (Sun et al. 2014). Rows 2i and 2i + 1 of a batch are a pair.

`x` is M x D, and `same` has a truth value for each of the M / 2 pairs. Each loss is summed over
the pairs and divided by the number of images, as the softmax loss is, so that the loss weight is
the paper's lambda.
"""

from __future__ import annotations

import math

import numpy as np
from array_api_compat import array_namespace, device

from caffe_layers.maths import Array
from caffe_layers.maths.normalize import normalize, normalize_gradient

# Distances are tallied in steps of 1.6%, from 1e-3 to 1e4.
TALLY_BINS = 1024
_LEAST_DISTANCE = 1e-3
_BINS_PER_DECADE = TALLY_BINS / 7


def distance_loss(x: Array, same: Array, margin: Array, kind: str) -> tuple[Array, Array, Array]:
    """The paper's L2 form of Verif: d^2 / 2 for one person, and max(m - d, 0)^2 / 2 for two.

    The kind "l2+" keeps only the first of those, "l2-" only the second, and "l1" takes the L1
    distance. Returns the loss, its gradient (M x D) and the pairs' distances.
    """
    xp = array_namespace(x)
    differences = x[::2] - x[1::2]
    if kind == "l1":
        distances = abs(differences).sum(1)
        directions = xp.sign(differences)
    else:
        directions, norms = normalize(differences, 1e-24)
        distances = norms[:, 0]

    # A pair's error is how much too far apart it is, or below 0 how much too close.
    errors = xp.zeros_like(distances)
    if kind != "l2-":
        errors += distances * same
    if kind != "l2+":
        errors += (distances - margin) * (~same & (distances < margin))

    loss = (errors**2).sum() / (2 * len(x))
    d_differences = errors[:, None] * directions / len(x)
    return loss, _interleaved(d_differences, -d_differences), distances


def cosine_loss(x: Array, same: Array, gain_and_bias: Array) -> tuple[Array, Array, Array]:
    """The paper's cosine form of Verif: (y - sigmoid(w cos + b))^2 / 2, with y = 1 for one person.

    Returns the loss, the gradient of x (M x D) and that of `gain_and_bias`, which is (w, b).
    """
    xp = array_namespace(x)
    gain, bias = gain_and_bias
    unit, norms = normalize(x, 1e-12)
    firsts = unit[::2]
    seconds = unit[1::2]
    cosines = (firsts * seconds).sum(1)
    logits = gain * cosines + bias
    probabilities = (1 + xp.tanh(logits / 2)) / 2  # This form of the sigmoid cannot overflow.
    errors = probabilities - xp.astype(same, probabilities.dtype)
    loss = (errors**2).sum() / (2 * len(x))

    d_logits = errors * probabilities * (1 - probabilities) / len(x)
    d_gain_and_bias = xp.stack([(d_logits * cosines).sum(), d_logits.sum()])
    d_cosines = (d_logits * gain)[:, None]
    d_unit = _interleaved(d_cosines * seconds, d_cosines * firsts)
    return loss, normalize_gradient(unit, norms, d_unit), d_gain_and_bias


def tally(distances: Array, same: Array) -> Array:
    """For each of the TALLY_BINS, its pairs of one person less its pairs of two."""
    xp = array_namespace(distances)
    decades = xp.log10(distances / _LEAST_DISTANCE + 1e-9)
    bins = xp.floor(decades * _BINS_PER_DECADE).clip(0, TALLY_BINS - 1)
    is_in_bin = bins[:, None] == xp.arange(TALLY_BINS, device=device(distances))
    votes = 2 * same[:, None] - 1  # A pair of one person gives 1, and any other -1.
    return xp.astype((is_in_bin * votes).sum(0), distances.dtype)


def best_margin(tallied: np.ndarray) -> float:
    """The distance that separates the tallied pairs with the fewest errors."""
    gains = np.cumsum(tallied)  # What accepting all pairs up to each bin gains over accepting none.
    best_bins = np.flatnonzero(gains == gains.max())
    middle_bin = best_bins[len(best_bins) // 2]
    return _LEAST_DISTANCE * math.pow(10, (middle_bin + 1) / _BINS_PER_DECADE)


def _interleaved(firsts: Array, seconds: Array) -> Array:
    """Rows in the order of a batch, from those of the pairs' first and second images."""
    pairs = array_namespace(firsts).stack([firsts, seconds], axis=1)
    return pairs.reshape(2 * len(firsts), -1)
