"""Telling by their skin that faces have red and blue swapped."""

from __future__ import annotations

from typing import Sequence

import numpy as np

# The rows and columns of an aligned face that show the cheeks and the nose, as shares.
_SKIN_ROWS = (0.52, 0.75)
_SKIN_COLUMNS = (0.3, 0.7)


def look_blue(faces: Sequence[np.ndarray]) -> bool:
    """Whether aligned BGR faces have more blue than red in their skin, which no real skin has."""
    blue, _, red = np.mean([_skin_of(face) for face in faces], axis=0)
    return bool(blue > red)


def _skin_of(face: np.ndarray) -> np.ndarray:
    height, width, _ = face.shape
    top, bottom = (round(share * height) for share in _SKIN_ROWS)
    left, right = (round(share * width) for share in _SKIN_COLUMNS)
    return face[top:bottom, left:right].mean(axis=(0, 1))
