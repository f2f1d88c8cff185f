"""The highest cosines between probes and a stream of distractors, exactly.

Products are screened at low precision, with a margin that covers its worst error. Whatever may
matter is scored again by `exact_scores`, so results do not depend on the screening, the blocks or
their order.
"""

from __future__ import annotations

import threading

import numpy as np

from face_eval.megaface.screens import Screen
from face_eval.scorers.base import row_products

_FIRST_BLOCK = 32
_LARGEST_BLOCK = 1024
_PAIRS_AT_ONCE = 128  # So many stay in the processor's cache.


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

    Several threads may add at once. The attributes are complete only after `finish`.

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
        self._waiting = probes[:0]
        self._lock = threading.Lock()

    def add(self, distractors: np.ndarray) -> None:
        """Take some more unit vectors. Those that do not fill a block wait for the next.

        A block has a fixed cost, and a runtime keeps code and memory for each size that it sees.
        """
        with self._lock:
            if len(self._waiting):
                distractors = np.concatenate([self._waiting, distractors])
            in_whole_blocks = len(distractors) - len(distractors) % _LARGEST_BLOCK
            self._waiting = distractors[in_whole_blocks:].copy()
        self._search(distractors[:in_whole_blocks])

    def finish(self) -> None:
        """Search the distractors that still wait, once all have been added."""
        self._search(self._waiting)
        self._waiting = self._waiting[:0]

    def _search(self, distractors: np.ndarray) -> None:
        while len(distractors):
            # Blocks start small, because until the bars have risen nearly every score passes them.
            size = min(_LARGEST_BLOCK, max(self.count, _FIRST_BLOCK))
            self._add_block(distractors[:size])
            distractors = distractors[size:]

    def _add_block(self, block: np.ndarray) -> None:
        with self._lock:  # Bars only rise, so those that another thread outdates are still safe.
            own_bars = np.maximum(self.best[:, 0], self.floors)
            bars = np.minimum(own_bars, self.highest[0])
        rows, columns = self._screen.passed(block, bars)
        scores = exact_scores(self.probes, rows, block, columns)
        passing = scores >= own_bars[rows]
        with self._lock:
            self.count += len(block)
            self._keep_highest(scores)
            self._keep_best(rows[passing], scores[passing])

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
