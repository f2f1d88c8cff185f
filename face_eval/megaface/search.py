"""The highest cosines between probes and a stream of distractors, exactly.

Products are screened at low precision, with a margin that covers its worst error. Whatever may
matter is scored again by `exact_scores`, so results do not depend on the screening or the blocks.
"""

from __future__ import annotations

import numpy as np
from array_api_compat import array_namespace

from face_io.models.extras import Screen

_BLOCK, _PAIRS_AT_ONCE = 2048, 2048


def exact_scores(
    first: np.ndarray, rows: np.ndarray, second: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """first[rows] . second[columns], the same way for every pair, so that equal faces tie."""
    scores = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _PAIRS_AT_ONCE):
        span = slice(start, start + _PAIRS_AT_ONCE)
        scores[span] = np.einsum("ij,ij->i", first[rows[span]], second[columns[span]])
    return scores


class Search:
    """For unit vectors. It keeps each probe's `per_probe` highest scores from its `floors` up,
    and the `overall` highest of all."""

    def __init__(
        self, probes: np.ndarray, floors: np.ndarray, per_probe: int, overall: int, screen: Screen
    ) -> None:
        self.probes, self.floors, self.screen = probes, floors, screen
        self._coarse_probes = screen.convert(probes)
        self.best = np.full((len(probes), per_probe), -np.inf, np.float32)  # In rising order.
        self.highest = np.full(overall, -np.inf, np.float32)  # The least is first.
        self.count = 0

    def add(self, distractors: np.ndarray) -> None:
        while len(distractors):
            # Blocks start small, because until the bars have risen nearly every score passes them.
            size = min(_BLOCK, max(self.count, 32))
            self._add_block(distractors[:size])
            distractors = distractors[size:]

    def _add_block(self, block: np.ndarray) -> None:
        self.count += len(block)
        own_bars = np.maximum(self.best[:, 0], self.floors)
        rows, columns = self._candidates(block, np.minimum(own_bars, self.highest[0]))
        scores = exact_scores(self.probes, rows, block, columns)

        higher = scores[scores > self.highest[0]]
        if len(higher):
            self.highest = np.partition(np.append(self.highest, higher), len(higher))[len(higher) :]
        passing = scores >= own_bars[rows]
        probes, starts, counts = np.unique(rows[passing], return_index=True, return_counts=True)
        if len(probes):
            extra = np.full((len(probes), counts.max()), -np.inf, np.float32)
            places = np.arange(counts.sum()) - np.repeat(starts, counts)
            extra[np.repeat(np.arange(len(probes)), counts), places] = scores[passing]
            self.best[probes] = np.sort(np.hstack([self.best[probes], extra]))[:, counts.max() :]

    def _candidates(self, block: np.ndarray, bars: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        coarse = self._coarse_probes @ self.screen.convert(block).T
        xp, bars = (
            array_namespace(coarse),
            self.screen.convert(bars - self.screen.error * (1 + abs(bars))),
        )
        (live,) = xp.nonzero(xp.max(coarse, axis=1) >= bars)
        rows, columns = xp.nonzero(coarse[live] >= bars[live][:, None])
        return np.asarray(live[rows]), np.asarray(columns)
