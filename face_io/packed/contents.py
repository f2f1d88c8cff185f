"""What can be told of encoded images that come without names."""

from __future__ import annotations

from typing import Iterable

import numpy as np

from face_io.pixels import images
from face_io.pixels.unreadable import UnreadableImages

SAMPLE_SIZE = 200
_ENDINGS = {images.JPEG_START: ".jpg", images.PNG_START: ".png", b"BM": ".bmp", b"RIFF": ".webp"}
_LARGEST_SAMPLED_SIDE = 512


def ending_of(content: bytes) -> str | None:
    """The file ending that suits an encoded image, or None if it does not start as one."""
    for start, ending in _ENDINGS.items():
        if content.startswith(start):
            return ending
    return None


def decoded_sample(contents: Iterable[bytes]) -> list[np.ndarray]:
    """The readable ones of the first few images. Large ones are shrunk, to bound the memory."""
    unreadable = UnreadableImages()  # Whoever reads them all reports these.
    sample = []
    for _, content in zip(range(SAMPLE_SIZE), contents):
        image = unreadable.attempt("", images.decode_image, content, "")
        if image is None:
            continue
        if max(image.shape) > _LARGEST_SAMPLED_SIDE:
            image = images.resize(image, (_LARGEST_SAMPLED_SIDE, _LARGEST_SAMPLED_SIDE))
        sample.append(image)
    return sample
