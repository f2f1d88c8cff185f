"""Log lines with glog's prefix, which Caffe's log parsers rely on, and with glog's settings."""

from __future__ import annotations

import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

# The settings live in the environment, as they do for stock Caffe.
LEVEL_VARIABLE = "GLOG_minloglevel"
FOLDER_VARIABLE = "GLOG_log_dir"
STDERR_VARIABLE = "GLOG_logtostderr"
_ALSO_STDERR_VARIABLE = "GLOG_alsologtostderr"
_PREFIX_VARIABLE = "GLOG_log_prefix"

_LEVEL_OF_SEVERITY = {"I": 0, "W": 1, "E": 2, "F": 3}
_LEVEL_NAMES = ("INFO", "WARNING", "ERROR", "FATAL")
_ERROR_LEVEL = 2


class _LogFiles:
    """A file for each level, which is made for its first line and takes those above it too."""

    def __init__(self, folder: str, program: str, replaces_stderr: bool) -> None:
        self.folder = os.path.abspath(folder)
        self.program = program
        self.replaces_stderr = replaces_stderr
        self._paths: dict[int, str] = {}

    def path(self, level: int) -> str:
        """Return the file of that level. The first rank points a link such as caffe.INFO at it."""
        if level not in self._paths:
            origin = f"{self.program}.{platform.node()}.{os.environ.get('USER', 'invalid-user')}"
            name = (
                f"{origin}.log.{_LEVEL_NAMES[level]}.{datetime.now():%Y%m%d-%H%M%S}.{os.getpid()}"
            )
            os.makedirs(self.folder, exist_ok=True)
            path = os.path.join(self.folder, name)
            open(path, "a").close()
            self._paths[level] = path
            if self.program and os.environ.get("RANK", "0") == "0":
                link = os.path.join(self.folder, f"{self.program}.{_LEVEL_NAMES[level]}")
                if os.path.islink(link):
                    os.remove(link)
                os.symlink(name, link)
        return self._paths[level]

    def write(self, level: int, line: str) -> None:
        """Add the line to the file of its level, and to those of the levels below."""
        for own_level in range(level + 1):
            with open(self.path(own_level), "a", errors="backslashreplace") as file:
                print(line, file=file)


_files: _LogFiles | None = None
_callback: Callable[[str, str], None] | None = None


def init_log(level: int | None = None, stderr: bool | None = None) -> None:
    """Send the log to files, and keep only lines of `level` and above: 1 warnings, 2 errors.

    As on stock Caffe, the files are in GLOG_log_dir or else the temporary folder, and only errors
    still reach stderr. With `stderr`, or GLOG_logtostderr, all lines go there and to no file. With
    GLOG_alsologtostderr they go to both.
    """
    global _files
    if level is not None:
        os.environ[LEVEL_VARIABLE] = str(level)
    if stderr is not None:
        os.environ[STDERR_VARIABLE] = str(int(stderr))
    if _files is None:
        folder = os.environ.get(FOLDER_VARIABLE) or tempfile.gettempdir()
        _files = _LogFiles(folder, program="", replaces_stderr=True)


@contextmanager
def settings_kept() -> Iterator[None]:
    """Undo on exit the choice of log files. `runtime.settings_kept` restores the variables."""
    global _files
    files = _files
    try:
        yield
    finally:
        _files = files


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


def open_log_file(program: str) -> None:
    """For the command: if GLOG_log_dir names a folder, write all further lines there as well."""
    global _files
    folder = os.environ.get(FOLDER_VARIABLE)
    if folder and not _is_on(STDERR_VARIABLE):
        _files = _LogFiles(folder, program, replaces_stderr=False)
        _files.path(0)  # A folder that cannot be written to is to be an error now.


def _is_on(variable: str, default: str = "0") -> bool:
    """Read a switch as glog does, by its first letter. One that is set but empty is on."""
    return os.environ.get(variable, default)[:1] in "tTyY1"


def _lowest_level() -> int:
    text = os.environ.get(LEVEL_VARIABLE, "").strip()
    return int(text) if text.isdecimal() else 0


def _write(severity: str, message: str, always: bool = False) -> None:
    if _callback is not None:
        _callback(severity, message)
        return
    level = _LEVEL_OF_SEVERITY[severity]
    if not always and level < _lowest_level():
        return
    line = message
    if _is_on(_PREFIX_VARIABLE, default="1"):
        caller = sys._getframe(2)  # This is whoever called `info`, `warning` and so on.
        place = f"{os.path.basename(caller.f_code.co_filename)}:{caller.f_lineno}"
        line = f"{severity}{datetime.now():%m%d %H:%M:%S.%f} {os.getpid():5} {place}] {message}"
    files = None if _is_on(STDERR_VARIABLE) else _files
    is_shown_anyway = always or level >= _ERROR_LEVEL or _is_on(_ALSO_STDERR_VARIABLE)
    # A closed terminal or a full disk must not cost the last snapshot.
    if sys.stderr and (is_shown_anyway or not (files and files.replaces_stderr)):
        with suppress(OSError):
            print(line, file=sys.stderr, flush=True)
    if files:
        with suppress(OSError):
            files.write(level, line)
