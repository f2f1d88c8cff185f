"""Centring and PCA in front of another scorer, for any number of sizes from one decomposition."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from typing import Dict, Optional, Sequence

import numpy as np

from face_eval.scorers.base import Cosine, Euclidean, Scorer

Size = Optional[int]  # None stands for centring alone.
ScoresBySize = Dict[Size, np.ndarray]


@dataclass
class Pca(Scorer):
    size: Size = None
    scorer: Scorer = field(default_factory=Cosine)

    def fit(
        self,
        features: np.ndarray,
        people: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> Pca:
        vars(self).update(
            vars(PcaSweep([self.size], self.scorer).fit(features, people, weights).at(self.size))
        )
        return self

    def transform(self, features: np.ndarray) -> np.ndarray:
        centred = features - self.mean_
        return centred if self.size is None else centred @ self.axes_

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.scorer_.embed(self.transform(features))

    def adopt(self, mean: np.ndarray, axes: np.ndarray) -> Pca:
        self.mean_, self.axes_, self.scorer_ = mean, axes, copy.copy(self.scorer)
        return self


class PcaSweep:
    def __init__(self, sizes: Sequence[Size], scorer: Scorer) -> None:
        self.sizes, self.scorer = sizes, scorer

    def fit(
        self,
        features: np.ndarray,
        people: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> PcaSweep:
        weights = np.ones(len(features)) if weights is None else weights.astype(float)
        self.mean_ = weights @ features / weights.sum() * (not self.scorer.takes_raw_features)
        self.axes_ = np.zeros((features.shape[1], 0))
        if any(self.sizes):
            spread = features - self.mean_
            spread *= np.sqrt(weights)[:, None]
            axes = np.linalg.eigh(spread.T @ spread)[1][:, ::-1]  # Largest variance first.
            self.axes_ = np.ascontiguousarray(axes[:, : max(filter(None, self.sizes))])
        self._fitted = {
            size: Pca(size, self.scorer).adopt(self.mean_, self.axes_[:, : size or 0])
            for size in self.sizes
        }
        if self.scorer.needs_people:
            for one in self._fitted.values():
                one.scorer_.fit(one.transform(features), people)
        return self

    def at(self, size: Size) -> Pca:
        return self._fitted[size]

    def pair_scores(self, features: np.ndarray, members: np.ndarray) -> ScoresBySize:
        cuts = sorted({size for size in self.sizes if size and not self.scorer.needs_people})
        scores = {
            size: self.at(size).pair_scores(features, members)
            for size in self.sizes
            if size not in cuts
        }
        if cuts:  # Cosines and distances grow by running sums over the axes.
            projected = features @ self.axes_
            projected -= self.mean_ @ self.axes_
            products = np.zeros((3, len(members)))
            first, second = projected[members[:, 0]], projected[members[:, 1]]
            for start, size in zip([0, *cuts], cuts):
                products += pair_products(first[:, start:size], second[:, start:size])
                is_distance = isinstance(self.scorer, Euclidean)
                scores[size] = [2, -1, -1] @ products if is_distance else cosines_from(products)
        return scores


def pair_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """a.b, a.a and b.b for each pair. They add up over the parts of a concatenation."""
    return np.stack(
        [
            np.einsum("ij,ij->i", a, b)
            for a, b in [(first, second), (first, first), (second, second)]
        ]
    )


def cosines_from(products: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.abs(products[1] * products[2]))
    return products[0] / np.where(lengths > 0, lengths, 1)
