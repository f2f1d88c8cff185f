"""Where the layers' log lines go: into Caffe's log, or to `logging` for a caller in Python."""

from __future__ import annotations

import logging
import os
import sys
from contextlib import suppress
from datetime import datetime

from face_io import calls
from face_io.log import log

# glog's letters, in the order of the numbers that GLOG_minloglevel takes.
_SEVERITIES = "IWEF"
_LOGGING_LEVELS = {"I": logging.INFO, "W": logging.WARNING}


def info(message: str) -> None:
    """Log news, such as the size of a data set."""
    _write("I", message)


def warning(message: str) -> None:
    """Log something that is likely to spoil the training."""
    _write("W", message)


def fatal(message: str) -> None:
    """Log the error that is about to be raised. A caller in Python gets the error alone."""
    if not calls.current().in_python:
        _print_as_glog("F", message)


def _write(severity: str, message: str) -> None:
    if calls.current().in_python:
        log.log(_LOGGING_LEVELS[severity], "%s", message)
    else:
        _print_as_glog(severity, message)


def _print_as_glog(severity: str, message: str) -> None:
    lowest_shown = int(os.environ.get("GLOG_minloglevel") or 0)  # noqa: SIM112
    if _SEVERITIES.index(severity) < lowest_shown:
        return
    prefix = f"{severity}{datetime.now():%m%d %H:%M:%S.%f} {os.getpid():5} caffe_layers:0]"
    with suppress(OSError):  # A closed terminal or pipe must not cost the last snapshot.
        # The stock binary never finalises Python, so a line that is not flushed would be lost.
        print(prefix, message, file=sys.stderr, flush=True)
