"""The one file that a program writes."""

from __future__ import annotations

import os
from pathlib import Path

from caffe.errors import CaffeError
from caffe.formats import files


def write(path: str, content: bytes) -> None:
    """Replace a file, once its content is whole. As in Caffe, a link or a device is written to."""
    if os.path.isfile(path) or not os.path.exists(path):
        with files.completed(os.path.realpath(path)) as partial:
            partial.write_bytes(content)
        return
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise CaffeError(f"cannot write {path}: {error.strerror}") from None


def require_apart(path: str, source: str) -> None:
    """Refuse to write over the file from which the output is made."""
    if os.path.exists(path) and os.path.exists(source) and os.path.samefile(path, source):
        raise CaffeError(f"the output would replace {source}; give it another name")
