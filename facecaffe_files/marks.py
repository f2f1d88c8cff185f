"""A short word that tells one file, or one training set, from another."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import BinaryIO

_BLOCK = 1 << 20
_READ_WHOLE = 64 << 20
_DIGITS = 12


def stream_mark(file: BinaryIO) -> str:
    """The size and a hash. A training set may fill a disk, so of a large file only ends count."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    sha256 = hashlib.sha256()
    if size > _READ_WHOLE:
        sha256.update(file.read(_BLOCK))
        file.seek(-_BLOCK, os.SEEK_END)
    sha256.update(file.read())
    return f"{size}:{sha256.hexdigest()[:_DIGITS]}"


def source_mark(source: Path) -> str | None:
    """The mark of a file, of an LMDB's data, or of the names in a folder. None if unreadable."""
    lmdb_data = source / "data.mdb"
    try:
        if lmdb_data.is_file():
            return source_mark(lmdb_data)
        if source.is_dir():
            return _folder_mark(source)
        if not source.is_file():  # Reading a pipe would take the data from the layer.
            return None
        with source.open("rb") as file:
            return stream_mark(file)
    except OSError:
        return None


def _folder_mark(root: Path) -> str:
    """The count of the files and a hash of their names. Hidden ones are no part of a set."""
    sha256 = hashlib.sha256()
    count = 0
    for folder, folders, files in os.walk(root):
        folders[:] = _visible(folders)
        names = _visible(files)
        count += len(names)
        sha256.update(os.fsencode("\0".join([os.path.relpath(folder, root), *folders, *names, ""])))
    return f"{count} files:{sha256.hexdigest()[:_DIGITS]}"


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))
