"""The names of jittered copies, which tell what each is a copy of."""

from __future__ import annotations

import os
import re
from typing import Sequence

import numpy as np

# The frames of one video, such as `a.mp4.00001500ms.jpg`, are so alike that they count as copies.
FRAME_ENDING = "ms.jpg"
_COPY_MARK = re.compile(r"\.jitter\d+(?=(\.\w+)?$)|\.\d{8,}ms\.jpg$")


def copy_name(path: str, number: int) -> str:
    """The name of a copy, such as `a/1.jitter3.jpg` for the third of `a/1.jpg`."""
    stem, ending = os.path.splitext(path)
    return f"{stem}.jitter{number}{ending}"


def original_name(path: str) -> str:
    """The path without the marks of `copy_name`, of which a copy of a copy has several."""
    while (".jitter" in path or path.endswith(FRAME_ENDING)) and _COPY_MARK.search(path):
        path = _COPY_MARK.sub("", path)
    return path


def jittered_twins(paths: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """Which of `paths` share their original with one of `others`, where either is jittered."""
    jittered = {original_name(path) for path in others if _COPY_MARK.search(path)}
    other_paths = set(others)

    def has_twin(path: str) -> bool:
        original = original_name(path)
        return original in jittered or (original != path and original in other_paths)

    return np.fromiter(map(has_twin, paths), bool, len(paths))
