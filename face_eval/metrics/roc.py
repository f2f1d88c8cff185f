"""The trade between accepting the same person and accepting a stranger."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np


def false_accepts_allowed(far: float, impostors: int) -> int:
    """0 means that there are too few impostor pairs to measure this rate."""
    return math.floor(far * impostors * (1 + 1e-9))


def threshold_at(far: float, highest: np.ndarray, impostors: int) -> float | None:
    """Scores above it accept at most that share of the impostors. `highest` has their best."""
    allowed = false_accepts_allowed(far, impostors)
    if not allowed:
        return None
    return (
        float(np.partition(highest, -allowed - 1)[-allowed - 1])
        if allowed < impostors
        else -math.inf
    )


def tar_at(
    far: float, genuine: np.ndarray, highest: np.ndarray, impostors: int | None = None
) -> float | None:
    """The true accept rate, FaceNet's VAL. None where it is unmeasurable."""
    threshold = threshold_at(far, highest, len(highest) if impostors is None else impostors)
    return None if threshold is None else float(np.mean(genuine > threshold))


def percent(value: float | None) -> str:
    return "unmeasurable" if value is None else f"{100 * value:.2f}"


@dataclass(frozen=True)
class Roc:
    """One point for each distinct score, from accepting none to accepting all."""

    far: np.ndarray
    tar: np.ndarray
    genuine_share: float

    @classmethod
    def of(cls, scores: np.ndarray, same: np.ndarray) -> Roc:
        order = np.argsort(-scores)
        ends = np.flatnonzero(np.append(np.diff(scores[order]), 1))
        accepted = np.append(0, np.cumsum(same[order])[ends])
        strangers = np.append(0, ends + 1) - accepted
        return cls(strangers / strangers[-1], accepted / accepted[-1], accepted[-1] / len(same))

    def auc(self) -> float:
        return float(np.diff(self.far) @ (self.tar[1:] + self.tar[:-1]) / 2)

    def eer(self) -> float:
        """Where as many strangers are accepted as true pairs are rejected."""
        return float(np.interp(1, self.far + self.tar, self.far))

    def least_error(self) -> float:
        return float(
            np.min(self.genuine_share * (1 - self.tar) + (1 - self.genuine_share) * self.far)
        )
