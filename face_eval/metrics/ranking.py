"""Identification: where a probe's own person comes among the gallery's. Ties count against it."""

from __future__ import annotations

import numpy as np


def by_person(scores: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reduce probes x gallery scores to each probe's best for each person.

    `people` labels the gallery. Returns the sorted people, and the probes x people scores.
    """
    order = np.argsort(people, kind="stable")
    names, starts = np.unique(people[order], return_index=True)
    return names, np.maximum.reduceat(scores[:, order], starts, axis=1)


def mate_ranks(scores: np.ndarray, is_mate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rank from 1 of each probe's best mate, and its score. Both are probes x gallery."""
    mate_scores = np.where(is_mate, scores, -np.inf).max(axis=1)
    outranks_mate = (scores >= mate_scores[:, None]) & ~is_mate
    return 1 + outranks_mate.sum(axis=1), mate_scores


def cmc(ranks: np.ndarray, longest: int) -> np.ndarray:
    """The cumulative match curve: entry k - 1 is the share of ranks that are k or better."""
    counts = np.bincount(ranks, minlength=longest + 1)
    return np.cumsum(counts[1 : longest + 1]) / len(ranks)


def rank_rate(ranks: np.ndarray, rank: int) -> float:
    """The share of `ranks` that are `rank` or better."""
    return float(np.mean(ranks <= rank))
