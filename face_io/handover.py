"""Hands results from forked workers to their parent, with the arrays in shared memory.

Through a pipe, a small image's pixels would cost half as much as decoding it.
"""

from __future__ import annotations

import mmap
import pickle
from typing import Any, NamedTuple

_TRAY_BYTES = 4 << 20  # Arrays that do not fit go through the pipe.


class Parcel(NamedTuple):
    """What goes through the pipe: the result less its arrays, and where in the tray those end."""

    pickled: bytes
    ends: list[int]


class Tray:
    """Room for one result at a time. Make it before the fork. Only the part in use takes memory."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _TRAY_BYTES)

    def put(self, result: object) -> Parcel:
        ends = [0]

        def must_be_pickled(buffer: pickle.PickleBuffer) -> bool:
            content = buffer.raw()
            end = ends[-1] + len(content)
            if end > _TRAY_BYTES:
                return True
            self._memory[ends[-1] : end] = content
            ends.append(end)
            return False

        return Parcel(pickle.dumps(result, protocol=5, buffer_callback=must_be_pickled), ends)

    def take(self, parcel: Parcel) -> Any:
        """The result, in memory of its own, so that the tray is free again."""
        memory = memoryview(self._memory)
        spans = zip(parcel.ends, parcel.ends[1:])
        buffers = [bytearray(memory[start:end]) for start, end in spans]
        return pickle.loads(parcel.pickled, buffers=buffers)
