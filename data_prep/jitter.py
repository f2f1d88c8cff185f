"""Random changes to a face that leave it the same person's."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from face_io.errors import InputError
from face_io.opencv import cv2


@dataclass(frozen=True)
class Jitter:
    """The largest change of each kind, either way. Every draw is uniform."""

    scale: float = 0.0  # as a share of the size
    rotation: float = 0.0  # in degrees, about the centre
    shift: float = 0.0  # as a share of the height and of the width
    brightness: float = 0.0  # as a share of each pixel's value

    def __post_init__(self) -> None:
        for field in fields(self):
            value, limit = getattr(self, field.name), 180 if field.name == "rotation" else 1
            if not 0 <= value < limit:
                raise InputError(f"jitter's {field.name} is {value}; give 0 to below {limit}")

    def apply(
        self, image: np.ndarray, random: np.random.Generator, flip: bool = False
    ) -> np.ndarray:
        """With `flip`, half of the results are mirrored too."""
        zoom, turn, right, down, light = random.uniform(-1, 1, 5)
        height, width = image.shape[:2]
        if self.scale or self.rotation or self.shift:
            centre = ((width - 1) / 2, (height - 1) / 2)
            warp = cv2.getRotationMatrix2D(centre, turn * self.rotation, 1 + zoom * self.scale)
            warp[:, 2] += right * self.shift * width, down * self.shift * height
            image = cv2.warpAffine(image, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
        if self.brightness:
            image = cv2.addWeighted(image, 1 + light * self.brightness, image, 0, 0)  # Saturates.
        return np.atleast_3d(cv2.flip(image, 1) if flip and random.random() < 0.5 else image)
