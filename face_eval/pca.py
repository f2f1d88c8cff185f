"""Cosine scores after centring and PCA, for many sizes from one decomposition."""

from __future__ import annotations

from typing import Sequence

import numpy as np


class CentredPca:
    """Fitted on faces, each weighted by how often the training pairs use it."""

    def __init__(self, decompose: bool = True) -> None:
        self.decompose = decompose

    def fit(self, features: np.ndarray, weights: np.ndarray) -> CentredPca:
        self.mean_ = np.average(features, axis=0, weights=weights)
        if self.decompose:
            spread = (features - self.mean_) * np.sqrt(weights)[:, None]
            self.axes_ = np.linalg.eigh(spread.T @ spread)[1][:, ::-1]  # Largest variance first.
        return self

    def cosines(
        self, features: np.ndarray, members: np.ndarray, sizes: Sequence[int | None]
    ) -> dict[int | None, np.ndarray]:
        """The score of each pair of rows, for each size. None stands for centring alone."""
        centred = features - self.mean_
        scores: dict[int | None, np.ndarray] = {}
        if None in sizes:
            scores[None] = _cosine(_products(centred, members))
        cuts = sorted({size for size in sizes if size})
        if cuts:
            projected = centred @ np.ascontiguousarray(self.axes_[:, : cuts[-1]])
            products = np.zeros((3, len(members)))
            for start, size in zip([0, *cuts], cuts):
                products += _products(projected[:, start:size], members)
                scores[size] = _cosine(products)
        return scores


def _products(rows: np.ndarray, members: np.ndarray) -> np.ndarray:
    """a.b, a.a and b.b for each pair."""
    first, second = members.T
    squares = np.einsum("ij,ij->i", rows, rows)
    return np.stack(
        [np.einsum("ij,ij->i", rows[first], rows[second]), squares[first], squares[second]]
    )


def _cosine(products: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(products[1] * products[2])
    return products[0] / np.where(lengths > 0, lengths, 1)
