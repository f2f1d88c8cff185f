"""Every scorer has the form score(a, b) = u(a) . u(b) + o(a) + o(b), so pairs and searches are
written once."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

E = TypeVar("E", bound="Estimator")


@dataclass
class Estimator:
    """Its fields are its settings. What `fit` learns ends in an underscore, as in scikit-learn."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self: E, **settings: Any) -> E:
        vars(self).update(settings)
        return self


class Scorer(Estimator):
    needs_people = False
    takes_raw_features = False  # Then they are neither centred nor reduced.

    def fit(
        self: E,
        features: np.ndarray,
        people: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> E:
        """`people` labels the rows, and `weights` says how often each counts."""
        return self

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """u and o for each row."""
        raise NotImplementedError

    def pair_scores(self, features: np.ndarray, members: np.ndarray) -> np.ndarray:
        """`members` is pairs x 2 rows of `features`."""
        vectors, offsets = self.embed(features)
        first, second = members.T
        return (
            np.einsum("ij,ij->i", vectors[first], vectors[second])
            + offsets[first]
            + offsets[second]
        )

    def all_scores(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        (u, row_offsets), (v, column_offsets) = self.embed(rows), self.embed(columns)
        scores = u @ v.T
        scores += row_offsets[:, None]
        scores += column_offsets
        return scores


def unit_rows(features: np.ndarray) -> np.ndarray:
    """A row of zeros stays one."""
    lengths = np.sqrt(np.einsum("ij,ij->i", features, features))[:, None]
    return features / np.where(lengths > 0, lengths, 1)


class Cosine(Scorer):
    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return unit_rows(features), np.zeros(len(features))


class InnerProduct(Scorer):
    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return features, np.zeros(len(features))


class Euclidean(Scorer):
    """Minus the squared distance."""

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return features * np.sqrt(2), -np.einsum("ij,ij->i", features, features)
