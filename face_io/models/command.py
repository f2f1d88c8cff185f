"""Finding the `caffe` command."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

_LAUNCHER_BYTES = 4096  # pip's script names our launcher within its first lines.


class CaffeCommand(NamedTuple):
    """A `caffe` program, and whether it is our engine's."""

    path: Path
    is_engine: bool


def find_caffe(as_a_shell_would: bool = False) -> CaffeCommand | None:
    """The command that belongs to this Python, or else the first on PATH; None if there is none.

    `as_a_shell_would` looks on PATH alone, to tell what typing `caffe` runs.
    """
    found = None
    if not as_a_shell_would:
        found = shutil.which("caffe", path=os.path.dirname(sys.executable))
    found = found or shutil.which("caffe")
    if not found:
        return None
    with open(found, "rb") as file:
        start = file.read(_LAUNCHER_BYTES)
    return CaffeCommand(Path(found), is_engine=b"caffe_launcher" in start)
