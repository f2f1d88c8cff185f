"""Choosing a few of many feature sets, as DeepID2 does."""

from __future__ import annotations

from typing import Callable, List, Sequence

import numpy as np

from face_eval.metrics.roc import Roc
from face_eval.scorers.pca import cosines_from, pair_products

ErrorOfChoice = Callable[[List[int]], float]
_ERROR_OF_NOTHING = 2.0  # No choice of sets does worse.


def forward_backward(candidates: int, error: ErrorOfChoice, limit: int) -> list[int]:
    """Choose up to `limit` of so many candidates, by Zhang's adaptive greedy selection (2008).

    It adds the candidate that lowers the error most, and then drops any member whose loss costs
    under half of what the last addition gained. `error` takes the indices of some candidates.
    """
    chosen: list[int] = []
    gains: list[float] = []
    current = error(chosen)
    while len(chosen) < min(limit, candidates):
        error_with, best = _best_to_add(chosen, candidates, error)
        if error_with >= current:
            break
        chosen.append(best)
        gains.append(current - error_with)
        current = error_with

        while len(chosen) > 1:
            error_without, weakest = _best_to_drop(chosen, error)
            if error_without - current >= gains[-1] / 2:
                break
            chosen.remove(weakest)
            gains.pop()
            current = error_without
    return chosen


def _best_to_add(chosen: list[int], candidates: int, error: ErrorOfChoice) -> tuple[float, int]:
    """The least error that one more candidate gives, and that candidate."""
    unused = [candidate for candidate in range(candidates) if candidate not in chosen]
    return min((error([*chosen, candidate]), candidate) for candidate in unused)


def _best_to_drop(chosen: list[int], error: ErrorOfChoice) -> tuple[float, int]:
    """The least error that one member fewer gives, and that member."""
    outcomes = []
    for member in chosen:
        others = [other for other in chosen if other != member]
        outcomes.append((error(others), member))
    return min(outcomes)


def select_feature_sets(
    sets: Sequence[np.ndarray], members: np.ndarray, same: np.ndarray, limit: int
) -> list[int]:
    """The indices of the sets whose concatenation verifies the pairs best, by centred cosines.

    Each set is N x D, and `members` is K x 2 of its rows.
    """
    products = np.array([_centred_products(features, members) for features in sets], float)

    def error(chosen: list[int]) -> float:
        if not chosen:
            return _ERROR_OF_NOTHING
        roc = Roc.of(cosines_from(products[chosen].sum(axis=0)), same)
        # The error rate moves in steps of one pair, so the area above the ROC decides its ties.
        return roc.least_error() + 1 - roc.auc()

    return forward_backward(len(sets), error, limit)


def _centred_products(features: np.ndarray, members: np.ndarray) -> np.ndarray:
    both = features[members]
    centred = both - both.mean(axis=(0, 1))
    return pair_products(centred[:, 0], centred[:, 1])
