"""The losses of a run's steps."""

from __future__ import annotations

import array
from typing import Any

_SMOOTHING = 0.05  # The latest step has this share in the smoothed loss.
_MOST_UNREAD = 50


class Losses:
    """Reading a loss makes a GPU wait, so those from one are read many at a time, or if asked for.

    Attributes:
        shown: The smoothed loss as far as it has been read, or None before the first step.
    """

    def __init__(self) -> None:
        self._read = array.array("d")
        self._unread: list[Any] = []
        self.shown: float | None = None

    def __len__(self) -> int:
        return len(self._read) + len(self._unread)

    def add(self, loss: Any) -> None:
        """`loss` is a float, or a tensor on a GPU."""
        self._unread.append(loss)
        if isinstance(loss, float) or self.shown is None or len(self._unread) >= _MOST_UNREAD:
            self._read_all()

    @property
    def values(self) -> array.array[float]:
        self._read_all()
        return self._read

    @property
    def smoothed(self) -> float | None:
        self._read_all()
        return self.shown

    def _read_all(self) -> None:
        for loss in map(float, self._unread):
            self._read.append(loss)
            earlier = loss if self.shown is None else self.shown
            self.shown = earlier + _SMOOTHING * (loss - earlier)
        self._unread.clear()
