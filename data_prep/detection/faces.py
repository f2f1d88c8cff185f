"""What every detector gives, and what is known of a face once it is found."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Iterable, NamedTuple, Protocol

import numpy as np

from face_io.placing import geometry
from face_io.placing.geometry import Similarity

# Every detector gives its confidence on YuNet's scale, on which these limits were measured.
WORTH_A_LOOK = 0.5  # The least that a detector reports.
A_FACE = 0.82  # What a face must reach, and other things rarely do.
BEYOND_CHANCE = 0.885  # What other things do not reach, even when they are tried every way up.
SURE = 0.915  # What most upright faces reach, and those that are upside down hardly ever.

# Why a face cannot be judged.
TOO_SMALL = "too small"
BLURRED = "blurred"
BADLY_FOUND = "badly found"

_MOST_SHARED = 0.6  # Of the smaller box, between two faces that are cheek to cheek.


class FoundFace(NamedTuple):
    """A face, in pixels from 0 of the whole photo, even if that lies on its side."""

    box: np.ndarray  # x, y, width and height
    points: np.ndarray  # 5 x (x, y), in the order of the template
    confidence: float  # From 0 to 1.
    problem: str | None = None  # TOO_SMALL, BLURRED or BADLY_FOUND, if it cannot be judged.

    @property
    def centre(self) -> complex:
        """The middle of the box, as x + iy."""
        x, y, width, height = self.box
        return complex(x + (width - 1) / 2, y + (height - 1) / 2)

    @property
    def side(self) -> float:
        """The side of a square that is as large as the box."""
        return math.sqrt(self.box[2] * self.box[3])

    @property
    def roll(self) -> float:
        """How many degrees the face leans clockwise, from -180 to 180."""
        return geometry.roll_of(self.points)

    @property
    def turns(self) -> int:
        """The roll in whole quarter turns, from 0 to 3."""
        return round(self.roll / 90) % 4

    def moved(self, transform: Similarity) -> FoundFace:
        """The same face in another image's pixels. The box stays level, and keeps its area."""
        box = np.asarray(self.box)  # A user's detector may give tuples.
        points = geometry.as_pairs(transform(geometry.as_complex(np.asarray(self.points))))
        is_sideways = abs(transform.factor.imag) > abs(transform.factor.real)
        sides = abs(transform.factor) * (box[:1:-1] if is_sideways else box[2:])
        corner = geometry.as_pairs(transform(self.centre)) - (sides - 1) / 2
        return self._replace(box=np.concatenate([corner, sides]), points=points)

    def share_with(self, other: FoundFace) -> float:
        """The area that the two boxes have in common, as a share of the smaller one."""
        x, y, width, height = self.box.tolist()
        other_x, other_y, other_width, other_height = other.box.tolist()
        across = min(x + width, other_x + other_width) - max(x, other_x)
        down = min(y + height, other_y + other_height) - max(y, other_y)
        return max(across, 0) * max(down, 0) / min(width * height, other_width * other_height)


class Detector(Protocol):
    """Finds upright faces. Threads may share one, and it can be sent to worker processes."""

    @property
    def description(self) -> str:
        """Words that tell its models from others, such as "YuNet 1a2b3c4d"."""

    def detect(self, image: np.ndarray) -> list[FoundFace]:
        """What may be faces in an H x W x 3 BGR image, at the size that it has.

        They include doubtful ones, from WORTH_A_LOOK up, which `find_faces` sorts out.
        """


class AimedDetector(ABC):
    """A detector that saves time if it is told where a face is expected."""

    @abstractmethod
    def detect_in_the_middle(self, image: np.ndarray, side: float) -> list[FoundFace]:
        """As `detect`, for a face of about that side in the middle of the image."""


def is_among(face: FoundFace, others: Iterable[FoundFace]) -> bool:
    """Whether one of `others` is in the same place, and so is the same face or holds it."""
    return any(face.share_with(other) > _MOST_SHARED for other in others)


def distinct(faces: Iterable[FoundFace]) -> list[FoundFace]:
    """The surest face in each place."""
    kept: list[FoundFace] = []
    for face in sorted(faces, key=lambda face: -face.confidence):
        if not is_among(face, kept):
            kept.append(face)
    return kept
