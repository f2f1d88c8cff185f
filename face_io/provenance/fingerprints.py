"""A number for an image's content, by which its copies are known under any name."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Iterable, Sequence

import numpy as np

from face_io.parallel import progress
from face_io.pixels.images import UnreadableImage, read_content

UNKNOWN = 0  # Of a file that cannot be read. It is the copy of nothing.


def fingerprint(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8], "little")


def pixel_fingerprint(image: np.ndarray) -> int:
    """For images that come from no file, or whose files are not known."""
    return fingerprint(image.tobytes())


def as_array(fingerprints: Iterable[int]) -> np.ndarray:
    return np.fromiter(fingerprints, np.uint64)


def file_fingerprint(path: str | Path) -> int:
    try:
        content = read_content(path)
    except UnreadableImage:
        return UNKNOWN
    return fingerprint(content) if content else UNKNOWN


def file_fingerprints(root: Path, paths: Sequence[str]) -> np.ndarray:
    files = (os.path.join(root, path) for path in progress(paths, "Comparing"))
    return as_array(map(file_fingerprint, files))


def among(fingerprints: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.isin(fingerprints, others) & (fingerprints != UNKNOWN)
