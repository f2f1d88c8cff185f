"""LFW's protocol: fit and choose everything on the other folds, then score each fold once."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Sequence

import numpy as np

from face_eval.metrics.roc import Roc, tar_at
from face_eval.metrics.threshold import threshold_and_estimate
from face_eval.scorers.pca import Size
from face_eval.verification.fold_scores import System
from face_eval.verification.pairs import Pairs


@dataclass
class CrossValidation:
    """How one way of scoring did on each fold. Accuracies and rates are shares, from 0 to 1.

    Attributes:
        pairs: The K pairs.
        margins: K held-out scores, each less its fold's threshold. Above 0 means the same person.
        thresholds: Each fold's threshold.
        estimates: Each fold's accuracy as its training folds predict it.
        sizes: Each fold's PCA size, or None for no PCA.
        parts: For each fold, the indices of the system's parts that were used.
    """

    pairs: Pairs
    margins: np.ndarray
    thresholds: list[float] = field(default_factory=list)
    estimates: list[float] = field(default_factory=list)
    sizes: list[Size] = field(default_factory=list)
    parts: list[list[int]] = field(default_factory=list)

    def add_fold(self, threshold: float, estimate: float, size: Size, parts: list[int]) -> None:
        self.thresholds.append(threshold)
        self.estimates.append(estimate)
        self.sizes.append(size)
        self.parts.append(parts)

    @property
    def right(self) -> np.ndarray:
        """For each pair, whether it was judged rightly."""
        return (self.margins > 0) == self.pairs.same

    @property
    def accuracies(self) -> list[float]:
        """Each fold's accuracy."""
        right_in_fold = np.bincount(self.pairs.folds, self.right)
        return (right_in_fold / np.bincount(self.pairs.folds)).tolist()

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.accuracies))

    @property
    def stderr(self) -> float:
        """The standard error of `accuracy` over the folds."""
        return float(np.std(self.accuracies, ddof=1) / np.sqrt(self.pairs.fold_count))

    @property
    def threshold(self) -> float:
        """The mean of the folds' thresholds."""
        return float(np.mean(self.thresholds))

    def roc(self) -> Roc:
        """The curve over all the pairs."""
        return Roc.of(self.margins, self.pairs.same)

    def fold_rocs(self) -> list[Roc]:
        """A curve for each fold. If a fold lacks one kind of pair, just the curve over all."""
        same = self.pairs.same
        folds = [self.pairs.folds == fold for fold in range(self.pairs.fold_count)]
        if any(same[fold].all() or not same[fold].any() for fold in folds):
            return [self.roc()]
        return [Roc.of(self.margins[fold], same[fold]) for fold in folds]

    def tar_at(self, far: float) -> float | None:
        """The true accept rate at that false accept rate, or None if it is unmeasurable."""
        return tar_at(far, self.margins[self.pairs.same], self.margins[~self.pairs.same])


def cross_validate(
    system: System, pairs: Pairs, sizes: Sequence[Size]
) -> dict[Size, CrossValidation]:
    """Run the protocol for all these PCA sizes at once."""
    results = {size: CrossValidation(pairs, np.zeros(len(pairs.same))) for size in sizes}
    for fold in range(pairs.fold_count):
        tested = pairs.folds == fold
        training = ~tested
        scores, parts = system.scores(pairs, training, list(results))
        for size, result in results.items():
            threshold, estimate = threshold_and_estimate(
                scores[size][training], pairs.same[training], pairs.folds[training]
            )
            result.margins[tested] = scores[size][tested] - threshold
            result.add_fold(threshold, estimate, size, parts)
    return results


def choose_in_training(results: Sequence[CrossValidation]) -> tuple[CrossValidation, list[int]]:
    """Score each fold by the result that its training folds favour, or on a tie by the first.

    Also returns the index of each fold's choice.
    """
    pairs = results[0].pairs
    choices = np.argmax([result.estimates for result in results], axis=0).tolist()
    chosen = CrossValidation(pairs, np.zeros(len(pairs.same)))
    for fold, choice in enumerate(choices):
        best = results[choice]
        tested = pairs.folds == fold
        chosen.margins[tested] = best.margins[tested]
        chosen.add_fold(
            best.thresholds[fold], best.estimates[fold], best.sizes[fold], best.parts[fold]
        )
    return chosen, choices
