"""Choosing a few of many feature sets, as DeepID2 does."""

from __future__ import annotations

from typing import Callable, Sequence

import numpy as np

from face_eval.metrics.roc import Roc
from face_eval.scorers.pca import cosines_from, pair_products


def forward_backward(candidates: int, error: Callable[[list[int]], float], limit: int) -> list[int]:
    """Zhang's adaptive greedy selection (2008): add the candidate that lowers the error most, then
    drop any member whose loss costs under half of what the last addition gained."""
    chosen: list[int] = []
    gains: list[float] = []
    current = error(chosen)
    while len(chosen) < min(limit, candidates):
        after, best = min((error([*chosen, n]), n) for n in range(candidates) if n not in chosen)
        if after >= current:
            break
        chosen.append(best)
        gains.append(current - after)
        current = after
        while len(chosen) > 1:
            without, weakest = min((error([m for m in chosen if m != n]), n) for n in chosen)
            if without - current >= gains[-1] / 2:
                break
            chosen.remove(weakest)
            gains.pop()
            current = without
    return chosen


def select_feature_sets(
    sets: Sequence[np.ndarray], members: np.ndarray, same: np.ndarray, limit: int
) -> list[int]:
    """The sets whose concatenation verifies these pairs best by the cosine, after centring."""
    products = []
    for features in sets:
        both = features[members]
        products.append(pair_products(*(both - both.mean((0, 1))).transpose(1, 0, 2)))
    stacked = np.array(products, float)

    def error(chosen: list[int]) -> float:
        # The error rate moves in steps of one pair, so the area above the ROC decides its ties.
        roc = Roc.of(cosines_from(stacked[chosen].sum(0)), same)
        return roc.least_error() + 1 - roc.auc() if chosen else 2

    return forward_backward(len(sets), error, limit)
