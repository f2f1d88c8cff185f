"""Log lines with glog's prefix, which Caffe's log parsers rely on."""

from __future__ import annotations

import os
import sys
from datetime import datetime


def init_log(level: int | None = None, stderr: bool = True) -> None:
    """Show only lines of this level and above: 0 info, 1 warnings, 2 errors."""
    if level is not None:
        os.environ["GLOG_minloglevel"] = str(level)  # noqa: SIM112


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
