"""One face of a photo, as a Recognizer gives it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np


class Box(NamedTuple):
    """Where a face is, in pixels from the photo's top left corner. It may pass the photo's edge."""

    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True, eq=False)
class Face:
    """A face in a photo. Places are those in the photo as a viewer shows it, after its EXIF turn.

    Attributes:
        box: Its x, y, width and height, in pixels.
        points: The x and y of the eyes, the nose and the corners of the mouth, 5 x 2.
        confidence: How sure the detector is that this is a face, from 0 to 1.
        embedding: The numbers that tell it from other faces, as float32. `Recognizer.scores`
            compares them. Without a fitted scorer their length is 1, and a score is a dot product.
        problem: None, or why its embedding is not to be trusted: "too small", "blurred" or
            "badly found". Such a face is never given a name.
    """

    box: Box
    points: np.ndarray = field(repr=False)
    confidence: float
    embedding: np.ndarray = field(repr=False)
    problem: str | None = None

    def record(self) -> dict[str, Any]:
        """The face in plain values, for JSON, without its embedding."""
        return {
            "confidence": round(self.confidence, 4),
            "box": [round(value, 2) for value in self.box],
            "points": self.points.round(2).tolist(),
            "problem": self.problem,
        }

    def place(self) -> str:
        """Its box, for a message."""
        x, y, width, height = self.box
        return f"{width:.0f}x{height:.0f} pixels at x {x:.0f}, y {y:.0f}"
