"""Bringing an aligned face to the size that a net or a training set has."""

from __future__ import annotations

import numpy as np

from face_io.pixels import images
from face_io.placing.geometry import TEMPLATE_HEIGHT, TEMPLATE_WIDTH

# ArcFace's template is ours, with 8 more columns on each side.
SQUARE_SIZE = (TEMPLATE_HEIGHT, TEMPLATE_HEIGHT)
USUAL_SIZE = (TEMPLATE_HEIGHT, TEMPLATE_WIDTH)
_MARGIN = (TEMPLATE_HEIGHT - TEMPLATE_WIDTH) // 2


def is_cropped(size: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    """Whether a face of that height and width loses its margins on the way to the wanted ones."""
    return size[:2] == SQUARE_SIZE and images.has_proportions(wanted, USUAL_SIZE)


def sized(face: np.ndarray, wanted: tuple[int, int]) -> np.ndarray:
    """The face at that height and width. It is no copy if it already has them."""
    if is_cropped(face.shape, wanted):
        face = np.ascontiguousarray(face[:, _MARGIN:-_MARGIN])
    return images.resize(face, wanted)


def cropping_note(faces: str) -> str:
    """What a result says of those that `sized` cropped, such as "12 images"."""
    return f"{faces} of 112x112 were cropped to the middle 112x96, which is the same template"
