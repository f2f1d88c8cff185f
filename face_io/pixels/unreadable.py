"""Reading a job's images, and counting those that cannot be read."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Callable, NamedTuple, TypeVar

import numpy as np

from face_io.pixels import images

Loaded = TypeVar("Loaded")


class ImageFile(NamedTuple):
    """An image, with the bytes that it was decoded from."""

    content: bytes
    image: np.ndarray  # height x width x channels


class UnreadableImages:
    """The images that a job could not read. Threads may share one; a process returns its own."""

    def __init__(self, strict: bool = False) -> None:
        """With `strict`, the first such image raises UnreadableImage."""
        self.strict = strict
        self.reasons: dict[str, str] = {}  # By each image's name.

    def __len__(self) -> int:
        return len(self.reasons)

    def read(self, root: str | Path, path: str, gray: bool | None = False) -> ImageFile | None:
        """The image at `path` under `root`, or None if it is unreadable."""
        return self.attempt(path, _read_file, os.path.join(root, path), gray)

    def decode(self, name: str, content: bytes, place: str, gray: bool) -> ImageFile | None:
        """As `read`, for an image that lies within the file `place`."""
        image = self.attempt(name, images.decode_image, content, f"{place}, image {name}", gray)
        return None if image is None else ImageFile(content, image)

    def attempt(self, name: str, load: Callable[..., Loaded], *arguments: Any) -> Loaded | None:
        """`load(*arguments)`, or None if that meets an unreadable image, which counts as `name`."""
        try:
            return load(*arguments)
        except images.UnreadableImage as error:
            if self.strict:
                raise
            self.reasons[name] = error.reason
            return None

    def update(self, other: UnreadableImages) -> None:
        self.reasons.update(other.reasons)

    def entries(self) -> list[str]:
        """Each as `name: reason`, in the order of the names."""
        return [f"{name}: {reason}" for name, reason in sorted(self.reasons.items())]


def _read_file(file: str, gray: bool | None) -> ImageFile:
    content = images.read_content(file)
    return ImageFile(content, images.decode_image(content, file, gray))
