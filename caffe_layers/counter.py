"""A count of forward passes that lives in a blob, so that snapshots keep it."""

from __future__ import annotations

import numpy as np

from caffe_layers.base import Blob

# The blob has one value for each bit. A single float32 would stop counting at 2^24, and weight
# decay would wear it down.
BITS = 40
_PLACE_VALUES = 1 << np.arange(BITS, dtype=np.int64)


def read_count(blob: Blob) -> int:
    """The count in a blob of BITS values."""
    return int(_PLACE_VALUES[blob.data > 0.5].sum())


def write_count(blob: Blob, count: int) -> None:
    """Store the count in a blob of BITS values."""
    blob.data[:] = (count & _PLACE_VALUES) > 0


def advance(blob: Blob) -> int:
    """Add one, and return the count as it was."""
    count = read_count(blob)
    write_count(blob, count + 1)
    return count
