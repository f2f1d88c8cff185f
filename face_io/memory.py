"""Running out of memory, which each library reports in a way of its own."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Iterator

from face_io.errors import OutOfMemory, is_out_of_memory


@contextmanager
def working_on(name: object, remedy: str = "Work on less at a time") -> Iterator[None]:
    """Raise OutOfMemory, with the name of this input, if memory runs out within the block."""
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise OutOfMemory(f"this machine ran out of memory on {name}. {remedy}.") from None
