"""A histogram for the terminal."""

from __future__ import annotations

from typing import Sequence

import numpy as np
from tabulate import tabulate


def histogram(values: np.ndarray, starts: Sequence[int], title: str, unit: str) -> str:
    """A bin ends just below the next start. Empty bins at either end are left out."""
    counts = np.histogram(values, [*starts, np.inf])[0]
    ends = [f"-{b - 1}" if b - a > 1 else "" for a, b in zip(starts, starts[1:])] + ["+"]
    used = np.flatnonzero(counts)
    rows = [
        (
            f"{starts[i]}{ends[i]}",
            f"{counts[i]:,}",
            "#" * int(np.ceil(40 * counts[i] / counts.max())),
        )
        for i in (range(used[0], used[-1] + 1) if len(used) else ())
    ]
    return tabulate(
        rows, [title, unit, ""], disable_numparse=True, colalign=["right", "right"] * bool(rows)
    )
