"""A rough, quick test of whether a photo shows a face at a given place: are the eyes dark?

It is too weak to judge one face. Over many photos it tells the right place from a wrong one.
Points are complex numbers, x + iy, as in face_io.placing.geometry.
"""

from __future__ import annotations

import numpy as np

from face_io.pixels import images
from face_io.pixels.opencv import cv2
from face_io.placing.geometry import TEMPLATE

# The spots of the template whose brightness is measured.
_SPOTS = {
    "eye1": TEMPLATE[0],
    "eye2": TEMPLATE[1],
    "mouth": TEMPLATE[3:].mean(),
    "cheek1": TEMPLATE[0] + 17j,
    "cheek2": TEMPLATE[1] + 17j,
    "bridge": TEMPLATE[:2].mean() + 3j,
    "forehead": TEMPLATE[:2].mean() - 22j,
}
# In most faces, the first spot of each pair is the darker.
_CONTRASTS = [
    ("eye1", "cheek1"),
    ("eye2", "cheek2"),
    ("eye1", "bridge"),
    ("eye2", "bridge"),
    ("eye1", "forehead"),
    ("eye2", "forehead"),
    ("mouth", "bridge"),
]
PROBES = np.array(list(_SPOTS.values()))
_DARKER = [list(_SPOTS).index(darker) for darker, _ in _CONTRASTS]
_LIGHTER = [list(_SPOTS).index(lighter) for _, lighter in _CONTRASTS]

_LEAST_CONTRAST = 0.06  # As a share of the lighter spot's brightness.
_MOST_CONTRASTS_MISSING = 1
_PROBE_RADIUS = 1 / 8  # As a share of the distance between the eyes.
_LONGEST_SIDE = 1024  # Larger photos are shrunk to this many pixels first.


def shows_face(photo: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """Whether the grey photo shows a face at each of N places.

    A row of `probes` (N x 7) is PROBES, moved to one of those places.
    """
    shrinking = max(1, max(photo.shape) / _LONGEST_SIDE)
    height = max(1, round(photo.shape[0] / shrinking))
    width = max(1, round(photo.shape[1] / shrinking))
    probes = probes / shrinking

    brightness = _brightness(images.resize(photo, (height, width)), probes)
    has_contrast = brightness[:, _DARKER] < brightness[:, _LIGHTER] * (1 - _LEAST_CONTRAST)
    looks_like_face = (~has_contrast).sum(1) <= _MOST_CONTRASTS_MISSING
    is_inside = _is_within(probes.real, width) & _is_within(probes.imag, height)
    return looks_like_face & is_inside.all(1)


def _is_within(coordinates: np.ndarray, size: int) -> np.ndarray:
    return (coordinates >= 0) & (coordinates < size)


def _brightness(photo: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """The mean of the pixels in a small square around each probe."""
    height, width = photo.shape[:2]
    eye_distances = np.abs(probes[:, 0] - probes[:, 1])
    radius = eye_distances[:, None] * _PROBE_RADIUS
    left, right = _span(probes.real, radius, width)
    top, bottom = _span(probes.imag, radius, height)
    sums = cv2.integral(photo)
    total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return total / ((bottom - top) * (right - left))


def _span(centres: np.ndarray, radius: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each square starts and ends along one side of the photo. It has a pixel at least."""
    start = np.clip(np.rint(centres - radius), 0, size - 1).astype(int)
    end = np.clip(np.rint(centres + radius) + 1, start + 1, size).astype(int)
    return start, end
