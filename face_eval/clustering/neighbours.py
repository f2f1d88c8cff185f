"""Each row's best-scoring other rows, exactly, in memory that does not grow with the pairs."""

from __future__ import annotations

import math
from typing import Iterator, NamedTuple

import numpy as np

from face_io.parallel import progress

_SCORES_AT_ONCE = 1 << 25
_GROUP = 32


class Neighbours(NamedTuple):
    """For each of N rows, K others in no order. Where there are too few, scores are -inf."""

    rows: np.ndarray  # N x K
    scores: np.ndarray  # N x K


def nearest_neighbours(
    vectors: np.ndarray, offsets: np.ndarray, count: int, among: int
) -> Neighbours:
    """The `count` best partners of each row among the first `among` rows.

    Row a scores u(a) . u(b) + o(a) + o(b) with row b, for N x D `vectors` u and N `offsets` o.
    """
    found = _unfilled(len(vectors), count)
    has_offsets = offsets.any()
    for block, table in _score_tables(vectors, vectors[:among], count):
        if has_offsets:
            table[:among] += offsets[:among, None]
        np.fill_diagonal(table[block], -np.inf)  # No row is its own partner.
        rows, scores = _highest_of_columns(table, count)
        found.rows[block] = rows
        found.scores[block] = scores + offsets[block, None]
    return found


def best_matches(vectors: np.ndarray, others: np.ndarray, count: int) -> Neighbours:
    """For each of N x D `vectors`, the `count` rows of `others` with the highest inner products."""
    found = _unfilled(len(vectors), count)
    for block, table in _score_tables(vectors, others, count):
        found.rows[block], found.scores[block] = _highest_of_columns(table, count)
    return found


def _unfilled(total: int, count: int) -> Neighbours:
    return Neighbours(np.empty((total, count), np.int32), np.empty((total, count), np.float32))


def _score_tables(
    vectors: np.ndarray, others: np.ndarray, count: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """Each block of `vectors`, and a table with a column for each and a row for each of `others`.

    Rows of -inf fill it up to whole groups. The next block overwrites it.
    """
    total = len(vectors)
    height = max(count, math.ceil(len(others) / _GROUP)) * _GROUP
    step = max(1, min(total, _SCORES_AT_ONCE // height))
    table = np.full((height, step), -np.inf, np.float32)
    for start in progress(range(0, total, step), "Comparing faces", "block"):
        first = min(start, total - step)  # The last block overlaps, so that it fills the table.
        block = slice(first, first + step)
        np.matmul(others, vectors[block].T, out=table[: len(others)])
        yield block, table


def _highest_of_columns(table: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the values of each column's `count` highest, as two arrays of columns x count.

    They lie in the `count` groups of rows with the highest maxima. Taking maxima is many times
    faster than partitioning, so only those groups are partitioned.
    """
    columns = table.shape[1]
    maxima = table.reshape(-1, _GROUP, columns).max(axis=1)
    best_groups = _highest_of_rows(maxima.T, count)
    rows = (best_groups[:, :, None] * _GROUP + np.arange(_GROUP)).reshape(columns, -1)
    scores = table[rows, np.arange(columns)[:, None]]
    best = _highest_of_rows(scores, count)
    return np.take_along_axis(rows, best, 1), np.take_along_axis(scores, best, 1)


def _highest_of_rows(scores: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(scores, -count, axis=1)[:, -count:]
