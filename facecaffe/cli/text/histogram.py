"""A histogram for the terminal."""

from __future__ import annotations

import math
from typing import Sequence

import numpy as np
from tabulate import tabulate

_LONGEST_BAR = 40


def histogram(values: np.ndarray, starts: Sequence[int], title: str, unit: str) -> str:
    """A table with a line for each bin: its range, its count and a bar.

    A bin ends just below the next of `starts`, and the last has no end. Empty bins at either end
    are left out. `title` heads the ranges, and `unit` the counts.
    """
    counts, _ = np.histogram(values, [*starts, np.inf])
    headers = [title, unit, ""]
    used = np.flatnonzero(counts)
    if len(used) == 0:
        return tabulate([], headers)

    rows = []
    for index in range(used[0], used[-1] + 1):
        bar = "#" * math.ceil(_LONGEST_BAR * counts[index] / counts.max())
        rows.append([_range_of_bin(starts, index), f"{counts[index]:,}", bar])
    return tabulate(rows, headers, disable_numparse=True, colalign=["right", "right"])


def _range_of_bin(starts: Sequence[int], index: int) -> str:
    """Such as 1, 5-9 or 200+."""
    first = starts[index]
    if index == len(starts) - 1:
        return f"{first}+"
    last = starts[index + 1] - 1
    return f"{first}-{last}" if last > first else str(first)
