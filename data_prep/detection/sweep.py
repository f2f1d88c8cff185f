"""One pass of a detector over a whole photo, for faces of all sizes that are one way up."""

from __future__ import annotations

import math
from typing import Iterator

import numpy as np

from data_prep.detection.faces import Detector, FoundFace, distinct
from face_io.pixels import images
from face_io.pixels.opencv import cv2
from face_io.pixels.photo import Photo
from face_io.placing import geometry
from face_io.placing.geometry import Similarity

_LARGEST_FACE = 320  # In pixels. YuNet places larger ones badly, so a smaller copy is swept too.
_SHRINKING = 4  # From one such copy to the next.
_TILE_SIDE = 1280  # A detector's memory follows its input, so a larger image goes in tiles.
_TILE_OVERLAP = 128  # A face that is larger than this is large enough in the next copy.
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def sweep(photo: Photo, detector: Detector, scale: float, turns: int) -> list[FoundFace]:
    """What may be faces that lean by `turns` quarter turns, with the photo at `scale`."""
    image, to_photo = _scaled(photo, scale)
    if turns:
        turned = cv2.rotate(image, _ROTATIONS[turns])
        to_photo = to_photo.after(geometry.centred(1j**turns, turned.shape, image.shape))
        image = turned
    found = [face.moved(to_photo) for face in _in_tiles(image, detector)]
    while min(image.shape[:2]) > _LARGEST_FACE or _is_tiled(image):
        image = _resized(image, 1 / _SHRINKING)
        to_photo = to_photo.after(geometry.scaling(_SHRINKING))
        found += [face.moved(to_photo) for face in _in_tiles(image, detector)]
    return distinct(found)


def _scaled(photo: Photo, scale: float) -> tuple[np.ndarray, Similarity]:
    pixels = photo.at_least(min(scale, 1))
    return _resized(pixels.image, scale / pixels.scale), geometry.scaling(1 / scale)


def _resized(image: np.ndarray, factor: float) -> np.ndarray:
    """By that very factor along both sides, so that one transform leads back."""
    if factor == 1:
        return image
    if min(image.shape[:2]) * factor < 1:  # A strip in which no face has room.
        return images.resize(image, (1, 1))
    # Bilinear shrinking is several times as fast, and aliases only beyond a half.
    method = cv2.INTER_AREA if factor < 0.5 else cv2.INTER_LINEAR
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=method)


def _is_tiled(image: np.ndarray) -> bool:
    return max(image.shape[:2]) > _TILE_SIDE


def _in_tiles(image: np.ndarray, detector: Detector) -> Iterator[FoundFace]:
    height, width = image.shape[:2]
    for rows in _spans(height):
        for columns in _spans(width):
            to_image = Similarity(1, complex(columns.start, rows.start))
            for in_tile in detector.detect(np.ascontiguousarray(image[rows, columns])):
                face = in_tile.moved(to_image)
                is_own = _owns(rows, height, face.centre.imag)
                if is_own and _owns(columns, width, face.centre.real):
                    yield face


def _spans(length: int) -> list[slice]:
    """The fewest overlapping stretches of one size that cover a side."""
    count = max(math.ceil((length - _TILE_OVERLAP) / (_TILE_SIDE - _TILE_OVERLAP)), 1)
    step = math.ceil((length - _TILE_OVERLAP) / count)
    return [slice(index * step, (index + 1) * step + _TILE_OVERLAP) for index in range(count)]


def _owns(span: slice, length: int, place: float) -> bool:
    """A face near a cut is left to the next tile, which shows more of it."""
    margin = _TILE_OVERLAP / 3
    is_near_start = span.start > 0 and place < span.start + margin
    is_near_stop = span.stop < length and place > span.stop - margin
    return not (is_near_start or is_near_stop)
