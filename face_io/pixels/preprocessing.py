"""How pixels become a net's input."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Preprocessing:
    """input = (pixel - mean) * scale. `mean` has one value, or one per channel of the input."""

    mean: tuple[float, ...] = (127.5,)
    scale: float = 1 / 128
    rgb: bool = False
    patch: str | None = None  # The part of an aligned face to cut out first.

    def apply(self, images: np.ndarray, out: np.ndarray) -> None:
        """Fill `out` (N x C x H x W float32) from `images` (N x H x W x C, BGR or grey)."""
        planes = images.transpose(0, 3, 1, 2)
        out[...] = planes[:, ::-1] if self.rgb else planes
        out -= np.array(self.mean, np.float32).reshape(-1, 1, 1)
        out *= np.float32(self.scale)

    def __str__(self) -> str:
        mean = ", ".join(f"{value:g}" for value in self.mean)
        if len(self.mean) != 1:
            mean = f"[{mean}]"
        order = "RGB" if self.rgb else "BGR"
        formula = f"{order}, (x - {mean}) * {self.scale:g}"
        return f"patch {self.patch}, {formula}" if self.patch else formula
