"""Running out of memory, which each library reports in a way of its own."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Iterator

from face_io.errors import Error, OutOfMemory

# These have no class of error for it, so only their words tell.
_WORDS = (
    "Insufficient memory",  # OpenCV
    "can't allocate memory",  # PyTorch
    "Failed to allocate",  # OpenVINO and ONNX Runtime
    "Out of memory",  # pillow-heif
    "bad_alloc",  # Any C++.
)


def is_out_of_memory(error: BaseException) -> bool:
    """Whether a library raised this because it got no more memory."""
    if isinstance(error, (Error, OSError)):  # These may quote a file's name, which can be anything.
        return False
    return isinstance(error, MemoryError) or any(words in str(error) for words in _WORDS)


@contextmanager
def working_on(name: object, remedy: str = "Work on less at a time") -> Iterator[None]:
    """Raise OutOfMemory, with the name of this input, if memory runs out within the block."""
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise OutOfMemory(f"this machine ran out of memory on {name}. {remedy}.") from None
