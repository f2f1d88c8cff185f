"""Telling whether a file is the same as before."""

from __future__ import annotations

import functools
import hashlib
import io
import os
from pathlib import Path
from typing import Iterable

from facecaffe_files.marks import stream_mark

_BLOCK = 1 << 20


def digest(path: Path) -> str:
    """The SHA-256 of a whole file, in hexadecimal."""
    sha256 = hashlib.sha256()
    with open(path, "rb") as file:
        for block in iter(lambda: file.read(_BLOCK), b""):
            sha256.update(block)
    return sha256.hexdigest()


@functools.lru_cache(maxsize=None)
def code_digest(*folders: str) -> str:
    """The SHA-256 of our modules in these folders, such as "data_prep/detection".

    It belongs in the key of whatever that code caches, since a version's number may stay the same.
    """
    home = Path(__file__).parents[1]
    sha256 = hashlib.sha256()
    for folder in folders:
        for file in sorted((home / folder).rglob("*.py")):
            sha256.update(file.read_bytes())
    return sha256.hexdigest()


def content_mark(content: bytes) -> str:
    """The `file_mark` that a file with this content has."""
    return stream_mark(io.BytesIO(content))


def file_mark(path: str | Path) -> str:
    """A word that tells a file that we wrote from any other, and survives copying."""
    if os.path.islink(path):
        return f"link to {os.readlink(path)}"
    with open(path, "rb") as file:
        return stream_mark(file)


def stamp(path: str | Path) -> str:
    """A word that changes when a file is edited, replaced or removed, and costs no reading."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return "missing"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def origin_of(root: Path, paths: Iterable[str], *facts: object) -> str:
    """One word for the present state of these inputs, and for whatever else an output follows."""
    sha256 = hashlib.sha256(ascii(facts).encode())
    for path in paths:
        sha256.update(os.fsencode(f"\0{path}\0{stamp(os.path.join(root, path))}"))
    return sha256.hexdigest()[:20]
