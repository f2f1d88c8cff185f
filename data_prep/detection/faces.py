"""What every detector gives, and what is known of a face once it is found."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

# Why a face cannot be judged.
TOO_SMALL = "too small"
BLURRED = "blurred"
BADLY_FOUND = "badly found"


class FoundFace(NamedTuple):
    """A face, in pixels from 0 of the whole photo, even if that lies on its side."""

    box: np.ndarray  # x, y, width and height
    points: np.ndarray  # 5 x (x, y), in the order of the template
    confidence: float  # From 0 to 1.
    problem: str | None = None  # TOO_SMALL, BLURRED or BADLY_FOUND, if it cannot be judged.


class Detector(Protocol):
    """Finds upright faces. Threads may share one, and it can be sent to worker processes."""

    @property
    def description(self) -> str:
        """Words that tell its models from others, such as "YuNet 1a2b3c4d"."""

    def detect(self, image: np.ndarray) -> list[FoundFace]:
        """The faces in an H x W x 3 BGR image, at the size that it has."""
