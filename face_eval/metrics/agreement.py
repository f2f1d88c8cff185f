"""Whether two systems really differ, and how well clusters agree with the truth."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


def mcnemar(first_right: np.ndarray, second_right: np.ndarray) -> float:
    """The exact two-sided p-value that two systems, run on the same pairs, are equally good.

    Each array says for each pair whether that system judged it rightly.
    """
    from scipy.special import bdtr  # scipy.stats would take three times as long to import.

    wins = np.count_nonzero(first_right & ~second_right)
    losses = np.count_nonzero(second_right & ~first_right)
    if wins == losses:
        return 1.0
    one_tail = float(bdtr(min(wins, losses), wins + losses, 0.5))
    return min(1.0, 2 * one_tail)


class ClusterScore(NamedTuple):
    """All three are shares. `f_score` is the harmonic mean of the other two."""

    precision: float
    recall: float
    f_score: float


def cluster_scores(clusters: np.ndarray, people: np.ndarray) -> dict[str, ClusterScore]:
    """The "pairwise" and the "BCubed" score, from each face's cluster and its true person."""
    cluster = _numbered(clusters)
    person = _numbered(people)
    in_cluster = _group_sizes(cluster)
    of_person = _group_sizes(person)
    in_both = _group_sizes(_numbered(cluster * (person.max() + 1) + person))
    return {
        "pairwise": _score(_pair_share(in_both, in_cluster), _pair_share(in_both, of_person)),
        "BCubed": _score(float(np.mean(in_both / in_cluster)), float(np.mean(in_both / of_person))),
    }


def _numbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _group_sizes(groups: np.ndarray) -> np.ndarray:
    """For each face, how many faces are in its group, itself included."""
    return np.bincount(groups)[groups]


def _pair_share(subgroup_sizes: np.ndarray, group_sizes: np.ndarray) -> float:
    """Of the pairs of faces within a group, the share that is within a subgroup too."""
    pairs = np.sum(group_sizes - 1)
    return float(np.sum(subgroup_sizes - 1) / pairs) if pairs else 1.0


def _score(precision: float, recall: float) -> ClusterScore:
    total = precision + recall
    return ClusterScore(precision, recall, 2 * precision * recall / total if total else 0.0)
