"""The pipeline's one import of OpenCV: `from face_io.pixels.opencv import cv2`."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import contextmanager
from typing import Callable, Iterator

__all__ = ["cv2", "keeping_variable", "one_core", "silence"]

_SILENT = 0  # OpenCV's LOG_LEVEL_SILENT.


@contextmanager
def _own_symbols() -> Iterator[None]:
    """Have the libraries that are loaded in the block keep to their own symbols, if they must.

    conda's OpenCV bundles a protobuf that otherwise clashes with stock Caffe's, and aborts its
    binary. That mode upsets preloaded allocators, so it is not used where there is no stock Caffe.
    """
    flags = sys.getdlopenflags()
    has_stock_caffe = getattr(sys.modules.get("caffe._caffe"), "__file__", "").endswith(".so")
    if has_stock_caffe and hasattr(os, "RTLD_DEEPBIND"):
        sys.setdlopenflags(os.RTLD_NOW | os.RTLD_DEEPBIND)
    try:
        yield
    finally:
        sys.setdlopenflags(flags)


@contextmanager
def keeping_variable(name: str, value: str | None = None) -> Iterator[None]:
    """Put an environment variable back as it was after the block, in which it may have `value`."""
    earlier = os.environ.get(name)
    if value is not None:
        os.environ[name] = value
    try:
        yield
    finally:
        if earlier is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = earlier


# OpenCV's wheel adds to LD_LIBRARY_PATH, which would reach every program that the user starts.
with _own_symbols(), keeping_variable("LD_LIBRARY_PATH"):
    import cv2


class _SharedSetting:
    """Holds one of OpenCV's settings for as long as any thread is within `with` it."""

    def __init__(self, swap: Callable[[int], int], value: int) -> None:
        """`swap` makes the setting, and returns the one before."""
        self._swap = swap
        self._value = value
        self._value_outside = value
        self._forget_threads()
        # A forked child has none of the other threads, one of which may have held the lock.
        os.register_at_fork(after_in_child=self._forget_threads)

    def _forget_threads(self) -> None:
        self._lock = threading.Lock()
        self._threads_within = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._threads_within:
                self._value_outside = self._swap(self._value)
            self._threads_within += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._threads_within -= 1
            if not self._threads_within:
                self._swap(self._value_outside)


def _swap_log_level(level: int) -> int:
    """Old releases have no such switch, and later ones have it in one of two places."""
    for place in (getattr(cv2.utils, "logging", None), cv2):
        if place and hasattr(place, "setLogLevel"):
            return int(place.setLogLevel(level))
    return level


def _swap_thread_count(count: int) -> int:
    before = cv2.getNumThreads()
    cv2.setNumThreads(count)
    return before


silence = _SharedSetting(_swap_log_level, _SILENT)
# For work that is shared out among the cores already, on which OpenCV's own threads would spin.
one_core = _SharedSetting(_swap_thread_count, 1)
