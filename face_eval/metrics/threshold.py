"""The score above which two faces count as one person."""

from __future__ import annotations

import numpy as np

_BEYOND = 1e-6  # The outermost cuts lie just beyond the lowest score and the highest.


def best_thresholds(scores: np.ndarray, same: np.ndarray, subsets: np.ndarray) -> np.ndarray:
    """For each subset of K pairs, the mean of the cuts that are the most accurate on it.

    `subsets` is S x K, and each row marks some pairs. A cut lies midway between neighbouring
    scores. One sort serves all the subsets.
    """
    order = np.argsort(scores)
    ranked = scores[order]
    edges = np.concatenate([[ranked[0] - _BEYOND], ranked, [ranked[-1] + _BEYOND]])

    # Cut i rejects the i lowest scores. That gains a point for each pair of two people among
    # them, and loses one for each pair of one person.
    gain_of_rejecting = np.where(same[order], -1, 1).astype(np.int8)
    gains = np.zeros((len(subsets), len(scores) + 1), np.int32)
    np.cumsum(subsets[:, order] * gain_of_rejecting, axis=1, out=gains[:, 1:])
    is_between_equals = edges[:-1] == edges[1:]
    gains[:, is_between_equals] = -len(scores)  # No threshold separates equal scores.

    subset_of_cut, best_cuts = np.nonzero(gains == gains.max(axis=1, keepdims=True))
    midpoints = (edges[best_cuts] + edges[best_cuts + 1]) / 2
    return np.bincount(subset_of_cut, midpoints) / np.bincount(subset_of_cut)


def threshold_and_estimate(
    scores: np.ndarray, same: np.ndarray, folds: np.ndarray
) -> tuple[float, float]:
    """The best threshold on all these pairs, and the accuracy that cross-validating it gives."""
    outside_fold = folds != np.arange(folds.max() + 1)[:, None]
    if folds.min() == folds.max():  # A file of two folds leaves just one to train on.
        outside_fold[:] = True
    all_pairs = np.ones_like(same)
    thresholds = best_thresholds(scores, same, np.vstack([outside_fold, all_pairs]))
    is_accepted = scores > thresholds[folds]
    return float(thresholds[-1]), float(np.mean(is_accepted == same))
