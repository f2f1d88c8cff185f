"""Finding and running the `caffe` command."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from typing import Any, Iterator, Sequence

from face_io.errors import InputError


def caffe_command() -> str:
    """The one that belongs to this Python, if there is one."""
    found = shutil.which("caffe", path=os.path.dirname(sys.executable)) or shutil.which("caffe")
    if not found:
        raise InputError("there is no `caffe` command. Run `make demo`, or `pip install .` first.")
    return found


def logging_environment() -> dict[str, str]:
    """Our tools silence Caffe's log, but a `caffe train` that they start should write it."""
    return {**os.environ, "GLOG_minloglevel": "0"}


@contextmanager
def running(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[str]]:
    """If this process is stopped, so is that one, in the way at which both Caffes snapshot."""
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
            process.wait()
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            process.communicate()
            raise
