"""Which of the faces in a photo is the one to align."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

import numpy as np

from data_prep.detection import boxes
from data_prep.detection.faces import Detector, FoundFace
from data_prep.detection.finding import find_faces
from face_io.pixels.photo import Photo
from face_io.placing import geometry
from face_io.placing.methods import CENTRAL_FACE, LARGEST_FACE, USUAL_FACE
from face_io.text.landmarks import Hint

_LEAST_OVERLAP_WITH_GIVEN_BOX = 0.3


@dataclass(frozen=True)
class FaceFinder:
    """Finds the faces of a photo, and ranks them. It can be sent to worker processes.

    Attributes:
        detector: What finds them.
        face: Which comes first: the "main", the "central" or the "largest" one.
        min_size: The side of the smallest face to look for, or None to follow each photo's size.
        processes: How many processes it keeps busy, or 0 if threads can run it side by side.
    """

    detector: Detector
    face: str = USUAL_FACE
    min_size: int | None = None
    processes: int = 0

    def faces(self, photo: Photo) -> list[FoundFace]:
        """All faces, with the one to take first."""
        found = find_faces(photo, self.detector, self.min_size)
        if self.face == LARGEST_FACE:
            found.sort(key=lambda face: -face.side)
        elif self.face == CENTRAL_FACE:
            middle = geometry.middle_of(photo.size)
            found.sort(key=lambda face: abs(face.centre - middle))
        return found


def face_meant(faces: Sequence[FoundFace], hint: Hint) -> FoundFace | None:
    """The first face, unless the hint has a box. A face anywhere else is then somebody else's."""
    if not faces:
        return None
    if hint.box is None:
        return faces[0]
    found = np.array([_corners(face.box) for face in faces])
    overlaps = boxes.overlaps(found, _corners(hint.box))
    if overlaps.max() <= _LEAST_OVERLAP_WITH_GIVEN_BOX:
        return None
    return faces[int(overlaps.argmax())]


def _corners(box: np.ndarray) -> np.ndarray:
    x, y, width, height = box
    return np.array([x, y, x + width - 1, y + height - 1])


def as_hint(face: FoundFace) -> Hint:
    """The face's points and box."""
    return Hint([*face.points.ravel(), *face.box])
