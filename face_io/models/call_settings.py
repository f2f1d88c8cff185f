"""Caffe's settings belong to the whole process, so a Python call only borrows them."""

from __future__ import annotations

import ctypes
import logging
import threading
from contextlib import contextmanager
from typing import Iterator

import caffe
from face_io import calls
from face_io.log import log
from face_io.models.extras import is_engine

_caffe_log = log.getChild("caffe")
_LEVELS = {"I": logging.DEBUG, "W": logging.WARNING, "E": logging.ERROR, "F": logging.ERROR}
_GLOG_LEVEL_SYMBOL = "_ZN3fLI17FLAGS_minloglevelE"  # glog's FLAGS_minloglevel, as C++ names it.
_GLOG_ERRORS_ONLY = 2
# Calls from several threads take turns, or one would run in the precision that another has set.
_turn = threading.RLock()


def borrow_caffe() -> None:
    """From now until a Python call ends, Caffe prints nothing. Then its settings are put back."""
    if calls.current().in_python:
        calls.once_until_the_end(_borrowed)


@contextmanager
def _borrowed() -> Iterator[None]:
    with _turn:
        if is_engine():
            with caffe.runtime.settings_kept(), caffe.glog.sent_to(_log_line):
                caffe.set_mode_cpu()
                caffe.set_precision("float32")
                yield
        else:
            with _quiet_glog():
                yield


def _log_line(severity: str, message: str) -> None:
    _caffe_log.log(_LEVELS[severity], "%s", message)


@contextmanager
def _quiet_glog() -> Iterator[None]:
    """Stock Caffe reads GLOG_minloglevel only as it loads, and its `init_log` works only once."""
    try:
        level = ctypes.c_int.in_dll(ctypes.CDLL(caffe._caffe.__file__), _GLOG_LEVEL_SYMBOL)
    except ValueError:  # A build that hides glog's symbols keeps its log.
        level = ctypes.c_int()
    level_before = level.value
    level.value = max(level_before, _GLOG_ERRORS_ONLY)
    try:
        yield
    finally:
        level.value = level_before


@contextmanager
def back_to_the_cpu() -> Iterator[None]:
    """Stock Caffe cannot be asked for its mode, so it is left in the one that it starts in."""
    try:
        yield
    finally:
        caffe.set_mode_cpu()
