"""Several scores of each pair, made into one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from face_eval.scorers.base import Estimator


@dataclass
class SvmFusion(Estimator):
    """A linear SVM on standardised scores, which come as pairs x scorers."""

    C: float = 1

    def fit(self, scores: np.ndarray, same: np.ndarray) -> SvmFusion:
        from sklearn.svm import LinearSVC  # Here, because it is slow to import.

        mean, spread = scores.mean(0), np.where(scores.std(0) > 0, scores.std(0), 1)
        svm = LinearSVC(C=self.C, dual=False).fit((scores - mean) / spread, same)
        self.weights_ = svm.coef_[0] / spread
        self.offset_ = np.array(svm.intercept_[0] - mean @ self.weights_)
        return self

    def decision_function(self, scores: np.ndarray) -> np.ndarray:
        return scores @ self.weights_ + self.offset_
