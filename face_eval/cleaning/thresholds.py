"""Thresholds from a set's own scores, so that they suit any model and any kind of photo.

The highest scores between two names, and the lowest within one, belong to the very faults that are
sought. So both distributions are measured in their bulk, and their tails follow from that.
"""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import NamedTuple, Sequence

import numpy as np

from face_eval.cleaning.people import People
from face_eval.megaface.search import exact_scores

FEWEST_TO_MEASURE = 30  # People, whose pairs show how strangers score.
_LEAST_IF_UNMEASURED = 0.5  # A cosine. A few people lie further apart than strangers do.
_PAIRS = 200_000
_ONE_DEVIATION = NormalDist().cdf(-1)  # The share of scores that lie further above the middle.
_HIGHEST = 1 - 1e-6

# benchmarks/cleaning.py chooses this on CelebA.
DEVIATIONS_BELOW = 3.0  # How far under one person's usual score a wrong face must lie.
_STRANGERS_MISSED = 0.01  # However alike a person's photos are, no threshold tries to miss fewer.


class Strangers(NamedTuple):
    """The upper tail of the cosines between two people, whose atanh is taken to be normal."""

    middle: float
    deviation: float

    @classmethod
    def through(cls, fars: Sequence[float], thresholds: Sequence[float]) -> Strangers:
        """The tail in which each threshold has its false accept rate."""
        distances = [-NormalDist().inv_cdf(far) for far in fars]
        stretched = np.arctanh(np.clip(thresholds, -_HIGHEST, _HIGHEST))
        deviation, middle = np.polyfit(distances, stretched, 1)
        return cls(float(middle), max(float(deviation), 1e-6))

    def threshold(self, far: float) -> float:
        """The cosine that this share of strangers exceed."""
        return math.tanh(self.middle - self.deviation * NormalDist().inv_cdf(far))

    def share_below(self, cosine: float) -> float:
        stretched = math.atanh(np.clip(cosine, -_HIGHEST, _HIGHEST))
        return NormalDist(self.middle, self.deviation).cdf(stretched)


class Scores(NamedTuple):
    """How a model scores a set.

    Attributes:
        faces: The cosines of two people's faces.
        means: Those of their mean faces.
        usual: The median cosine of two faces of one person. It is NaN if nobody has two.
        deviation: The standard deviation of those, as their upper half shows it.
        least_same: No two people are taken for one under this cosine.
    """

    faces: Strangers
    means: Strangers
    usual: float
    deviation: float
    least_same: float

    def same_above(self, far: float, among: int) -> float:
        """The cosine that a stranger exceeds with any of so many people, at the rate `far`."""
        far_of_a_pair = far / max(1, among)
        thresholds = (tail.threshold(far_of_a_pair) for tail in (self.faces, self.means))
        return max(self.least_same, *thresholds)

    def wrong_below(self) -> float:
        """The score that is both ordinary for strangers, and very low for one person."""
        of_strangers = self.faces.threshold(_STRANGERS_MISSED)
        return float(np.fmin(of_strangers, self.usual - DEVIATIONS_BELOW * self.deviation))

    def expected_cosine(self, size: int, other_size: int) -> float:
        """The cosine of two means of so many faces of one person, or 0 if that is not known."""
        if not self.usual > 0:
            return 0
        shares = [n * self.usual / (1 + (n - 1) * self.usual) for n in (size, other_size)]
        return math.sqrt(shares[0] * shares[1])


def measure(people: People, known: Strangers | None = None) -> Scores:
    """Score random pairs, in which each person weighs the same. `known` replaces the strangers."""
    random = np.random.default_rng(0)
    by_label = people.rows[np.argsort(people.labels[people.rows], kind="stable")]
    starts = np.cumsum(people.sizes) - people.sizes

    def scores_of(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        return exact_scores(people.vectors, by_label[rows], people.vectors, by_label[others])

    present = np.flatnonzero(people.sizes)
    least_same = 0 if known or len(present) >= FEWEST_TO_MEASURE else _LEAST_IF_UNMEASURED
    if known:
        faces = means = known
    else:
        first, second = present[_two_different(np.full(_PAIRS, len(present)), random)]
        rows, others = (starts[one] + random.integers(people.sizes[one]) for one in (first, second))
        faces = _tail_of(scores_of(rows, others), len(present))
        means = _tail_of(exact_scores(people.means, first, people.means, second), len(present))

    with_several = np.flatnonzero(people.sizes > 1)
    if not len(with_several):
        return Scores(faces, means, math.nan, math.nan, least_same)
    labels = random.choice(with_several, _PAIRS)
    rows, others = starts[labels] + _two_different(people.sizes[labels], random)
    return Scores(faces, means, *_of_one_person(scores_of(rows, others), faces), least_same)


def tested_above(people: People, test: People, scores: Scores, far: float) -> float:
    """`same_above` for a test set, whose strangers may score higher than the set's own do."""
    own, tested = np.flatnonzero(people.sizes), np.flatnonzero(test.sizes)
    threshold = scores.same_above(far, len(tested))
    most = max(len(own), len(tested))
    if most < FEWEST_TO_MEASURE:
        return threshold
    random = np.random.default_rng(0)
    rows, others = random.choice(own, _PAIRS), random.choice(tested, _PAIRS)
    across = _tail_of(exact_scores(people.means, rows, test.means, others), most)
    return max(threshold, across.threshold(far / len(tested)))


def _two_different(counts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """2 x N numbers. Each column has two that lie under its count, and differ if they can."""
    first = random.integers(counts)
    second = (first + 1 + random.integers(np.maximum(1, counts - 1))) % counts
    return np.array([first, second])


def _tail_of(scores: np.ndarray, people: int) -> Strangers:
    """Wrong labels make under one pair in `people` a true match, so it stays well short of that."""
    far = float(np.clip(5 / people, 1e-3, _ONE_DEVIATION))
    fars = [min(0.5, 10 * far), far]
    return Strangers.through(fars, np.quantile(scores, [1 - far for far in fars]).tolist())


def _of_one_person(scores: np.ndarray, strangers: Strangers) -> tuple[float, float]:
    """The median and the deviation of scores within names, less the share that strangers make."""
    wrong = min(0.9, 2 * float(np.mean(scores < strangers.threshold(0.5))))
    shares = [wrong + (1 - wrong) * share for share in (0.5, 1 - _ONE_DEVIATION)]
    usual, high = np.quantile(scores, shares).tolist()
    return usual, high - usual
