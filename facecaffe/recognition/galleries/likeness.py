"""Whether enrolled faces look like one person's."""

from __future__ import annotations

from typing import Iterator, Sequence

import numpy as np

from face_eval.matcher import Matcher

_FAR_OF_LIKENESS = 1e-3  # Two faces look alike if verify would, by default, call them one person.
_FAR_OF_DOUBT = 1e-2  # Faces that fail even this threshold are of two people,
_LEAST_TAR = 0.8  # if the model is good enough to tell.
_MOST_FALSE_ALARMS = 1e-2  # For each face that is searched for among the other people's.
_ROWS_AT_ONCE = 256


class Likeness:
    """The comparisons that enrolling needs, each at a threshold that the scorer has measured."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._alike = matcher.threshold(max(_FAR_OF_LIKENESS, matcher.lowest_far))
        self._in_doubt = matcher.threshold(max(_FAR_OF_DOUBT, matcher.lowest_far))

    def shares(self, embeddings: Sequence[np.ndarray], others: Sequence[np.ndarray]) -> np.ndarray:
        """For each embedding, the share of the `others` that it looks like."""
        return (self._scores(embeddings, others) > self._alike.threshold).mean(axis=1)

    def are_unlike_the_rest(self, embeddings: Sequence[np.ndarray]) -> list[bool]:
        """For each of one person's embeddings, whether it is unlike most of the others."""
        if len(embeddings) < 2:
            return [False] * len(embeddings)
        counts = [
            (scores > self._alike.threshold).sum(axis=1)
            for scores in self._scores_across(embeddings, np.arange(len(embeddings)))
        ]
        return (np.concatenate(counts) < (len(embeddings) - 1) / 2).tolist()

    def are_surely_apart(self, groups: Sequence[Sequence[np.ndarray]]) -> bool:
        """Whether no face of one group may be the person of a face in another."""
        if self._in_doubt.tar < _LEAST_TAR:
            return False
        embeddings = [embedding for group in groups for embedding in group]
        labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        best = max(scores.max() for scores in self._scores_across(embeddings, labels))
        return bool(best <= self._in_doubt.threshold)

    def doubles(
        self, embeddings: Sequence[np.ndarray], people: Sequence[str], start: int
    ) -> list[tuple[str, str]]:
        """The pairs of people who look like one, by the faces from the row `start` on."""
        far = max(_FAR_OF_LIKENESS, self._matcher.lowest_far * len(embeddings))
        if far > _MOST_FALSE_ALARMS or start == len(embeddings):
            return []
        threshold = self._matcher.threshold(far, len(embeddings)).threshold
        _, labels = np.unique(people, return_inverse=True)
        pairs = set()
        rows = (row for scores in self._scores_across(embeddings, labels, start) for row in scores)
        for person, scores in zip(people[start:], rows):
            if scores.max() > threshold:
                other = people[int(scores.argmax())]
                pairs.add((min(person, other), max(person, other)))
        return sorted(pairs)

    def _scores(self, rows: Sequence[np.ndarray], columns: Sequence[np.ndarray]) -> np.ndarray:
        return self._matcher.scorer.all_scores(np.asarray(rows), np.asarray(columns))

    def _scores_across(
        self, embeddings: Sequence[np.ndarray], labels: np.ndarray, start: int = 0
    ) -> Iterator[np.ndarray]:
        """Blocks of rows of all scores, with minus infinity for two faces of one label."""
        everything = np.stack(embeddings)
        for first in range(start, len(everything), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            scores = self._matcher.scorer.all_scores(everything[rows], everything)
            scores[labels[rows, None] == labels] = -np.inf
            yield scores


def doubles_notes(pairs: Sequence[tuple[str, str]]) -> list[str]:
    """A sentence for each pair from `Likeness.doubles`."""
    return [
        f"{first} and {second} look like one person, who may then get either name"
        for first, second in pairs
    ]
