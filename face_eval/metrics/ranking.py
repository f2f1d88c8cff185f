"""Identification: where a probe's own person comes among the gallery's. Ties count against it."""

from __future__ import annotations

import numpy as np


def by_person(scores: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gallery's people, and each probe's best score for each of them."""
    order = np.argsort(people, kind="stable")
    names, starts = np.unique(people[order], return_index=True)
    return names, np.maximum.reduceat(scores[:, order], starts, axis=1)


def mate_ranks(scores: np.ndarray, is_mate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For probes x gallery: each probe's best mate's rank from 1, and its score."""
    own = np.where(is_mate, scores, -np.inf).max(1)
    return 1 + np.sum((scores >= own[:, None]) & ~is_mate, axis=1), own


def cmc(ranks: np.ndarray, longest: int) -> np.ndarray:
    """Entry k - 1 is the share of ranks that are k or better."""
    return np.cumsum(np.bincount(ranks, minlength=longest + 1)[1 : longest + 1]) / len(ranks)
