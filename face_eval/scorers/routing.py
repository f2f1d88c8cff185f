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
        if not stored.routing:
            raise InputError(f"{stored.name} is not from a pose_directed net, so it has no routing")
        if fusion not in _FUSIONS:
            raise InputError(f"routing takes the fusions {', '.join(_FUSIONS)}, not {fusion}")
        return cls(**stored.routing)

    def embed(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        width = self.pose.shape[1] - 1
        x = features.reshape(-1, width)
        x = np.column_stack([x, np.ones(len(x))])
        logits = x @ self.pose.T
        shares = np.exp(logits - logits.max(1, keepdims=True)) @ self.membership
        shares /= shares.sum(1, keepdims=True)
        routed = sum(p[:, None] * unit_rows(x @ head.T) for p, head in zip(shares.T, self.groups))
        vectors = np.hstack([unit_rows(x @ self.generic.T), routed]).reshape(len(features), -1)
        return vectors / np.sqrt(2 * len(x) / len(features)), np.zeros(len(features))
