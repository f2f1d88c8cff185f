"""The Interp layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence, Tuple

import numpy as np

from caffe_layers.base import BlobNames, Blobs, FaceLayer, data, diff, set_data, set_diff, upload
from caffe_layers.options import require_at_least
from face_io.errors import InputError


@dataclass(frozen=True)
class InterpOptions:
    """The top's size is `size`, or the second bottom's, or else follows from the factors."""

    size: Tuple[int, ...] = ()  # The height and the width.
    shrink_factor: int = 1
    zoom_factor: int = 1
    pad_beg: int = 0  # Both are 0 or less: they cut rows and columns off before resizing.
    pad_end: int = 0

    def __post_init__(self) -> None:
        require_at_least(1, shrink_factor=self.shrink_factor, zoom_factor=self.zoom_factor)
        if self.pad_beg > 0 or self.pad_end > 0:
            raise InputError("pad_beg and pad_end can only cut, so they must be 0 or less")
        if self.size and (len(self.size) != 2 or min(self.size) < 1):
            raise InputError(f"size is {list(self.size)}, but must be a height and a width")

    def used_part(self, length: int) -> range:
        """The rows, or the columns, that are left after cutting."""
        part = range(-self.pad_beg, length + self.pad_end)
        if not part:
            raise InputError(f"pad_beg and pad_end leave nothing of a side of {length}")
        return part

    def scaled(self, length: int) -> int:
        """The factors apply to the gaps between pixels, so 3 pixels zoomed by 2 make 5."""
        gaps = len(self.used_part(length)) - 1
        return gaps // self.shrink_factor * self.zoom_factor + 1

    def weights(self, length: int, new_length: int) -> np.ndarray:
        """The share of each old pixel of a side in each new one (new_length x length)."""
        part = self.used_part(length)
        positions = np.linspace(part[0], part[-1], new_length)
        distances = np.abs(positions[:, None] - np.arange(length))
        return np.maximum(1 - distances, 0).astype(np.float32)


class Interp(FaceLayer):
    """Resizes images (N x C x H x W) bilinearly, so that their corner pixels stay the corners."""

    tops = ("y",)
    options_type = InterpOptions

    def blob_names(self, bottom_count: int) -> BlobNames:
        has_own_size = (
            self.options.size or self.options.shrink_factor * self.options.zoom_factor > 1
        )
        return BlobNames(["x"], [] if has_own_size else ["size"], self.tops)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        shapes = [tuple(blob.shape) for blob in bottom]
        if any(len(shape) != 4 for shape in shapes):
            raise InputError(f"needs bottoms of N x C x H x W, not {shapes}")
        count, channels, height, width = shapes[0]
        if len(shapes) == 2:
            size = shapes[1][2:]
        else:
            size = self.options.size or (self.options.scaled(height), self.options.scaled(width))
        self._down = upload(self.options.weights(height, size[0]))
        self._across = upload(self.options.weights(width, size[1]))
        top[0].reshape(count, channels, *size)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        set_data(top[0], self._down @ (data(bottom[0]) @ self._across.T))

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        if propagate_down[0]:
            set_diff(bottom[0], (self._down.T @ diff(top[0])) @ self._across)
        if len(bottom) == 2 and propagate_down[1]:
            set_diff(bottom[1], np.zeros(bottom[1].count, np.float32))
