"""How batches lie in the memory that the solver shares with a loader process."""

from __future__ import annotations

import math
import mmap
from typing import Protocol, Sequence

import numpy as np

_BYTES_PER_VALUE = 4  # Everything is float32.


class BatchSource(Protocol):
    """Makes batches. It must be picklable, and a batch must depend on its step alone."""

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """The shape of each array of a batch."""

    def fill(self, step: int, arrays: Sequence[np.ndarray]) -> None:
        """Write the batch of that step into `arrays`."""


def slot_bytes(source: BatchSource) -> int:
    """The size of a slot, which holds one batch."""
    return _BYTES_PER_VALUE * sum(math.prod(shape) for shape in source.shapes)


def slot_arrays(memory: mmap.mmap | bytearray, source: BatchSource, slot: int) -> list[np.ndarray]:
    """The arrays of the batch in that slot, as views of `memory`."""
    arrays = []
    offset = slot * slot_bytes(source)
    for shape in source.shapes:
        array = np.ndarray(shape, np.float32, memory, offset)
        arrays.append(array)
        offset += array.nbytes
    return arrays
