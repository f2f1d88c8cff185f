"""The mean face of each person.

With strangers, the cosine of a mean face is spread about as that of one face is, however many
faces went into it. So one threshold serves people with one photo and people with hundreds.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from face_eval.cleaning.faults import NONE
from face_eval.megaface.search import exact_scores
from face_eval.scorers.base import row_products, unit_rows

_ROWS_AT_ONCE = 8192


class People:
    """N x D unit `vectors`, by their `labels`. A face with the label NONE is nobody's.

    Attributes:
        sizes: The number of faces of each of the `count` labels.
        sums: The sum of their vectors.
        means: Those sums at length 1, or 0 for a label without faces.
    """

    def __init__(self, vectors: np.ndarray, labels: np.ndarray, count: int) -> None:
        self.vectors = vectors
        self.labels = labels
        self.rows = np.flatnonzero(labels != NONE)
        self.sizes = np.bincount(labels[self.rows], minlength=count)
        ones = np.ones(len(self.rows), np.float32)
        members = sparse.csr_matrix((ones, (labels[self.rows], self.rows)), (count, len(labels)))
        self.sums = members @ vectors
        self.means = unit_rows(self.sums)

    def relabelled(self, labels: np.ndarray) -> People:
        """The same faces under other labels."""
        return People(self.vectors, labels, len(self.sizes))

    def cosines(self, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The cosine of each of these faces with the mean face of the label that goes with it."""
        return exact_scores(self.vectors, rows, self.means, labels)

    def fits(self, rows: np.ndarray) -> np.ndarray:
        """Each face's cosine with the mean of its person's other faces. NaN if there are none."""
        labels = self.labels[rows]
        with_all = exact_scores(self.vectors, rows, self.sums, labels)
        squared_length = row_products(self.sums, self.sums)[labels] - 2 * with_all + 1
        fits = (with_all - 1) / np.sqrt(np.maximum(squared_length, 1e-6))
        return np.where(self.sizes[labels] > 1, fits, np.nan)

    def typical_rows(self) -> np.ndarray:
        """For each label, the face that is nearest to its mean, or NONE."""
        nearest_first = self.rows[np.argsort(-self.cosines(self.rows, self.labels[self.rows]))]
        labels, firsts = np.unique(self.labels[nearest_first], return_index=True)
        typical = np.full(len(self.sizes), NONE)
        typical[labels] = nearest_first[firsts]
        return typical


def common_part(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean vector, in which each person weighs the same."""
    sizes = np.bincount(labels)
    weights = 1 / (sizes[labels] * np.count_nonzero(sizes))
    return weights.astype(np.float32) @ vectors


def take_away(part: np.ndarray, vectors: np.ndarray) -> None:
    """Subtract it in place, and bring the rows back to length 1."""
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        vectors[block] = unit_rows(vectors[block] - part)
