"""Whether two systems really differ, and how well clusters agree with the truth."""

from __future__ import annotations

import math

import numpy as np


def mcnemar(first_right: np.ndarray, second_right: np.ndarray) -> float:
    """The exact two-sided p-value that two systems, run on the same pairs, are equally good."""
    wins, losses = (
        int(np.sum(first_right & ~second_right)),
        int(np.sum(second_right & ~first_right)),
    )
    count = wins + losses
    logs = (
        math.lgamma(count + 1) - math.lgamma(k + 1) - math.lgamma(count - k + 1)
        for k in range(min(wins, losses) + 1)
    )
    return min(1, 2 * sum(math.exp(log - count * math.log(2)) for log in logs))


def cluster_scores(
    clusters: np.ndarray, people: np.ndarray
) -> dict[str, tuple[float, float, float]]:
    """Precision, recall and F, over pairs of faces and by BCubed."""
    cluster, person = (np.unique(labels, return_inverse=True)[1] for labels in (clusters, people))
    cell = np.unique(cluster * (person.max() + 1) + person, return_inverse=True)[1]
    both, *sizes = (
        np.bincount(labels)[labels] for labels in (cell, cluster, person)
    )  # for each face
    pairwise: list[float] = [
        np.sum(both - 1) / np.sum(size - 1) if size.max() > 1 else 1.0 for size in sizes
    ]
    bcubed = [float(np.mean(both / size)) for size in sizes]
    return {
        name: (float(p), float(r), float(2 * p * r / (p + r)) if p + r else 0.0)
        for name, (p, r) in [("pairwise", pairwise), ("BCubed", bcubed)]
    }
