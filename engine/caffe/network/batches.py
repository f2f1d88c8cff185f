"""Cutting arrays of any length into a net's batches, and joining the results."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

Arrays = dict[str, np.ndarray]


def row_count(arrays: Arrays) -> int:
    """Return the length that the arrays share."""
    return len(next(iter(arrays.values())))


def cut(arrays: Arrays, size: int) -> Iterator[Arrays]:
    """Yield batches of that many rows. Zeros fill up the last."""
    count = row_count(arrays)
    for start in range(0, count, size):
        batch = {}
        for name, rows in arrays.items():
            batch[name] = np.zeros((size, *np.shape(rows[0])))
            batch[name][: count - start] = rows[start : start + size]
        yield batch


def copied(arrays: Arrays) -> Arrays:
    """Return copies that the next pass leaves alone. A scalar becomes one row."""
    return {name: np.array(values, ndmin=1) for name, values in arrays.items()}


def joined(batches: list[Arrays], count: int) -> Arrays:
    """Join the batches' arrays by name, and drop the rows that only filled up the last batch."""
    return {name: np.concatenate([batch[name] for batch in batches])[:count] for name in batches[0]}
