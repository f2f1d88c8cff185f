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
class Result:
    """The lists have one entry per fold."""

    pairs: Pairs
    margins: np.ndarray  # Each pair's held-out score, less its fold's threshold.
    thresholds: list[float] = field(default_factory=list)
    estimates: list[float] = field(
        default_factory=list
    )  # Of the accuracy, from the training folds.
    sizes: list[Size] = field(default_factory=list)
    parts: list[list[int]] = field(default_factory=list)

    @property
    def right(self) -> np.ndarray:
        return (self.margins > 0) == self.pairs.same

    @property
    def accuracies(self) -> list[float]:
        return (np.bincount(self.pairs.folds, self.right) / np.bincount(self.pairs.folds)).tolist()

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.accuracies))

    @property
    def stderr(self) -> float:
        return float(np.std(self.accuracies, ddof=1) / np.sqrt(len(self.thresholds)))

    @property
    def threshold(self) -> float:
        return float(np.mean(self.thresholds))

    def roc(self) -> Roc:
        return Roc.of(self.margins, self.pairs.same)

    def fold_rocs(self) -> list[Roc]:
        """Or the one over all pairs, where a fold lacks one kind of pair."""
        folds, same = [self.pairs.folds == n for n in range(len(self.thresholds))], self.pairs.same
        mixed = all(0 < same[fold].mean() < 1 for fold in folds)
        return [Roc.of(self.margins[fold], same[fold]) for fold in folds] if mixed else [self.roc()]

    def tar_at(self, far: float) -> float | None:
        return tar_at(far, self.margins[self.pairs.same], self.margins[~self.pairs.same])


def cross_validate(system: System, pairs: Pairs, sizes: Sequence[Size]) -> dict[Size, Result]:
    results = {size: Result(pairs, np.zeros(len(pairs.same))) for size in sizes}
    for fold in range(pairs.folds.max() + 1):
        training = pairs.folds != fold
        scores, parts = system.scores(pairs, training, list(results))
        same, folds = pairs.same[training], pairs.folds[training]
        for size, result in results.items():
            threshold, estimate = threshold_and_estimate(scores[size][training], same, folds)
            result.margins[~training] = scores[size][~training] - threshold
            result.thresholds.append(threshold)
            result.estimates.append(estimate)
            result.sizes.append(size)
            result.parts.append(parts)
    return results


def choose_in_training(results: Sequence[Result]) -> tuple[Result, list[int]]:
    """For each fold, the result that its training folds favour; on a tie, the first."""
    pairs, choices = results[0].pairs, np.argmax([one.estimates for one in results], axis=0)
    margins = np.array([one.margins for one in results])[
        choices[pairs.folds], np.arange(len(pairs.same))
    ]
    chosen = Result(pairs, margins)
    for fold, choice in enumerate(choices):
        for name in ("thresholds", "estimates", "sizes", "parts"):
            getattr(chosen, name).append(getattr(results[choice], name)[fold])
    return chosen, choices.tolist()
