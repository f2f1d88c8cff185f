"""Log lines with glog's prefix, which Caffe's log parsers rely on."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import IO

# The lowest level that is shown. It lives in the environment, as it does for stock Caffe.
LEVEL_VARIABLE = "GLOG_minloglevel"
FOLDER_VARIABLE = "GLOG_log_dir"

_LEVEL_OF_SEVERITY = {"I": 0, "W": 1, "E": 2, "F": 3}

_file: IO[str] | None = None
_callback: Callable[[str, str], None] | None = None


def init_log(level: int | None = None, stderr: bool = True) -> None:
    """Show only lines of this level and above: 0 info, 1 warnings, 2 errors.

    `stderr` is there for scripts written for stock Caffe, and has no effect.
    """
    if level is not None:
        os.environ[LEVEL_VARIABLE] = str(level)


def info(message: str) -> None:
    """Log a line at level 0."""
    _write("I", message)


def warning(message: str) -> None:
    """Log a line at level 1."""
    _write("W", message)


def notice(message: str) -> None:
    """Log a warning that shows at any level, since the user would otherwise be misled."""
    _write("W", message, always=True)


def fatal(message: str) -> None:
    """Log the reason why a command stops. Unlike glog, this does not end the process."""
    _write("F", message)


@contextmanager
def sent_to(callback: Callable[[str, str], None]) -> Iterator[None]:
    """Within the block, hand every log line to `callback(severity, message)` and print none.

    The severity is glog's letter: "I" (info), "W" (warning), "E" (error) or "F" (fatal). The
    message has no prefix. Lines of every level are handed over, whatever GLOG_minloglevel says,
    and from every thread of the process. Where blocks are nested, the innermost gets the lines.

    >>> lines = []
    >>> with sent_to(lambda severity, message: lines.append((severity, message))):
    ...     warning("no weights for fc7")
    >>> lines
    [('W', 'no weights for fc7')]
    """
    global _callback
    outer_callback = _callback
    _callback = callback
    try:
        yield
    finally:
        _callback = outer_callback


def open_log_file() -> None:
    """If GLOG_log_dir names a folder, write all further lines to a new file there as well.

    The first rank also points the link caffe.INFO in that folder at its file.
    """
    global _file
    folder = os.environ.get(FOLDER_VARIABLE)
    if not folder:
        return
    name = f"caffe.log.INFO.{datetime.now():%Y%m%d-%H%M%S}.{os.getpid()}"
    os.makedirs(folder, exist_ok=True)
    _file = open(os.path.join(folder, name), "w", errors="replace")  # noqa: SIM115
    if os.environ.get("RANK", "0") == "0":
        link = os.path.join(folder, "caffe.INFO")
        if os.path.islink(link):
            os.remove(link)
        os.symlink(name, link)


def _is_hidden(severity: str) -> bool:
    lowest_shown = int(os.environ.get(LEVEL_VARIABLE) or 0)
    return _LEVEL_OF_SEVERITY[severity] < lowest_shown


def _write(severity: str, message: str, always: bool = False) -> None:
    if _callback is not None:
        _callback(severity, message)
        return
    if not always and _is_hidden(severity):
        return
    caller = sys._getframe(2)  # This is whoever called `info`, `warning` and so on.
    place = f"{os.path.basename(caller.f_code.co_filename)}:{caller.f_lineno}"
    prefix = f"{severity}{datetime.now():%m%d %H:%M:%S.%f} {os.getpid():5} {place}]"
    for stream in (sys.stderr, _file):
        if stream is None:
            continue
        with suppress(OSError):  # A closed terminal or pipe must not cost the last snapshot.
            print(prefix, message, file=stream, flush=True)
