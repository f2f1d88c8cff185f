"""The table of claims, with the papers' figures beside ours."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np
from tabulate import tabulate

from benchmarks.claims.gains import gain_of
from face_eval.metrics.agreement import mcnemar
from face_eval.verification.results import VerificationScores

_HEADERS = ["Claim", "Steps", "Without", "With", "Gain", "p", "McNemar's p by seed", "Published"]


class Outcome(NamedTuple):
    """How one side of a comparison did, and the training steps of all the nets behind it."""

    scores: VerificationScores
    steps: int

    @property
    def right(self) -> np.ndarray:
        return (self.scores.margins > 0) == self.scores.pairs.same


class Comparison(NamedTuple):
    """One seed's test of a claim. `published` is empty where no paper gives a figure."""

    title: str
    baseline: Outcome
    method: Outcome
    published: str = ""


def markdown(comparisons: Sequence[Comparison]) -> str:
    """A row for each title, over all the seeds that it has. Accuracies are in per cent."""
    by_title: dict[str, list[Comparison]] = {}
    for comparison in comparisons:
        by_title.setdefault(comparison.title, []).append(comparison)
    rows = [_row(seeds) for seeds in by_title.values()]
    return tabulate(rows, _HEADERS, tablefmt="github", disable_numparse=True)


def _row(seeds: Sequence[Comparison]) -> list[str]:
    first = seeds[0]
    steps = f"{first.baseline.steps:,}"
    if first.method.steps != first.baseline.steps:
        steps += f" and {first.method.steps:,}"
    baseline = np.array([one.baseline.scores.fold_accuracies for one in seeds])
    method = np.array([one.method.scores.fold_accuracies for one in seeds])
    gain = gain_of(method - baseline)
    by_seed = [mcnemar(one.baseline.right, one.method.right) for one in seeds]
    return [
        first.title,
        steps,
        f"{100 * baseline.mean():.2f}",
        f"{100 * method.mean():.2f}",
        f"{100 * gain.mean:+.2f} ± {100 * gain.stderr:.2f}",
        _p_text(gain.p_value),
        ", ".join(map(_p_text, by_seed)),
        first.published,
    ]


def _p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.2g}"
