"""Joint Bayesian (Chen et al., ECCV 2012): a face is its person's mean plus a variation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from face_eval.scorers.base import Scorer
from face_io.errors import InputError


@dataclass
class JointBayesian(Scorer):
    """The score is log p(a, b | one person) - log p(a, b | two people).

    It learns `between_` and `within_`, the covariances of the two Gaussian parts, by exact EM.
    """

    max_iter: int = 50
    tolerance: float = 1e-3  # of the relative change in both covariances
    ridge: float = 1e-4  # as a share of the mean variance

    needs_people = True

    def fit(
        self,
        features: np.ndarray,
        people: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> JointBayesian:
        labels = np.arange(len(features)) if people is None else people
        _, person, counts = np.unique(labels, return_inverse=True, return_counts=True)
        size, repeats = features.shape[1], len(features) - len(counts)
        if repeats < size or len(counts) < 2:
            raise InputError(
                f"Joint Bayesian in {size} dimensions needs as many images beyond each person's "
                f"first, but has {repeats:,}. Give a smaller --pca, or more people to fit on."
            )
        ordered = features[np.argsort(person, kind="stable")].astype(float)
        means = np.add.reduceat(ordered, np.cumsum(counts) - counts) / counts[:, None]
        residuals = ordered - np.repeat(means, counts, axis=0)
        scatter = residuals.T @ residuals
        self.mean_ = means.mean(0)
        means -= self.mean_

        between, within = means.T @ means / len(means), scatter / repeats
        floor = self.ridge * np.trace(between + within) / size * np.eye(size)
        self.set_covariances(between, within + floor)
        for _ in range(self.max_iter):
            before = self.between_, self.within_
            between, within = self._em_step(means, counts[:, None], scatter)
            self.set_covariances(between, within + floor)
            changes = [
                np.linalg.norm(new - old) / np.linalg.norm(old)
                for new, old in zip((self.between_, self.within_), before)
            ]
            if max(changes) < self.tolerance:
                break
        return self

    def set_covariances(self, between: np.ndarray, within: np.ndarray) -> None:
        """Finds the basis in which `within` is the identity and `between` is diag(ratios_)."""
        self.between_, self.within_ = between, within
        whitening = np.linalg.inv(np.linalg.cholesky(within)).T
        ratios, rotation = np.linalg.eigh(whitening.T @ between @ whitening)
        self.ratios_, self.basis_ = np.maximum(ratios, 0), whitening @ rotation

    def _em_step(
        self, means: np.ndarray, counts: np.ndarray, scatter: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """In that basis every person's posterior is diagonal, whatever their number of images."""
        observed, back = means @ self.basis_, self.within_ @ self.basis_
        variances = self.ratios_ / (1 + counts * self.ratios_)
        identities = observed * counts * variances
        misses = (observed - identities) * np.sqrt(counts)
        between = identities.T @ identities + np.diag(variances.sum(0))
        within = misses.T @ misses + np.diag((counts * variances).sum(0))
        return back @ between @ back.T / len(means), (
            scatter + back @ within @ back.T
        ) / counts.sum()

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        u, k = (features - self.mean_) @ self.basis_, self.ratios_
        constant = np.sum(np.log1p(k) - np.log1p(2 * k) / 2)
        return u * np.sqrt(k / (1 + 2 * k)), (
            constant - u**2 @ (k**2 / ((1 + k) * (1 + 2 * k)))
        ) / 2
