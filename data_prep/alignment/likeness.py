"""A rough, quick test of whether a photo shows a face at a given place: are the eyes dark?

It is too weak to judge one face. Over many photos it tells the right place from a wrong one.
"""

from __future__ import annotations

import numpy as np

from face_io.pixels import images
from face_io.pixels.opencv import cv2
from face_io.placing.geometry import TEMPLATE

_EYES = TEMPLATE[:2]
_CHEEKS = _EYES + 17j
_BRIDGE = _EYES.mean() + 3j
_FOREHEAD = _EYES.mean() - 22j
_MOUTH = TEMPLATE[3:].mean()
PROBES = np.array([*_EYES, _MOUTH, *_CHEEKS, _BRIDGE, _FOREHEAD])
# Pairs of probes, of which the first is the darker in most faces.
_DARKER, _LIGHTER = np.array([(0, 3), (1, 4), (0, 5), (1, 5), (0, 6), (1, 6), (2, 5)]).T
_LEAST_CONTRAST = 0.06
_PROBE_RADIUS = 1 / 8  # of the distance between the eyes
_LONGEST_SIDE = 1024  # pixels


def shows_face(photo: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """For each row of `probes`, which is PROBES at one place in the grey photo."""
    step = max(1, max(photo.shape) / _LONGEST_SIDE)
    height = max(1, round(photo.shape[0] / step))
    width = max(1, round(photo.shape[1] / step))
    sums = cv2.integral(images.resize(photo, (height, width)))
    probes = probes / step
    inside = (
        (probes.real >= 0) & (probes.real < width) & (probes.imag >= 0) & (probes.imag < height)
    )

    radius = np.abs(probes[:, :1] - probes[:, 1:2]) * _PROBE_RADIUS
    left, right = _span(probes.real, radius, width)
    top, bottom = _span(probes.imag, radius, height)
    total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    brightness = total / ((bottom - top) * (right - left))

    holds = brightness[:, _DARKER] < brightness[:, _LIGHTER] * (1 - _LEAST_CONTRAST)
    return inside.all(1) & (holds.sum(1) >= len(_DARKER) - 1)


def _span(centres: np.ndarray, radius: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each probe starts and ends along one side of the photo. It has a pixel at least."""
    start = np.clip(np.rint(centres - radius), 0, size - 1).astype(int)
    end = np.clip(np.rint(centres + radius) + 1, start + 1, size).astype(int)
    return start, end
