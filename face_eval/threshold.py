"""The score above which two faces count as one person."""

from __future__ import annotations

import numpy as np


def best_threshold(scores: np.ndarray, same: np.ndarray) -> float:
    """The mean of the most accurate cuts, each midway between two neighbouring scores."""
    order = np.argsort(scores, kind="stable")  # Linear, where they come sorted already.
    edges = np.concatenate([[scores.min() - 1e-6], scores[order], [scores.max() + 1e-6]])
    # Cut i rejects the i lowest scores: right for each different pair there, wrong for each same.
    gain = np.concatenate([[0], np.cumsum(np.where(same[order], -1.0, 1.0))])
    gain[edges[:-1] == edges[1:]] = -np.inf  # No threshold separates equal scores.
    cuts = (edges[:-1] + edges[1:]) / 2
    return float(cuts[gain == gain.max()].mean())


def accuracy(scores: np.ndarray, same: np.ndarray, threshold: float) -> float:
    return float(np.mean((scores > threshold) == same))


def cross_validated_accuracy(scores: np.ndarray, same: np.ndarray, folds: np.ndarray) -> float:
    order = np.argsort(scores)
    scores, same, folds = scores[order], same[order], folds[order]
    accuracies = []
    for fold in np.unique(folds):
        held_out = folds == fold
        rest = held_out if held_out.all() else ~held_out  # A file of two folds leaves just one.
        threshold = best_threshold(scores[rest], same[rest])
        accuracies.append(accuracy(scores[held_out], same[held_out], threshold))
    return float(np.mean(accuracies))
