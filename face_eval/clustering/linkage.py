"""Average linkage on a nearest-neighbour graph.

A score is u(a) . u(b) + o(a) + o(b), so the mean score between two clusters is the score of their
mean vectors and offsets. The graph only says which pairs to try, and every merge is decided by
that exact mean. When the graph has no more to offer, it is built again over the clusters.
"""

from __future__ import annotations

import heapq
from typing import NamedTuple

import numpy as np

from face_eval.clustering.neighbours import nearest_neighbours
from face_eval.scorers.base import Scorer, row_products
from face_io.lists.listing import indices_by_label

_NEIGHBOURS = 16
_MOST_CANDIDATES = 256  # That a grown cluster keeps in view until the graph is built again.
_EMBEDDED_AT_ONCE = 4096
_COPY_LEVEL = 0.75  # Of the way from a sure score to that of a face with itself.


class Thresholds(NamedTuple):
    """The mean score that two clusters need to merge lies between these. Two things raise it.

    Among many strangers, each has a double by chance. So two single faces need `sure`, and
    clusters of n and m faces need 1 / nm of the way to it: what their pairs score above `usual`
    must add up to what one sure pair does. Copies and bursts add no evidence, and count as one.

    Two faces of one picture are seldom one person, though a mirror or a collage makes them so. So
    it also rises with the share of the smaller cluster's pictures that show the other too.
    """

    usual: float
    sure: float


def sure_far(far: float, faces: int) -> float:
    """The false accept rate for `Thresholds.sure`, where `far` is that for `usual`.

    The more faces there are, the more doubles. These numbers were chosen on CelebA.
    """
    return far / float(np.clip(faces / 50, 10, 100))


def average_linkage(
    scorer: Scorer, features: np.ndarray, thresholds: Thresholds, pictures: np.ndarray | None = None
) -> np.ndarray:
    """The cluster of each of N x D features. They count from 1, by size and then by first row.

    `pictures` has a number for the picture of each face. Without it, each has its own.
    """
    if not len(features):
        return np.zeros(0, int)
    everyone = np.arange(len(features))
    clusters = _Clusters(scorer, features, everyone if pictures is None else pictures, thresholds)
    # Copies and bursts fill each other's neighbour lists, and hide their person's other photos.
    # Once the sure merges have made one cluster of them, a new graph sees past them.
    clusters.merge_above(thresholds.sure)
    if thresholds.usual < thresholds.sure:
        clusters.merge_above(thresholds.usual)
    return _numbered_by_size(clusters.roots_of(everyone))


