"""A loader process: reads a batch source, then fills a slot for each (step, slot) that it reads."""

from __future__ import annotations

import contextlib
import mmap
import os
import pickle
import signal
import sys

from caffe_layers.data.loader import slot_arrays
from face_io.errors import InputError
from face_io.pixels.opencv import cv2


def main() -> None:
    # A scheduler signals every process of a job, and the solver needs a batch to end its step.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    replies = os.dup(1)
    os.dup2(2, 1)  # Whatever a library prints must stay out of the replies.
    cv2.setNumThreads(1)
    memory = mmap.mmap(int(sys.argv[1]), 0)
    with contextlib.suppress(EOFError, BrokenPipeError):  # The solver has gone.
        source = pickle.load(sys.stdin.buffer)
        while True:
            step, slot = pickle.load(sys.stdin.buffer)
            problem = None
            try:
                source.fill(step, slot_arrays(memory, source, slot))
            except (InputError, OSError) as error:
                problem = str(error)
            os.write(replies, pickle.dumps(problem))


if __name__ == "__main__":
    main()
