"""Finding the `caffe` command."""

from __future__ import annotations

import os
import shutil
import sys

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
