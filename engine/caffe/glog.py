"""Log lines with glog's prefix, which Caffe's log parsers rely on."""

from __future__ import annotations

import os
import sys
from datetime import datetime


def info(message: str) -> None:
    _write("I", message)


def warning(message: str) -> None:
    _write("W", message)


def fatal(message: str) -> None:
    _write("F", message)


def _write(severity: str, message: str) -> None:
    if "IWEF".index(severity) < int(os.environ.get("GLOG_minloglevel") or 0):  # noqa: SIM112
        return
    caller = sys._getframe(2)
    place = f"{os.path.basename(caller.f_code.co_filename)}:{caller.f_lineno}"
    prefix = f"{severity}{datetime.now():%m%d %H:%M:%S.%f} {os.getpid():5} {place}]"
    print(prefix, message, file=sys.stderr, flush=True)
