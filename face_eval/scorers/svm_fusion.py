"""Several scores of each pair, made into one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from face_eval.scorers.base import Estimator


@dataclass
class SvmFusion(Estimator):
    """A linear SVM on standardised scores. `C` is its penalty, as in scikit-learn."""

    C: float = 1

    def fit(self, scores: np.ndarray, same: np.ndarray) -> SvmFusion:
        """Learn from pairs x scorers `scores`, and from whether each pair shows one person."""
        from sklearn.svm import LinearSVC  # It takes a second to import.

        mean = scores.mean(axis=0)
        spread = scores.std(axis=0)
        spread[spread == 0] = 1
        svm = LinearSVC(C=self.C, dual=False, random_state=0).fit((scores - mean) / spread, same)
        # The standardising is folded into the weights, so that they act on raw scores.
        self.weights_ = svm.coef_[0] / spread
        self.offset_ = np.array(svm.intercept_[0] - mean @ self.weights_)
        return self

    def decision_function(self, scores: np.ndarray) -> np.ndarray:
        """One fused score for each row of pairs x scorers `scores`."""
        return scores @ self.weights_ + self.offset_
