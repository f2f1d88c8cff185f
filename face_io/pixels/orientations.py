"""EXIF's eight orientations, which say how stored pixels must be turned to be upright."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

from face_io.pixels.opencv import cv2


class _Steps(NamedTuple):
    """Rows and columns are swapped first, and what results is flipped."""

    swap: bool
    flip_rows: bool
    flip_columns: bool


_STEPS = {
    1: _Steps(False, False, False),
    2: _Steps(False, False, True),
    3: _Steps(False, True, True),
    4: _Steps(False, True, False),
    5: _Steps(True, False, False),
    6: _Steps(True, False, True),
    7: _Steps(True, True, True),
    8: _Steps(True, True, False),
}
_FLIP_CODES = {(True, False): 0, (False, True): 1, (True, True): -1}  # OpenCV's.


def upright(stored: np.ndarray, orientation: int) -> np.ndarray:
    """An H x W x C image as it is to be seen. It is no copy if the orientation is 1."""
    swap, flip_rows, flip_columns = _STEPS[orientation]
    image = cv2.transpose(stored) if swap else stored
    if flip_rows or flip_columns:
        own_copy = image if swap else None
        image = cv2.flip(image, _FLIP_CODES[flip_rows, flip_columns], own_copy)
    return np.atleast_3d(image)


def upright_size(stored: tuple[int, int], orientation: int) -> tuple[int, int]:
    """The height and width that `upright` gives."""
    height, width = stored
    return (width, height) if _STEPS[orientation].swap else (height, width)


def at_start(margins: Sequence[float], orientation: int) -> tuple[float, float]:
    """The margins that `upright` puts at the top and left, of those at the bottom and right."""
    swap, flip_rows, flip_columns = _STEPS[orientation]
    vertical, horizontal = margins[::-1] if swap else margins
    return (vertical if flip_rows else 0, horizontal if flip_columns else 0)
