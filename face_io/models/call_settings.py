"""Caffe's settings belong to the whole process, so a Python call only borrows them."""

from __future__ import annotations

import ctypes
import logging
import threading
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Iterator

import caffe
from face_io import calls
from face_io.log import log
from face_io.models.extras import as_input_errors, is_engine, set_precision
from face_io.models.trial import require_gpu

_caffe_log = log.getChild("caffe")
_LEVELS = {"I": logging.DEBUG, "W": logging.WARNING, "E": logging.ERROR, "F": logging.ERROR}
_GLOG_LEVEL_SYMBOL = "_ZN3fLI17FLAGS_minloglevelE"  # glog's FLAGS_minloglevel, as C++ names it.
_GLOG_ERRORS_ONLY = 2
# Calls from several threads take turns, or one would run in the precision that another has set.
_turn = threading.RLock()
_has_turn = ContextVar(
    "has_turn", default=False
)  # The threads that work for a call share its turn.
_one_net_at_a_time = threading.RLock()
# Stock Caffe has a mode for each thread, and cannot be asked for it. `gpu` is what we last set.
_stock_mode = threading.local()


def borrow_caffe() -> None:
    """From now until a Python call ends, Caffe prints nothing. Then its settings are put back."""
    if calls.current().in_python:
        calls.once_until_the_end(_borrowed)


@contextmanager
def _borrowed() -> Iterator[None]:
    with _our_turn():
        if is_engine():
            with caffe.runtime.settings_kept(), caffe.glog.sent_to(_log_line):
                caffe.set_mode_cpu()
                caffe.set_precision("float32")
                yield
        else:
            with _quiet_glog():
                yield


@contextmanager
def _our_turn() -> Iterator[None]:
    if _has_turn.get():
        yield
        return
    with _turn:
        token = _has_turn.set(True)
        try:
            yield
        finally:
            _has_turn.reset(token)


@contextmanager
def building_alone(precision: str, gpu: int | None) -> Iterator[None]:
    """Build a net in the block that will outlive the call. The block gives Caffe back itself."""
    call = calls.current()
    with _our_turn(), _one_net_at_a_time, calls.entered(call.in_python, call.shows_progress):
        borrow_caffe()
        if gpu is not None and call.in_python and not is_engine():
            require_gpu(gpu)
        with running_alone(precision, gpu):
            yield


@contextmanager
def running_alone(precision: str, gpu: int | None) -> Iterator[None]:
    """Run a net in the block, with these settings, while other threads' nets wait."""
    settings_kept = _engine_settings_kept(gpu) if is_engine() else stock_mode_kept()
    with _our_turn(), _one_net_at_a_time, settings_kept:
        set_precision(precision)
        set_device(gpu)
        yield


def set_device(gpu: int | None) -> None:
    """Run nets on the GPU of that number, or for None on the CPU."""
    if not is_engine():
        if gpu == getattr(_stock_mode, "gpu", None):
            return
        _stock_mode.gpu = gpu
    if gpu is None:
        caffe.set_mode_cpu()
        return
    with as_input_errors():
        caffe.set_device(gpu)
        caffe.set_mode_gpu()


@contextmanager
def stock_mode_kept() -> Iterator[None]:
    """Put this thread back in the mode that we last set, or else in the one that it starts in."""
    gpu_before = getattr(_stock_mode, "gpu", None)
    try:
        yield
    finally:
        set_device(gpu_before)


@contextmanager
def _engine_settings_kept(gpu: int | None) -> Iterator[None]:
    """A pass on the CPU changes two settings, and is too short to save all the others."""
    if gpu is not None:
        with caffe.runtime.settings_kept():
            yield
        return
    settings = caffe.runtime.settings
    device = settings.device
    precision = settings.precision
    try:
        yield
    finally:
        settings.device = device
        settings.precision = precision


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
