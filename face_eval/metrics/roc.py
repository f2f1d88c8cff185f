"""The trade between accepting the same person and accepting a stranger. Rates are shares.

FAR is the false accept rate: the share of impostor pairs, those of two people, that are accepted.
TAR is the true accept rate: the share of genuine pairs, those of one person, that are accepted.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

_ROUNDING_SLACK = 1 + 1e-9  # In floating point, 0.29 * 100 is just under 29.


def false_accepts_allowed(far: float, impostors: int) -> int:
    """How many of the impostor pairs may be accepted. 0 means that they are too few to measure."""
    return math.floor(far * impostors * _ROUNDING_SLACK)


def threshold_at(far: float, highest: np.ndarray, impostors: int) -> float | None:
    """The score above which at most that share of the impostors lie, or None if unmeasurable.

    `highest` holds the impostors' scores, or at least one more of the best than may be accepted.
    """
    allowed = false_accepts_allowed(far, impostors)
    if allowed == 0:
        return None
    if allowed >= impostors:
        return -math.inf
    best_rejected = -allowed - 1
    return float(np.partition(highest, best_rejected)[best_rejected])


def tar_at(
    far: float, genuine: np.ndarray, highest: np.ndarray, impostors: int | None = None
) -> float | None:
    """The TAR at that FAR, which FaceNet calls VAL, or None if it is unmeasurable.

    `genuine` holds the genuine pairs' scores. `highest` holds all the impostors' scores, or only
    the best if `impostors` gives their full number.
    """
    if impostors is None:
        impostors = len(highest)
    threshold = threshold_at(far, highest, impostors)
    if threshold is None:
        return None
    return float(np.mean(genuine > threshold))


def percent(value: float | None) -> str:
    """A share as tables show it: 0.99567 is "99.57"."""
    return "unmeasurable" if value is None else f"{100 * value:.2f}"


@dataclass(frozen=True)
class Roc:
    """A curve with one point for each distinct score, from accepting none to accepting all.

    Attributes:
        far: The false accept rate at each point.
        tar: The true accept rate at each point.
        genuine_share: The share of the pairs that show one person.
    """

    far: np.ndarray
    tar: np.ndarray
    genuine_share: float

    @classmethod
    def of(cls, scores: np.ndarray, same: np.ndarray) -> Roc:
        """The curve of pairs with these scores. `same` says which of them show one person.

        It equals scikit-learn's `roc_curve`. That is not used because its import would treble the
        time of a short evaluation, and its calls, of which a selection makes thousands, are slow.
        """
        order = np.argsort(-scores)
        is_last_of_its_score = np.append(np.diff(scores[order]) != 0, True)
        ends = np.flatnonzero(is_last_of_its_score)
        genuine = np.append(0, np.cumsum(same[order])[ends])
        impostors = np.append(0, ends + 1) - genuine
        return cls(impostors / impostors[-1], genuine / genuine[-1], genuine[-1] / len(same))

    def auc(self) -> float:
        """The area under the curve."""
        return float(np.diff(self.far) @ (self.tar[1:] + self.tar[:-1]) / 2)

    def eer(self) -> float:
        """The equal error rate, at which FAR is 1 - TAR."""
        return float(np.interp(1, self.far + self.tar, self.far))

    def least_error(self) -> float:
        """The share of the pairs that the best threshold gets wrong."""
        rejected_genuine = self.genuine_share * (1 - self.tar)
        accepted_impostors = (1 - self.genuine_share) * self.far
        return float(np.min(rejected_genuine + accepted_impostors))
