"""A count of forward passes that lives in a blob, so that snapshots keep it."""

from __future__ import annotations

import numpy as np

from caffe_layers.base import Blob

# One bit per value: float32 stops counting at 2^24, and weight decay cannot wear a bit down.
BITS = 40
_PLACES = 1 << np.arange(BITS, dtype=np.int64)


def read_count(blob: Blob) -> int:
    return int(_PLACES[blob.data > 0.5].sum())


def write_count(blob: Blob, count: int) -> None:
    blob.data[:] = (count & _PLACES) > 0


def advance(blob: Blob) -> int:
    """Adds one, and returns the count as it was."""
    count = read_count(blob)
    write_count(blob, count + 1)
    return count