class _Clusters:
    """Each cluster is known by one of its rows, its root, at which its means and size are kept."""

    def __init__(
        self, scorer: Scorer, features: np.ndarray, pictures: np.ndarray, thresholds: Thresholds
    ) -> None:
        self._vectors, self._offsets = _embedded(scorer, features)
        self._sizes = np.ones(len(features), int)
        self._views = np.ones(len(features), int)  # The sizes, with near copies counted once.
        self._parents = np.arange(len(features))
        self._pictures = [{picture} for picture in pictures.tolist()]
        self._thresholds = thresholds
        self._candidates: dict[int, np.ndarray] = {}
        own_score = np.mean(row_products(self._vectors, self._vectors) + 2 * self._offsets)
        self._copy_score = thresholds.sure + _COPY_LEVEL * (own_score - thresholds.sure)

    def roots_of(self, rows: np.ndarray) -> np.ndarray:
        roots = self._parents[rows]
        above = self._parents[roots]
        while (above != roots).any():
            roots = above
            above = self._parents[roots]
        self._parents[rows] = roots
        return roots

    def merge_above(self, level: float) -> None:
        """Merge until no two clusters that may merge have a mean score above `level`."""
        roots = np.unique(self.roots_of(np.arange(len(self._parents))))
        while len(roots) > 1:
            best_scores = self._link(roots, level)
            if not best_scores:
                break
            # A mean cannot pass its highest part, so a cluster without a link never gets one.
            linked = np.unique(np.concatenate([list(best_scores), *self._candidates.values()]))
            self._merge_along_links(best_scores, level)
            roots = np.unique(self.roots_of(linked))
            if len(roots) == len(linked):
                break

    def _link(self, roots: np.ndarray, level: float) -> dict[int, float]:
        """Build the graph. Returns the best score of each root that has one above `level`."""
        # Two single faces merge only if they are sure, so below that they need not be compared.
        fewest_views = 1 if level >= self._thresholds.sure else 2
        is_partner = self._views[roots] >= fewest_views
        roots = np.concatenate([roots[is_partner], roots[~is_partner]])
        found = nearest_neighbours(
            self._vectors[roots], self._offsets[roots], _NEIGHBOURS, among=int(is_partner.sum())
        )
        best_scores = {}
        self._candidates = {}
        for root, rows, scores in zip(roots.tolist(), found.rows, found.scores):
            is_above = scores > level
            if is_above.any():
                self._candidates[root] = roots[rows[is_above]]
                best_scores[root] = float(scores.max())
        return best_scores

    def _merge_along_links(self, best_scores: dict[int, float], level: float) -> None:
        """The best pair goes first. Merges lower the queued scores, so each is checked in turn."""
        queue = [(-score, root) for root, score in best_scores.items()]
        heapq.heapify(queue)
        while queue:
            negated, root = heapq.heappop(queue)
            if best_scores.get(root) != -negated:
                continue  # It has merged since.
            del best_scores[root]
            best = self._best_partner(root, level)
            if best is None:
                continue
            partner, score = best
            if not queue or score >= -queue[0][0]:
                best_scores.pop(partner, None)
                root = self._merge(root, partner, score)
            best_scores[root] = score
            heapq.heappush(queue, (-score, root))

    def _best_partner(self, root: int, level: float) -> tuple[int, float] | None:
        """The best candidate that it may merge with, and their mean score."""
        others = np.unique(self.roots_of(self._candidates[root]))
        others = others[others != root]
        scores = self._vectors[others] @ self._vectors[root]
        scores += self._offsets[others] + self._offsets[root]
        best_first = np.argsort(-scores, kind="stable")[:_MOST_CANDIDATES]
        best_first = best_first[scores[best_first] > level]
        self._candidates[root] = others[best_first]
        for place in best_first:
            other = int(others[place])
            score = float(scores[place])
            if self._may_merge(root, other, score):
                return other, score
        return None

    def _may_merge(self, first: int, second: int, score: float) -> bool:
        usual, sure = self._thresholds
        if score > sure:
            return True
        fewer, more = sorted([self._pictures[first], self._pictures[second]], key=len)
        share_together = len(fewer & more) / len(fewer)
        pairs = int(self._views[first] * self._views[second])
        return score > usual + max(share_together, 1 / pairs) * (sure - usual)

    def _merge(self, first: int, second: int, score: float) -> int:
        """Returns the root of the two together, which is the larger one's."""
        gone, kept = sorted([first, second], key=lambda root: self._sizes[root])
        self._sizes[kept] += self._sizes[gone]
        views = self._views[[kept, gone]]
        self._views[kept] = views.max() if score > self._copy_score else views.sum()
        weight = float(self._sizes[gone] / self._sizes[kept])
        self._vectors[kept] += weight * (self._vectors[gone] - self._vectors[kept])
        self._offsets[kept] += weight * (self._offsets[gone] - self._offsets[kept])
        self._parents[gone] = kept
        self._pictures[kept] |= self._pictures[gone]
        self._pictures[gone].clear()
        lists = [self._candidates.pop(root) for root in (kept, gone) if root in self._candidates]
        self._candidates[kept] = np.concatenate(lists)
        return kept


def scores_within(scorer: Scorer, features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each face's mean score with the others of its cluster, or NaN if there are none."""
    within = np.full(len(labels), np.nan)
    for rows in indices_by_label(labels):
        if len(rows) < 2:
            continue
        vectors, offsets = _embedded(scorer, features[rows])
        with_all = vectors @ vectors.sum(axis=0, dtype=float).astype(np.float32)
        with_others = with_all - row_products(vectors, vectors) + offsets.sum() - offsets
        within[rows] = with_others / (len(rows) - 1) + offsets
    return within


def _embedded(scorer: Scorer, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`scorer.embed` as new float32 arrays. It goes by blocks, since a scorer may use float64."""
    width = scorer.embed(features[:1])[0].shape[1]
    vectors = np.empty((len(features), width), np.float32)
    offsets = np.empty(len(features), np.float32)
    for start in range(0, len(features), _EMBEDDED_AT_ONCE):
        block = slice(start, start + _EMBEDDED_AT_ONCE)
        vectors[block], offsets[block] = scorer.embed(features[block])
    return vectors, offsets


def _numbered_by_size(roots: np.ndarray) -> np.ndarray:
    _, first_rows, cluster_of_row, sizes = np.unique(
        roots, return_index=True, return_inverse=True, return_counts=True
    )
    largest_first = np.lexsort([first_rows, -sizes])
    place_of_cluster = np.argsort(largest_first)
    return place_of_cluster[cluster_of_row] + 1
