"""The highest cosines between probes and a stream of distractors, exactly.

Products are screened at low precision, with a margin that covers its worst error. Whatever may
matter is scored again by `exact_scores`, so results do not depend on the screening or the blocks.
"""

from __future__ import annotations

import numpy as np
from array_api_compat import array_namespace

from face_eval.scorers.base import row_products
from face_io.models.extras import Screen

_FIRST_BLOCK = 32
_LARGEST_BLOCK = 2048
_PAIRS_AT_ONCE = 2048


def exact_scores(
    first: np.ndarray, rows: np.ndarray, second: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """first[rows] . second[columns], the same way for every pair, so that equal faces tie."""
    scores = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _PAIRS_AT_ONCE):
        span = slice(start, start + _PAIRS_AT_ONCE)
        scores[span] = row_products(first[rows[span]], second[columns[span]])
    return scores


class Search:
    """Keeps the highest scores of some probes against all the distractors that are added.

    Attributes:
        probes: P x D unit vectors.
        floors: For each probe, the score below which a distractor does not matter to it.
        best: P x `per_probe`: each probe's highest scores from its floor up, in rising order.
        highest: The `overall` highest scores of all, with the least of them first.
        count: The number of distractors so far.
    """

    def __init__(
        self, probes: np.ndarray, floors: np.ndarray, per_probe: int, overall: int, screen: Screen
    ) -> None:
        self.probes = probes
        self.floors = floors
        self.best = np.full((len(probes), per_probe), -np.inf, np.float32)
        self.highest = np.full(overall, -np.inf, np.float32)
        self.count = 0
        self._screen = screen
        self._coarse_probes = screen.convert(probes)

    def add(self, distractors: np.ndarray) -> None:
        """Search some more unit vectors."""
        while len(distractors):
            # Blocks start small, because until the bars have risen nearly every score passes them.
            size = min(_LARGEST_BLOCK, max(self.count, _FIRST_BLOCK))
            self._add_block(distractors[:size])
            distractors = distractors[size:]

    def _add_block(self, block: np.ndarray) -> None:
        self.count += len(block)
        own_bars = np.maximum(self.best[:, 0], self.floors)
        rows, columns = self._candidates(block, np.minimum(own_bars, self.highest[0]))
        scores = exact_scores(self.probes, rows, block, columns)
        self._keep_highest(scores)
        passing = scores >= own_bars[rows]
        self._keep_best(rows[passing], scores[passing])

    def _candidates(self, block: np.ndarray, bars: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probes and distractors of the pairs that may reach their probe's bar, by probe."""
        screen = self._screen
        coarse = self._coarse_probes @ screen.convert(block).T
        lowered_bars = screen.convert(bars - screen.error * (1 + abs(bars)))
        xp = array_namespace(coarse)
        (live,) = xp.nonzero(xp.max(coarse, axis=1) >= lowered_bars)
        rows, columns = xp.nonzero(coarse[live] >= lowered_bars[live][:, None])
        return np.asarray(live[rows]), np.asarray(columns)

    def _keep_highest(self, scores: np.ndarray) -> None:
        higher = scores[scores > self.highest[0]]
        surplus = len(higher)
        if surplus:
            self.highest = np.partition(np.append(self.highest, higher), surplus)[surplus:]

    def _keep_best(self, rows: np.ndarray, scores: np.ndarray) -> None:
        """Merge these scores into those of their probes. `rows` must be sorted."""
        if not len(rows):
            return
        probes, starts, counts = np.unique(rows, return_index=True, return_counts=True)
        # The new scores go into a table with a padded line for each probe, so one sort does all.
        width = counts.max()
        new = np.full((len(probes), width), -np.inf, np.float32)
        lines = np.repeat(np.arange(len(probes)), counts)
        places = np.arange(len(rows)) - np.repeat(starts, counts)
        new[lines, places] = scores
        merged = np.sort(np.hstack([self.best[probes], new]))
        self.best[probes] = merged[:, width:]
