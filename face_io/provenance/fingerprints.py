"""A number for an image's content, by which its copies are known under any name."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Iterable, Sequence

import numpy as np

from face_io.parallel import progress
from face_io.pixels.images import UnreadableImage, read_content

UNKNOWN = 0  # The fingerprint of a file that cannot be read, which is the copy of nothing.


def fingerprint(content: bytes) -> int:
    """The first 64 bits of the content's SHA-256."""
    return int.from_bytes(hashlib.sha256(content).digest()[:8], "little")


def pixel_fingerprint(image: np.ndarray) -> int:
    """The fingerprint of an image that comes from no file, or whose file is not known."""
    return fingerprint(image.tobytes())


def as_array(fingerprints: Iterable[int]) -> np.ndarray:
    """The fingerprints as a vector of uint64."""
    return np.fromiter(fingerprints, np.uint64)


def file_fingerprint(path: str | Path) -> int:
    """The fingerprint of a file's content, or UNKNOWN if it is unreadable or empty."""
    try:
        content = read_content(path)
    except UnreadableImage:
        return UNKNOWN
    return fingerprint(content) if content else UNKNOWN


def file_fingerprints(root: Path, paths: Sequence[str]) -> np.ndarray:
    """A uint64 for each of the files at these paths under `root`."""
    files = (os.path.join(root, path) for path in progress(paths, "Comparing"))
    return as_array(map(file_fingerprint, files))


def among(fingerprints: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which of the fingerprints are among the others. UNKNOWN never is."""
    return np.isin(fingerprints, others) & (fingerprints != UNKNOWN)
