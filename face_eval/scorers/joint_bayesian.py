"""Joint Bayesian (Chen et al., ECCV 2012): a face is its person's mean plus a variation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from face_eval.scorers.base import Scorer
from face_io.calls import option
from face_io.errors import InputError


class _Statistics(NamedTuple):
    """All that EM needs to know of the faces of P people."""

    means: np.ndarray  # P x D, less the mean of them all.
    counts: np.ndarray  # P x 1 numbers of images.
    scatter: np.ndarray  # D x D, of the faces around their own person's mean.


@dataclass
class JointBayesian(Scorer):
    """The score is log p(a, b | one person) - log p(a, b | two people).

    `fit` learns `between_` and `within_`, the D x D covariances of the two Gaussian parts, by
    exact EM. It needs at least D images beyond each person's first, so put a Pca in front.

    Attributes:
        max_iter: The most steps of EM.
        tolerance: EM stops when both covariances change by less than this share.
        ridge: Added to the diagonal of `within_`, as a share of the mean variance.
    """

    max_iter: int = 50
    tolerance: float = 1e-3
    ridge: float = 1e-4

    needs_people = True

    def fit(
        self,
        features: np.ndarray,
        people: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> JointBayesian:
        """Learn from N x D features and their N `people`. Each face counts once."""
        labels = np.arange(len(features)) if people is None else people
        _, person, counts = np.unique(labels, return_inverse=True, return_counts=True)
        size = features.shape[1]
        repeats = len(features) - len(counts)
        if repeats < size or len(counts) < 2:
            raise InputError(
                f"Joint Bayesian in {size} dimensions needs as many images beyond each person's "
                f"first, but has {repeats:,}. "
                f"Give a smaller {option('pca')}, or more people to fit on."
            )
        means, scatter = _means_and_scatter(features, person, counts)
        self.mean_ = means.mean(axis=0)
        self._run_em(_Statistics(means - self.mean_, counts[:, None], scatter), repeats)
        return self

    def _run_em(self, statistics: _Statistics, repeats: int) -> None:
        between = statistics.means.T @ statistics.means / len(statistics.means)
        within = statistics.scatter / repeats
        size = len(between)
        floor = self.ridge * np.trace(between + within) / size * np.eye(size)
        self.set_covariances(between, within + floor)
        for _ in range(self.max_iter):
            between, within = self._em_step(statistics)
            within += floor
            change = max(_change(self.between_, between), _change(self.within_, within))
            self.set_covariances(between, within)
            if change < self.tolerance:
                break

    def set_covariances(self, between: np.ndarray, within: np.ndarray) -> None:
        """Store both, and find `basis_`, in which `within` is I and `between` is diag(ratios_)."""
        self.between_ = between
        self.within_ = within
        whitening = np.linalg.inv(np.linalg.cholesky(within)).T
        ratios, rotation = np.linalg.eigh(whitening.T @ between @ whitening)
        self.ratios_ = np.maximum(ratios, 0)
        self.basis_ = whitening @ rotation

    def _em_step(self, statistics: _Statistics) -> tuple[np.ndarray, np.ndarray]:
        """New covariances. In `basis_`, each person's posterior is diagonal for any count."""
        means, counts, scatter = statistics
        observed = means @ self.basis_
        variances = self.ratios_ / (1 + counts * self.ratios_)
        identities = observed * counts * variances
        misses = (observed - identities) * np.sqrt(counts)
        between_in_basis = identities.T @ identities + np.diag(variances.sum(axis=0))
        within_in_basis = misses.T @ misses + np.diag((counts * variances).sum(axis=0))

        from_basis = self.within_ @ self.basis_
        between = from_basis @ between_in_basis @ from_basis.T / len(means)
        within = (scatter + from_basis @ within_in_basis @ from_basis.T) / counts.sum()
        return between, within

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # In `basis_` the axes are independent, so the log ratio is a sum with a term for each.
        coordinates = (features - self.mean_) @ self.basis_
        ratios = self.ratios_
        product_weights = ratios / (1 + 2 * ratios)
        square_weights = ratios**2 / ((1 + ratios) * (1 + 2 * ratios))
        constant = np.sum(np.log1p(ratios) - np.log1p(2 * ratios) / 2)
        offsets = (constant - coordinates**2 @ square_weights) / 2
        return coordinates * np.sqrt(product_weights), offsets


def _means_and_scatter(
    features: np.ndarray, person: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    by_person = features[np.argsort(person, kind="stable")].astype(float)
    starts = np.cumsum(counts) - counts
    means = np.add.reduceat(by_person, starts) / counts[:, None]
    residuals = by_person - np.repeat(means, counts, axis=0)
    return means, residuals.T @ residuals


def _change(old: np.ndarray, new: np.ndarray) -> float:
    return float(np.linalg.norm(new - old) / np.linalg.norm(old))
