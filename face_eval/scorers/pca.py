"""Centring and PCA in front of another scorer, for any number of sizes from one decomposition."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from typing import Dict, Optional, Sequence

import numpy as np

from face_eval.scorers.base import Cosine, Euclidean, Scorer, row_products

Size = Optional[int]  # None stands for centring alone.
ScoresBySize = Dict[Size, np.ndarray]


@dataclass
class Pca(Scorer):
    """Centres features and keeps their main axes, and then has another scorer compare them.

    `fit` learns `mean_` (D) and `axes_` (D x size), and fits a copy of the scorer as `scorer_`.

    Attributes:
        size: The number of axes to keep, or None to centre only.
        scorer: Compares the projected features.
    """

    size: Size = None
    scorer: Scorer = field(default_factory=Cosine)

    def fit(
        self,
        features: np.ndarray,
        people: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> Pca:
        """Learn the mean and the components from N x D features."""
        sweep = PcaSweep([self.size], self.scorer).fit(features, people, weights)
        fitted = sweep.at(self.size)
        self.mean_: np.ndarray = fitted.mean_
        self.axes_: np.ndarray = fitted.axes_
        self.scorer_: Scorer = fitted.scorer_
        return self

    def transform(self, features: np.ndarray) -> np.ndarray:
        """N x size projections of N x D features."""
        centred = features - self.mean_
        return centred if self.size is None else centred @ self.axes_

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.scorer_.embed(self.transform(features))


class PcaSweep:
    """A Pca for each of several sizes. The smaller ones keep the first axes of the largest."""

    def __init__(self, sizes: Sequence[Size], scorer: Scorer) -> None:
        self.sizes = sizes
        self.scorer = scorer

    def fit(
        self,
        features: np.ndarray,
        people: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> PcaSweep:
        """As `Scorer.fit`."""
        weights = np.ones(len(features)) if weights is None else weights.astype(float)
        if self.scorer.takes_raw_features:
            self.mean_ = np.zeros(features.shape[1])
        else:
            self.mean_ = weights @ features / weights.sum()
        largest = max(size or 0 for size in self.sizes)
        self.axes_ = _main_axes(features, self.mean_, weights, largest)

        self._fitted = {}
        for size in self.sizes:
            pca = Pca(size, self.scorer)
            pca.mean_ = self.mean_
            pca.axes_ = self.axes_[:, : size or 0]
            pca.scorer_ = copy.copy(self.scorer)
            if self.scorer.needs_people:
                pca.scorer_.fit(pca.transform(features), people)
            self._fitted[size] = pca
        return self

    def at(self, size: Size) -> Pca:
        """The fitted Pca of that size."""
        return self._fitted[size]

    def pair_scores(self, features: np.ndarray, members: np.ndarray) -> ScoresBySize:
        """`Scorer.pair_scores` for each size."""
        scores = {}
        if not self.scorer.needs_people and any(self.sizes):
            scores = self._scores_by_running_sums(features, members)
        for size in self.sizes:
            if size not in scores:
                scores[size] = self.at(size).pair_scores(features, members)
        return scores

    def _scores_by_running_sums(self, features: np.ndarray, members: np.ndarray) -> ScoresBySize:
        """Cosines and distances come from sums over the axes, so each size adds to the last."""
        projected = features @ self.axes_
        projected -= self.mean_ @ self.axes_
        first = projected[members[:, 0]]
        second = projected[members[:, 1]]

        scores: ScoresBySize = {}
        products = np.zeros((3, len(members)))
        start = 0
        for size in sorted({size for size in self.sizes if size}):
            products += pair_products(first[:, start:size], second[:, start:size])
            if isinstance(self.scorer, Euclidean):
                scores[size] = _minus_squared_distances_from(products)
            else:
                scores[size] = cosines_from(products)
            start = size
        return scores


def _main_axes(
    features: np.ndarray, mean: np.ndarray, weights: np.ndarray, count: int
) -> np.ndarray:
    """D x `count` axes, with that of the largest variance first."""
    if count == 0:
        return np.zeros((features.shape[1], 0))
    spread = features - mean
    spread *= np.sqrt(weights)[:, None]
    _, rising_axes = np.linalg.eigh(spread.T @ spread)
    return np.ascontiguousarray(rising_axes[:, ::-1][:, :count])


def pair_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """3 x K: a.b, a.a and b.b for each of K pairs. They add up over a concatenation's parts."""
    return np.stack(
        [row_products(first, second), row_products(first, first), row_products(second, second)]
    )


def cosines_from(products: np.ndarray) -> np.ndarray:
    """K cosines from `pair_products`."""
    across, first_squared, second_squared = products
    lengths = np.sqrt(np.abs(first_squared * second_squared))
    return across / np.where(lengths > 0, lengths, 1)


def _minus_squared_distances_from(products: np.ndarray) -> np.ndarray:
    across, first_squared, second_squared = products
    return 2 * across - first_squared - second_squared
