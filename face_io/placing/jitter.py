"""Random changes to a face that leave it the same person's."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import NamedTuple, Protocol, Sequence

import numpy as np

from face_io.errors import InputError
from face_io.pixels.images import interleaved
from face_io.pixels.opencv import cv2


@dataclass(frozen=True)
class Jitter:
    """The largest change of each kind, either way. Every draw is uniform."""

    scale: float = 0.0  # as a share of the size
    rotation: float = 0.0  # in degrees, about the centre
    shift: float = 0.0  # as a share of the height and of the width
    brightness: float = 0.0  # as a share of each pixel's value

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            limit = 180 if field.name == "rotation" else 1
            if not 0 <= value < limit:
                raise InputError(f"jitter's {field.name} is {value}; give 0 to below {limit}")

    def draw(self, size: Sequence[int], random: np.random.Generator, flip: bool = False) -> Change:
        """A random change for an image of that height and width. With `flip`, half mirror it."""
        zoom, turn, right, down, light = random.uniform(-1, 1, 5)
        height, width = size[:2]
        warp = None
        if self.scale or self.rotation or self.shift:
            centre = ((width - 1) / 2, (height - 1) / 2)
            warp = cv2.getRotationMatrix2D(centre, turn * self.rotation, 1 + zoom * self.scale)
            warp[:, 2] += right * self.shift * width, down * self.shift * height
        mirrored = flip and random.random() < 0.5
        return Change(warp, 1 + light * self.brightness, mirrored)

    def apply(
        self, image: np.ndarray, random: np.random.Generator, flip: bool = False
    ) -> np.ndarray:
        """The image, height x width x channels, after a random change."""
        return self.draw(image.shape, random, flip).apply(image)


class _Points(Protocol):
    """What is needed here of `labels.points.Points`, whose package stands on this one."""

    def warped(self, values: np.ndarray, warp: np.ndarray, size: Sequence[int]) -> np.ndarray: ...

    def mirrored(self, values: np.ndarray) -> np.ndarray: ...


class Change(NamedTuple):
    """One draw: a warp between pixel centres, a factor on the values, and then the mirror."""

    warp: np.ndarray | None = None
    brightness: float = 1
    mirrored: bool = False

    def apply(self, image: np.ndarray) -> np.ndarray:
        """The changed image, of the same shape."""
        image = interleaved(image)
        if self.warp is not None:
            height, width = image.shape[:2]
            image = cv2.warpAffine(
                image, self.warp, (width, height), borderMode=cv2.BORDER_REPLICATE
            )
        if self.brightness != 1:
            image = cv2.addWeighted(image, self.brightness, image, 0, 0)  # Saturates.
        if self.mirrored:
            image = cv2.flip(image, 1)
        return np.atleast_3d(image)

    def move(self, values: np.ndarray, points: _Points, size: Sequence[int]) -> np.ndarray:
        """Where an image's points end up. `values` is points x 2, from -1 to 1."""
        if self.warp is not None:
            values = points.warped(values, self.warp, size)
        return points.mirrored(values) if self.mirrored else values
