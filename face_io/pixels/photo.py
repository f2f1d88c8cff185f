"""A photo that is decoded only as finely as each use of it needs."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from face_io.errors import ArgumentError
from face_io.pixels import headers, images, in_memory

_JPEG_STEPS = (8, 4, 2, 1)  # How many of the photo's pixels a side a decoded one may stand for.


class Pixels(NamedTuple):
    """A whole photo at one scale. The photo's point z lies at (z + 0.5) * scale - 0.5 here."""

    image: np.ndarray  # H x W x 3, BGR, uint8. It is read-only, since the photo keeps it.
    scale: float  # 1 at most. Each side is the photo's times this, rounded up.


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
        self._pixels = _read_only(image, 1)

    @staticmethod
    def of(source: Any, name: str) -> Photo:
        """The photo in a path, a file's bytes, an open binary file, a PIL image or an array.

        An array is grey, BGR or BGRA. `name` is for messages, where the source is no path.
        """
        if isinstance(source, Photo):
            return source
        if isinstance(source, str) and source.startswith(("data:image/", "http://", "https://")):
            raise ArgumentError(
                f"{source[:40]}... is no path. Fetch or decode it, and give its bytes."
            )
        if isinstance(source, (str, os.PathLike)):
            return Photo.from_file(Path(source))
        if isinstance(source, (bytes, bytearray, memoryview)):
            return Photo.from_content(bytes(source), name)
        pil = sys.modules.get("PIL.Image")  # Whoever has such an image has imported it.
        if pil and isinstance(source, pil.Image):
            return Photo(in_memory.image_of_pil(source, name), name)
        if hasattr(source, "read"):
            return Photo.from_content(in_memory.content_of_file(source, name), name)
        if hasattr(source, "__array__"):
            return Photo(in_memory.image_of_array(source, name), name)
        found = "None" if source is None else f"of type {type(source).__name__}"
        raise ArgumentError(
            f"{name} is {found}. Give a path, the bytes of an image file, an open binary file, "
            "a PIL image or an array."
        )

    @staticmethod
    def from_file(path: str | Path) -> Photo:
        """It raises UnreadableImage, as `at_least` may too."""
        return Photo.from_content(images.read_content(path), os.fspath(path))

    @staticmethod
    def from_content(content: bytes, name: str) -> Photo:
        """The photo in a file's bytes."""
        images.require_few_bytes(len(content), name)
        size = images.promised_size(content, name)
        if size is None:
            return Photo(images.decode_image(content, name), name)
        return _EncodedPhoto(content, name, size)

    def at_least(self, scale: float) -> Pixels:
        """The cheapest decoding that has this share of the full size or more."""
        return self._pixels


class _EncodedPhoto(Photo):
    """A photo whose header gives its size, so that decoding can wait."""

    def __init__(self, content: bytes, name: str, size: tuple[int, int]) -> None:
        self.name = name
        self.size = size
        self._content = content
        self._steps = _JPEG_STEPS if headers.can_be_reduced(content) else (1,)
        self._decoded: dict[int, Pixels] = {}  # By step.

    def at_least(self, scale: float) -> Pixels:
        fine_enough = [step for step in self._steps if step == 1 or 1 / step >= scale]
        for step in fine_enough:
            if step in self._decoded:
                return self._decoded[step]
        step = fine_enough[0]
        if step == 1:
            image = images.decode_image(self._content, self.name)
        else:
            image = images.decode_reduced(self._content, self.name, step)
        self._decoded[step] = _read_only(image, step)
        return self._decoded[step]


def _read_only(image: np.ndarray, step: int) -> Pixels:
    view = image.view()
    view.flags.writeable = False
    return Pixels(view, 1 / step)
