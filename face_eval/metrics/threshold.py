"""The score above which two faces count as one person."""

from __future__ import annotations

import numpy as np


def best_thresholds(scores: np.ndarray, same: np.ndarray, subsets: np.ndarray) -> np.ndarray:
    """For each row of `subsets`, which marks some pairs, the mean of the most accurate cuts on
    them. A cut lies midway between two neighbouring scores."""
    order = np.argsort(scores)
    ranked = scores[order]
    edges = np.concatenate([[ranked[0] - 1e-6], ranked, [ranked[-1] + 1e-6]])
    # Cut i rejects the i lowest scores: right for each different pair there, wrong for each same.
    steps = subsets[:, order] * np.where(same[order], -1, 1).astype(np.int8)
    gains = np.zeros((len(subsets), len(scores) + 1), np.int32)
    np.cumsum(steps, axis=1, out=gains[:, 1:])
    gains[:, edges[:-1] == edges[1:]] = -len(scores)  # No threshold separates equal scores.
    rows, cuts = np.nonzero(gains == gains.max(1, keepdims=True))
    return np.bincount(rows, edges[cuts] + edges[cuts + 1]) / (2 * np.bincount(rows))


def threshold_and_estimate(
    scores: np.ndarray, same: np.ndarray, folds: np.ndarray
) -> tuple[float, float]:
    """The best threshold on all these pairs, and the accuracy that cross-validating it gives."""
    others = folds != np.arange(folds.max() + 1)[:, None]
    if not others[folds[0]].any():  # A file of two folds leaves just one.
        others[:] = True
    *inner, whole = best_thresholds(scores, same, np.vstack([others, np.ones_like(same)]))
    return float(whole), float(np.mean((scores > np.array(inner)[folds]) == same))
