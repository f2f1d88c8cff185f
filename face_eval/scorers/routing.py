"""Stochastic routing (Yin and Liu, TIP 2018): a pose-directed net's own way to compare faces."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from face_eval.scorers.base import Scorer, unit_rows
from face_io.errors import InputError
from face_io.features import Features

_FUSIONS = ("original", "mirror", "concat", "average")  # These keep a feature's scale.


@dataclass
class StochasticRouting(Scorer):
    """cos(y, y') / 2 + sum_ij p_i p'_j cos(y_i, y'_j) / 2.

    y is the output of the classifier for all poses, y_i that of pose group i, and p_i the
    probability of that group. A concatenated mirror feature is routed on its own, and the two
    scores are averaged. Each matrix acts on the feature followed by a 1.
    """

    pose: Any = None  # poses x (D + 1)
    membership: Any = None  # poses x groups
    generic: Any = None  # outputs x (D + 1)
    groups: Any = None  # groups x outputs x (D + 1)

    takes_raw_features = True

    @classmethod
    def of(cls, stored: Features, fusion: str) -> StochasticRouting:
        """The routing of the net that made these features, for use after that fusion."""
        if not stored.routing:
            raise InputError(f"{stored.name} is not from a pose_directed net, so it has no routing")
        if fusion not in _FUSIONS:
            raise InputError(f"routing takes the fusions {', '.join(_FUSIONS)}, not {fusion}")
        return cls(**stored.routing)

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        width = self.pose.shape[1] - 1
        sides = features.shape[1] // width  # It is 2 where the mirror's feature is concatenated.
        faces = features.reshape(-1, width)
        inputs = np.column_stack([faces, np.ones(len(faces))])

        generic = unit_rows(inputs @ self.generic.T)
        routed = np.zeros((len(inputs), self.groups.shape[1]))
        for probabilities, head in zip(self._group_probabilities(inputs).T, self.groups):
            routed += probabilities[:, None] * unit_rows(inputs @ head.T)

        vectors = np.hstack([generic, routed]).reshape(len(features), -1)
        terms = 2 * sides  # The score is the mean of this many inner products.
        return vectors / np.sqrt(terms), np.zeros(len(features))

    def _group_probabilities(self, inputs: np.ndarray) -> np.ndarray:
        """N x groups: the softmax over the poses, summed within each group."""
        logits = inputs @ self.pose.T
        weights = np.exp(logits - logits.max(axis=1, keepdims=True)) @ self.membership
        return weights / weights.sum(axis=1, keepdims=True)
