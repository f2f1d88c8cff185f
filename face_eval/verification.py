"""LFW's protocol: fit everything on the other folds, then score the held-out fold once."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence, Union

import numpy as np

from face_eval.pairs import Pairs
from face_eval.pca import CentredPca
from face_eval.threshold import accuracy, best_threshold, cross_validated_accuracy

PcaSetting = Union[int, str]  # a size, "none" or "auto"

_AUTO_SIZES = (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)


@dataclass(frozen=True)
class Fitted:
    """Everything that decides a fold's pairs, none of it drawn from that fold."""

    pca: CentredPca
    size: int | None
    threshold: float


@dataclass(frozen=True)
class Result:
    pca: PcaSetting
    accuracies: list[float]  # These three have one entry per fold.
    thresholds: list[float]
    sizes: list[int | None]

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.accuracies))

    @property
    def stderr(self) -> float:
        return float(np.std(self.accuracies, ddof=1) / np.sqrt(len(self.accuracies)))

    @property
    def threshold(self) -> float:
        return float(np.mean(self.thresholds))


def largest_pca_size(features: np.ndarray, pairs: Pairs) -> int:
    """Past the rank of the training faces, further axes would be arbitrary."""
    faces = min(len(np.unique(pairs.members[pairs.folds != f])) for f in np.unique(pairs.folds))
    return min(features.shape[1], faces - 1)


def fit(
    features: np.ndarray, pairs: Pairs, training: np.ndarray, settings: Sequence[PcaSetting]
) -> list[Fitted]:
    """One entry per setting, from the pairs that `training` marks and from their faces alone."""
    used, members, uses = np.unique(
        pairs.members[training], return_inverse=True, return_counts=True
    )
    faces, same, folds = features[used], pairs.same[training], pairs.folds[training]

    full_rank = min(faces.shape[1], len(faces) - 1)
    # On a tie the first is chosen, and that is the one that discards least.
    automatic = [None, *(size for size in reversed(_AUTO_SIZES) if size < full_rank)]
    named: dict[PcaSetting, list[int | None]] = {"none": [None], "auto": automatic}
    candidates = [[one] if isinstance(one, int) else named[one] for one in settings]
    sizes = [size for group in candidates for size in group]
    pca = CentredPca(decompose=any(sizes)).fit(faces, uses)
    scores = pca.cosines(faces, members.reshape(-1, 2), sizes)

    fitted = []
    for size, *others in candidates:
        if others:
            size = max(
                [size, *others], key=lambda s: cross_validated_accuracy(scores[s], same, folds)
            )
        fitted.append(Fitted(pca, size, best_threshold(scores[size], same)))
    return fitted


def cross_validate(
    features: np.ndarray, pairs: Pairs, settings: Sequence[PcaSetting]
) -> list[Result]:
    """`features` has a row for each of `pairs.images`. Returns one result per setting."""
    features = features.astype(np.float64)
    results = [Result(setting, [], [], []) for setting in settings]
    for fold in np.unique(pairs.folds):
        held_out = pairs.folds == fold
        fitted = fit(features, pairs, ~held_out, settings)
        used, members = np.unique(pairs.members[held_out], return_inverse=True)
        sizes = [one.size for one in fitted]
        scores = fitted[0].pca.cosines(features[used], members.reshape(-1, 2), sizes)
        for result, one in zip(results, fitted):
            result.accuracies.append(
                accuracy(scores[one.size], pairs.same[held_out], one.threshold)
            )
            result.thresholds.append(one.threshold)
            result.sizes.append(one.size)
    return results
