"""Every face of a photo, by any detector."""

from __future__ import annotations

import numpy as np

from data_prep.detection.faces import Detector, FoundFace
from face_io.pixels.photo import Photo
from face_io.placing import geometry


def find_faces(photo: Photo, detector: Detector, min_size: int | None = None) -> list[FoundFace]:
    """The faces, with the main one first.

    `min_size` is the side of the smallest face to look for, in the photo's pixels. Without it,
    that follows the photo's size.
    """
    faces = detector.detect(photo.at_least(1).image)
    return sorted(faces, key=lambda face: -face.box[2] * face.box[3])


def cut_face(photo: Photo, points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The aligned face of that height and width (x 3, BGR), by its five points in the photo."""
    to_photo = geometry.fit(points).after(geometry.frame(size).inverse())
    return geometry.warp(photo.at_least(1).image, to_photo, size)
