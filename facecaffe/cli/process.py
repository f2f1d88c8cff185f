"""The settings of a process that runs one command. The library itself changes none of them."""

from __future__ import annotations

import atexit
import gc
import logging
import os
import signal
import sys
import threading
from typing import Any

from face_io.errors import Stopped
from face_io.log import log


def take_over_process() -> None:
    """Set up logging, signals, garbage collection and the environment for one command."""
    os.environ.setdefault("GLOG_minloglevel", "2")  # Caffe would log every layer that it sets up.
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")  # face_io/h5.py looks for itself.
    # Collecting among PyTorch's objects would add a third to its import and its exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # File names need not be UTF-8, nor the terminal able to show them.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    _stop_cleanly_on_signals()
    log.addHandler(_Printer())
    log.setLevel(logging.INFO)
    log.propagate = False


class _Printer(logging.Handler):
    """Prints the log above any progress bar: news to stdout, and warnings to stderr."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        stream = sys.stdout if record.levelno < logging.WARNING else sys.stderr
        try:
            tqdm.write(record.getMessage(), stream)
            stream.flush()
        except OSError:  # A closed terminal or pipe must not cost the last snapshot.
            pass


def _stop_cleanly_on_signals() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # nohup has SIGHUP ignored on purpose.
            signal.signal(number, _stop)
    sys.unraisablehook = _signal_again


def _stop(signal_number: int, _frame: object) -> None:
    raise Stopped(signal_number)


def _signal_again(unraisable: Any) -> None:
    """Python drops an exception that is raised within a finaliser, and so would drop a stop."""
    error = unraisable.exc_value
    if isinstance(error, KeyboardInterrupt):
        number = error.signal_number if isinstance(error, Stopped) else signal.SIGINT
        threading.Timer(0.01, os.kill, [os.getpid(), number]).start()
    else:
        sys.__unraisablehook__(unraisable)
