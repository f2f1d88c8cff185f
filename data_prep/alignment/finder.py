"""Which of the faces in a photo is the one to align."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np

from data_prep.detection import boxes
from data_prep.detection.mtcnn import Faces, Mtcnn
from data_prep.detection.runtime import DetectorRuntime
from face_io.text.landmarks import Hint

_LEAST_OVERLAP_WITH_GIVEN_BOX = 0.3


class FaceSearch(NamedTuple):
    """What a search of one photo gave."""

    chosen: Hint | None  # The points and the box of the face that is meant, if it was found.
    faces_seen: int


@dataclass
class FaceFinder:
    """Finds one face in each photo with MTCNN.

    The nets load on first use, so a new finder can be sent to worker processes.

    Attributes:
        models: The folder with MTCNN's models.
        runtime: What runs them.
        face: Which of several faces to take: "central" or "largest".
        min_size: The side of the smallest face to look for, in pixels.
    """

    models: Path
    runtime: DetectorRuntime
    face: str
    min_size: int

    @functools.cached_property
    def _mtcnn(self) -> Mtcnn:
        return Mtcnn(self.models, self.runtime, self.min_size)

    def find(self, photos: Sequence[np.ndarray], hints: Sequence[Hint]) -> list[FaceSearch]:
        """Search each BGR photo. A box in its hint says whose face is meant."""
        searches = []
        for photo, hint, faces in zip(photos, hints, self._mtcnn.detect(photos)):
            index = self._choose(faces.boxes, photo, hint)
            chosen = None if index is None else _as_hint(faces, index)
            searches.append(FaceSearch(chosen, len(faces.boxes)))
        return searches

    def _choose(self, found: np.ndarray, photo: np.ndarray, hint: Hint) -> int | None:
        if len(found) == 0:
            return None
        if hint.box is not None:
            return _index_at(found, hint.box)
        if self.face == "largest":
            return int(boxes.areas(found).argmax())
        return _index_of_most_central(found, photo)


def _index_at(found: np.ndarray, given_box: np.ndarray) -> int | None:
    """A face anywhere but in the given box (x, y, width, height) is somebody else's."""
    x, y, width, height = given_box
    overlaps = boxes.overlaps(found, np.array([x, y, x + width - 1, y + height - 1]))
    if overlaps.max() <= _LEAST_OVERLAP_WITH_GIVEN_BOX:
        return None
    return int(overlaps.argmax())


def _index_of_most_central(found: np.ndarray, photo: np.ndarray) -> int:
    height, width = photo.shape[:2]
    middle = np.array([width - 1, height - 1]) / 2
    centres = (found[:, :2] + found[:, 2:]) / 2
    return int(np.linalg.norm(centres - middle, axis=1).argmin())


def _as_hint(faces: Faces, index: int) -> Hint:
    box = faces.boxes[index]
    return Hint([*faces.landmarks[index].ravel(), *box[:2], *boxes.sides(box)])
