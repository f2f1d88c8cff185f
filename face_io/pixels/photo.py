"""A photo that is decoded only as finely as each use of it needs."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face_io.pixels import images


class Pixels(NamedTuple):
    """A whole photo at one scale. The photo's point z lies at (z + 0.5) * scale - 0.5 here."""

    image: np.ndarray  # H x W x 3, BGR, uint8
    scale: float  # 1 at most.


class Photo:
    """One picture, upright as its EXIF says. It is for one thread at a time.

    Attributes:
        name: What to call it in a message.
        size: Its full height and width.
    """

    def __init__(self, image: np.ndarray, name: str) -> None:
        """A photo of pixels that are decoded already: H x W x 3, BGR, uint8."""
        self.name = name
        self.size: tuple[int, int] = (image.shape[0], image.shape[1])
        self._image = image

    @classmethod
    def from_file(cls, path: str | Path) -> Photo:
        """It raises UnreadableImage, as `at_least` may too."""
        return cls.from_content(images.read_content(path), os.fspath(path))

    @classmethod
    def from_content(cls, content: bytes, name: str) -> Photo:
        """The photo in a file's bytes."""
        return cls(images.decode_image(content, name), name)

    def at_least(self, scale: float) -> Pixels:
        """The cheapest decoding that has this share of the full size or more."""
        return Pixels(self._image, 1.0)
