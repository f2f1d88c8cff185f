"""Which faces cannot be judged.

To a recognition net, faces without detail all look alike, so they would get each other's names.
Each limit lies where MobileFaceNet's scores of different people begin to rise, or those of one
person collapse. benchmarks/face_quality.py shows both.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from data_prep.detection.cutting import cut_view
from data_prep.detection.faces import BADLY_FOUND, BEYOND_CHANCE, BLURRED, TOO_SMALL, FoundFace
from face_io.pixels.opencv import cv2
from face_io.pixels.photo import Photo
from face_io.placing import geometry

_LEAST_SIDE = 20  # In the photo's pixels.
_CONVINCING_SIDE = 48  # A face this large has no want of pixels to excuse a low confidence.
_LEAST_SHARPNESS = 0.52
_LEAST_CONTRAST = 1
_MOST_MISFIT = 0.35
_SIZE = (geometry.TEMPLATE_HEIGHT, geometry.TEMPLATE_WIDTH)
_FEATURES = np.s_[36:104, 20:76]  # From the brows to the chin of an aligned face.
_BLURS = (1.5, 3, 6)  # In its pixels. Finer detail than the first is mostly noise.


class Detail(NamedTuple):
    """How much there is to see in an aligned face."""

    contrast: float  # The spread of the fine detail, in grey levels.
    sharpness: float  # That, over the spread of the detail that is twice as coarse.


def problem_of(photo: Photo, face: FoundFace) -> str | None:
    """TOO_SMALL, BADLY_FOUND or BLURRED, or None for a face that can be judged."""
    if face.side < _LEAST_SIDE:
        return TOO_SMALL
    if _is_doubtful(face) or _is_cut_off(face, photo.size):
        return BADLY_FOUND
    detail = detail_of(cut_view(photo, geometry.fit(face.points), _SIZE))
    if detail.sharpness < _LEAST_SHARPNESS or detail.contrast < _LEAST_CONTRAST:
        return BLURRED
    return None


def detail_of(aligned: np.ndarray) -> Detail:
    """The detail of a BGR face of the template's size."""
    grey = cv2.cvtColor(aligned[_FEATURES], cv2.COLOR_BGR2GRAY).astype(np.float32)
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), blur) for blur in _BLURS)
    contrast = float((fine - middle).std())
    return Detail(contrast, contrast / max(float((middle - coarse).std()), 1e-3))


def _is_doubtful(face: FoundFace) -> bool:
    """Whether its points are in no face's shape, or it is hidden, turned away or no face at all."""
    misfit, _ = geometry.misfit_and_roll(face.points)
    is_unconvincing = face.confidence < BEYOND_CHANCE and face.side >= _CONVINCING_SIDE
    return misfit > _MOST_MISFIT or is_unconvincing


def _is_cut_off(face: FoundFace, size: tuple[int, int]) -> bool:
    """Whether an eye, the nose or the mouth is beyond the photo's edge, and so is a guess."""
    return bool((face.points < 0).any() or (face.points > np.array(size[::-1]) - 1).any())
