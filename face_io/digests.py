"""Telling whether a file is the same as before."""

from __future__ import annotations

import hashlib
from pathlib import Path


def digest(path: Path) -> str:
    sha256 = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            sha256.update(block)
    return sha256.hexdigest()
