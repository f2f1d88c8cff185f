"""A loader process. Its one argument is the number of the file that it shares with its parent.

It reads pickles from its input: where to import from, then the source of batches, and then a
(step, slot) for each batch. It answers each of those with None, or with the message of an error.
Until the first has arrived, it can import the standard library only.
"""

from __future__ import annotations

import contextlib
import mmap
import os
import pickle
import signal
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any


class _ParentsPackages:
    """An import hook that takes our packages from where the parent took them."""

    def __init__(self, folders: dict[str, str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self._folders:
            return None
        return PathFinder.find_spec(name, [self._folders[name]])


def main() -> None:
    """Make batches until the parent closes the pipe."""
    # A scheduler signals every process of a job, and the solver needs a batch to end its step.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    replies = os.dup(1)
    os.dup2(2, 1)  # Whatever a library prints must stay out of the replies.
    memory = mmap.mmap(int(sys.argv[1]), 0)

    with contextlib.suppress(EOFError, BrokenPipeError):  # The solver has gone.
        parent = _receive()
        sys.path[:] = parent["search_path"]
        sys.meta_path.insert(0, _ParentsPackages(parent["package_folders"]))
        _serve(memory, replies, parent["in_python"])


def _serve(memory: mmap.mmap, replies: int, in_python: bool) -> None:
    from caffe_layers.data.slots import slot_arrays
    from face_io import calls
    from face_io.errors import InputError
    from face_io.pixels.opencv import cv2

    cv2.setNumThreads(1)
    with calls.entered(in_python, shows_progress=False):  # Messages name options accordingly.
        source = _receive()
        while True:
            step, slot = _receive()
            problem = None
            try:
                source.fill(step, slot_arrays(memory, source, slot))
            except (InputError, OSError) as error:
                problem = str(error)
            os.write(replies, pickle.dumps(problem))


def _receive() -> Any:
    return pickle.load(sys.stdin.buffer)


if __name__ == "__main__":
    main()
