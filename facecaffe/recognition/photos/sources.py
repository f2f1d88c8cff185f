"""What a caller may give as a photo."""

from __future__ import annotations

import os
from typing import Any, Iterable

import numpy as np

from face_io.pixels.photo import Photo

# A path, the bytes of an image file, an open file, a PIL image or an array.
PhotoSource = Any


def name_of(photo: PhotoSource, otherwise: str = "the photo") -> str:
    """What to call it in a message: its path, if it has one."""
    if isinstance(photo, Photo):
        return photo.name
    if isinstance(photo, (str, os.PathLike)):
        return os.fspath(photo)
    return otherwise


def several_photos(photos: PhotoSource) -> list[PhotoSource]:
    """The photos of a list or its like, or else the one photo as a list."""
    if isinstance(photos, np.ndarray):
        return list(photos) if photos.ndim == 4 else [photos]
    is_one = isinstance(photos, (str, bytes, bytearray, memoryview)) or hasattr(photos, "read")
    if is_one or not isinstance(photos, Iterable):
        return [photos]
    return list(photos)
