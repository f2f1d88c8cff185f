"""What all scorers share, and the simplest ones.

Every scorer has the form score(a, b) = u(a) . u(b) + o(a) + o(b), with a vector u and an offset o.
So a scorer supplies only those two, and pairs and searches are written once.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

E = TypeVar("E", bound="Estimator")


@dataclass
class Estimator:
    """Its fields are its settings. What `fit` learns ends in an underscore, as in scikit-learn."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings. With `set_params`, this lets scikit-learn clone an estimator."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self: E, **settings: Any) -> E:
        vars(self).update(settings)
        return self


class Scorer(Estimator):
    """Scores two features. A higher score means more alike."""

    needs_people = False  # Whether `fit` learns from who is who.
    takes_raw_features = False  # If it does, features are neither centred nor reduced for it.

    def fit(
        self: E,
        features: np.ndarray,
        people: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> E:
        """Learn from N x D features. `people` labels them, and `weights` says how each counts."""
        return self

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The N vectors u and the N offsets o, for N x D features."""
        raise NotImplementedError

    def pair_scores(self, features: np.ndarray, members: np.ndarray) -> np.ndarray:
        """K scores, for K x 2 `members` that are row numbers of the N x D `features`."""
        vectors, offsets = self.embed(features)
        first, second = members.T
        return row_products(vectors[first], vectors[second]) + offsets[first] + offsets[second]

    def all_scores(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """N x M scores, of each of N x D features against each of M x D."""
        row_vectors, row_offsets = self.embed(rows)
        column_vectors, column_offsets = self.embed(columns)
        scores = row_vectors @ column_vectors.T
        scores += row_offsets[:, None]
        scores += column_offsets
        return scores


def row_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The inner product of each row of `first` with the same row of `second`."""
    return np.einsum("ij,ij->i", first, second)


def unit_rows(features: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(row_products(features, features))[:, None]
    return features / np.where(lengths > 0, lengths, 1)


class Cosine(Scorer):
    """The cosine of the angle between two features."""

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return unit_rows(features), np.zeros(len(features))


class InnerProduct(Scorer):
    """The inner product, for vectors that another scorer has embedded already."""

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return features, np.zeros(len(features))


class Euclidean(Scorer):
    """Minus the squared distance, which is 2 a.b - a.a - b.b."""

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return features * np.sqrt(2), -row_products(features, features)
