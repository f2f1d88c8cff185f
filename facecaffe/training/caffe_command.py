"""What it takes to run the `caffe` command."""

from __future__ import annotations

import os

from face_io.errors import InputError
from face_io.models.command import CaffeCommand, find_caffe


def require_caffe() -> CaffeCommand:
    """Return the command that belongs to this Python, or else the first on PATH."""
    command = find_caffe()
    if not command:
        raise InputError("there is no `caffe` command. Run `make demo`, or `pip install .` first.")
    return command


def logging_environment() -> dict[str, str]:
    """Return an environment in which Caffe writes its whole log, which our commands silence."""
    return {**os.environ, "GLOG_minloglevel": "0"}
