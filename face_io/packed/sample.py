"""A file's first images, which show its faces' size and colours before all are read."""

from __future__ import annotations

from typing import Iterable

import numpy as np

from face_io.pixels import images
from face_io.pixels.unreadable import UnreadableImages

SAMPLE_SIZE = 200
_LARGEST_SAMPLED_SIDE = 512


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
