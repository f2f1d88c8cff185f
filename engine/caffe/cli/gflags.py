"""Command lines as Caffe's programs take them, through the libraries gflags and glog."""

from __future__ import annotations

import argparse
import importlib.metadata
import inspect
import os
from collections import deque
from collections.abc import Sequence
from typing import Any, NoReturn

import caffe
from caffe import glog
from caffe.errors import CaffeError
from caffe.formats.files import read_bytes

_TRUE = ("1", "t", "true", "y", "yes")
_FALSE = ("0", "f", "false", "n", "no")
_MOST_FLAG_FILES = 100

# Each of glog's flags stands for the variable GLOG_NAME, and wins over it.
_LOG_SWITCHES = (
    "alsologtostderr",
    "colorlogtostderr",
    "log_prefix",
    "logtostderr",
    "stop_logging_if_full_disk",
)
_LOG_NUMBERS = ("logbuflevel", "logbufsecs", "max_log_size", "stderrthreshold", "v")
_LOG_TEXTS = ("log_link", "logfile_mode", "vmodule")


def _truth(text: str) -> int:
    if text.lower() not in _TRUE + _FALSE:
        raise argparse.ArgumentTypeError(f"{text!r} is neither true nor false")
    return int(text.lower() in _TRUE)


class Parser(argparse.ArgumentParser):
    """Takes flags anywhere among the arguments, with one dash or two.

    A value follows `=` or a space. A switch is -name, -noname or -name=false, and never takes the
    next word. -flagfile=FILE stands for the flags in that file, and `--` ends the flags.
    """

    def __init__(self, program: str, usage: str, description: str | None) -> None:
        super().__init__(
            prog=program,
            usage=f"{program} {usage}",
            description=inspect.cleandoc(description or ""),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
            add_help=False,
        )
        self._switches: set[str] = set()
        self._valued: set[str] = set()

    def flag(self, name: str, help: str, **options: Any) -> None:
        """Add a flag that takes a value. The options are those of `add_argument`."""
        self._valued.add(name)
        self.add_argument(f"-{name}", help=help, **options)

    def switch(self, name: str, help: str) -> None:
        """Add a flag that is on or off."""
        self._switches.add(name)
        self.add_argument(f"-{name}", help=help, type=_truth, nargs="?", metavar="=false")

    def backend_flag(self) -> None:
        """Add -backend, which names a kind of database."""
        self.flag("backend", "(default: lmdb)", choices=["lmdb", "leveldb"], default="lmdb")

    def start(self, words: Sequence[str]) -> argparse.Namespace:
        """Return the arguments, and set up the log as they say."""
        self._add_common_flags()
        if not words:
            self.print_help()
            self.exit(1)
        flags = self.parse_args(self._plain(words))
        for name in ("log_dir", "minloglevel", *_LOG_SWITCHES, *_LOG_NUMBERS, *_LOG_TEXTS):
            if getattr(flags, name) is not None:
                os.environ[f"GLOG_{name}"] = str(getattr(flags, name))
        try:
            glog.open_log_file(self.prog.split()[0])
        except OSError as error:
            raise CaffeError(f"cannot write a log file in -log_dir: {error}") from None
        return flags

    def error(self, message: str) -> NoReturn:
        self.exit(1, f"{self.format_usage()}{self.prog}: {message}\n")

    def _add_common_flags(self) -> None:
        self.flag("log_dir", "also write the log to a file in this folder")
        self.flag("minloglevel", "1 hides info lines, and 2 warnings too", type=int, metavar="N")
        self.flag("flagfile", "a file of further flags, one to a line")
        for name in _LOG_SWITCHES:
            self.switch(name, argparse.SUPPRESS)
        for name in _LOG_NUMBERS:
            self.flag(name, argparse.SUPPRESS, type=int)
        for name in _LOG_TEXTS:
            self.flag(name, argparse.SUPPRESS)
        self.add_argument("-version", action=_Version, nargs=0, help="say which Caffe this is")
        self.add_argument("-h", "-help", action="help", help="show this text")

    def _plain(self, words: Sequence[str]) -> list[str]:
        """Return the flags as -name=value, and then the other arguments."""
        flags = []
        arguments: list[str] = []
        files_read = 0
        waiting = deque(words)
        while waiting:
            word = waiting.popleft()
            if word == "--":
                arguments.extend(waiting)
                break
            if word == "-" or not word.startswith("-"):
                arguments.append(word)
                continue
            flag = self._plain_flag(word, waiting)
            if not flag.startswith("-flagfile="):
                flags.append(flag)
                continue
            files_read += 1
            if files_read > _MOST_FLAG_FILES:
                self.error("the files of -flagfile name each other in a circle")
            waiting.extendleft(reversed(_flags_in(flag.partition("=")[2])))
        return [*flags, "--", *arguments]

    def _plain_flag(self, word: str, waiting: deque[str]) -> str:
        """Return one flag as -name=value. Its value may be the first of the waiting words."""
        spelling, equals, value = word.partition("=")
        name = spelling.lstrip("-").replace("-", "_")
        if name in self._switches:
            return f"-{name}={value if equals else 1}"
        if name.removeprefix("no") in self._switches:
            return f"-{name.removeprefix('no')}=0"
        if name in ("h", "help", "helpshort", "helpfull"):
            return "-help"
        if name == "version":
            return "-version"
        if name not in self._valued:
            self.error(f"unknown flag {spelling}")
        if not equals and not waiting:
            self.error(f"{spelling} needs a value")
        return f"-{name}={value if equals else waiting.popleft()}"


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        release = importlib.metadata.version("facecaffe")
        print(f"caffe version {caffe.__version__} (facecaffe {release}, on PyTorch)")
        parser.exit()


def _flags_in(path: str) -> list[str]:
    lines = (line.strip() for line in os.fsdecode(read_bytes(path)).splitlines())
    return [line for line in lines if line and not line.startswith("#")]
