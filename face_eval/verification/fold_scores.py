"""Every pair's score at every PCA size, from what is fitted on one fold's training pairs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, Sequence

import numpy as np

from face_eval.scorers.base import Cosine, Scorer
from face_eval.scorers.pca import PcaSweep, ScoresBySize, Size
from face_eval.scorers.selection import select_feature_sets
from face_eval.scorers.svm_fusion import SvmFusion
from face_eval.verification.pairs import Pairs
from face_io.calls import option
from face_io.errors import InputError

_INNER_TURNS = 3


class Outside(NamedTuple):
    """Other people's faces to fit on, with one array for each of a system's parts."""

    parts: Sequence[np.ndarray]
    people: np.ndarray


@dataclass
class System:
    """Features and the way to score them.

    Attributes:
        parts: Arrays with a row for each of the pairs' images. Several are scored apart, and
            their scores are fused by an SVM.
        scorer: Scores two features, after centring and PCA.
        select: If it is not 0, up to so many parts are chosen and concatenated instead.
        outside: Faces to fit the PCA and the scorer on, in place of the training folds.
    """

    parts: Sequence[np.ndarray]
    scorer: Scorer = field(default_factory=Cosine)
    select: int = 0
    outside: Outside | None = None
    _fitted_outside: dict[tuple[int, ...], ScoresBySize] = field(default_factory=dict)

    def largest_size(self, pairs: Pairs) -> int:
        """The limit on the PCA size. Past the rank of the fitted faces, axes would be arbitrary."""
        if self.scorer.takes_raw_features:
            return 0
        faces = len(self.outside.people) if self.outside else _fewest_training_faces(pairs)
        if self.scorer.needs_people:  # It needs repeated faces, and fits on a part of them.
            people = self.outside.people if self.outside else pairs.people
            repeats = len(people) - len(np.unique(people))
            faces = min(faces, repeats // 2)
        width = min(part.shape[1] for part in self.parts) * max(self.select, 1)
        return min(width, faces - 1)

    def scores(
        self, pairs: Pairs, training: np.ndarray, sizes: Sequence[Size]
    ) -> tuple[ScoresBySize, list[int]]:
        """All pairs' scores after fitting on those that `training` marks, and the parts used."""
        if self.select:
            members = pairs.members[training]
            used = select_feature_sets(self.parts, members, pairs.same[training], self.select)
            return self._group_scores(tuple(used), pairs, training, sizes), used

        used = list(range(len(self.parts)))
        by_part = [self._group_scores((index,), pairs, training, sizes) for index in used]
        if len(by_part) == 1:
            return by_part[0], used
        fused = {}
        for size in sizes:
            columns = np.column_stack([scores[size] for scores in by_part])
            svm = SvmFusion().fit(columns[training], pairs.same[training])
            fused[size] = svm.decision_function(columns)
        return fused, used

    def _group_scores(
        self, group: tuple[int, ...], pairs: Pairs, training: np.ndarray, sizes: Sequence[Size]
    ) -> ScoresBySize:
        """The scores of the concatenation of the parts in `group`."""
        features = _joined(self.parts, group)
        if self.outside:
            if group not in self._fitted_outside:
                sweep = PcaSweep(sizes, self.scorer)
                sweep.fit(_joined(self.outside.parts, group), self.outside.people)
                self._fitted_outside[group] = sweep.pair_scores(features, pairs.members)
            return self._fitted_outside[group]
        scores = self.fit(features, pairs, training, sizes).pair_scores(features, pairs.members)
        if self.scorer.needs_people:
            self._rescore_training_pairs(scores, features, pairs, training)
        return scores

    def _rescore_training_pairs(
        self, scores: ScoresBySize, features: np.ndarray, pairs: Pairs, training: np.ndarray
    ) -> None:
        """Score each third of the training pairs by a fit to the other two, in place.

        A scorer's scores for the people whom it has learned are too good to set a threshold on.
        """
        training_folds = np.unique(pairs.folds[training])
        turns = np.searchsorted(training_folds, pairs.folds) % _INNER_TURNS
        for turn in range(_INNER_TURNS):
            held_out = training & (turns == turn)
            fitting = training & ~held_out
            if not held_out.any() or not fitting.any():
                continue
            sweep = self.fit(features, pairs, fitting, list(scores))
            for size, values in sweep.pair_scores(features, pairs.members[held_out]).items():
                scores[size][held_out] = values

    def fit(
        self, features: np.ndarray, pairs: Pairs, training: np.ndarray, sizes: Sequence[Size]
    ) -> PcaSweep:
        """Fit on the faces of the pairs that `training` marks, each as often as it occurs."""
        faces, uses = np.unique(pairs.members[training], return_counts=True)
        if not self.scorer.needs_people:
            return PcaSweep(sizes, self.scorer).fit(features[faces], weights=uses)

        if pairs.names is None:
            raise InputError(
                f"the paths in {pairs.title} do not say who is who. Give {option('fit_on')}."
            )
        # It must not learn the people whom it is to score.
        tested_people = pairs.people[pairs.members[~training]]
        is_kept = ~np.isin(pairs.people[faces], tested_people)
        if not is_kept.any():
            raise InputError(
                f"the folds of {pairs.title} share all their people. Give {option('fit_on')}."
            )
        faces = faces[is_kept]
        return PcaSweep(sizes, self.scorer).fit(features[faces], pairs.people[faces], uses[is_kept])


def _fewest_training_faces(pairs: Pairs) -> int:
    counts = []
    for fold in np.unique(pairs.folds):
        counts.append(len(np.unique(pairs.members[pairs.folds != fold])))
    return min(counts)


def _joined(parts: Sequence[np.ndarray], group: tuple[int, ...]) -> np.ndarray:
    if len(group) == 1:
        return parts[group[0]]
    return np.hstack([parts[index] for index in group])
