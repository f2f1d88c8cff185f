"""A second look at what may be a face, upright and at the size that suits a detector best.

It tells faces from other things, and mends the points of small and leaning faces: a detector
sees only part of a head's roll, and takes a face that is upside down for an upright one.
"""

from __future__ import annotations

import cmath
import math

from data_prep.detection.cutting import cut_view
from data_prep.detection.faces import A_FACE, SURE, Detector, FoundFace
from face_io.pixels.photo import Photo
from face_io.placing import geometry
from face_io.placing.geometry import Similarity

_VIEW_SIZE = (96, 96)
_FACE_SIDE = 60  # In that view.
_LEVEL = 10  # Within these degrees of roll, the points are as good as they get.
_MOST_LOOKS = 3
_PLAIN_SIDE = 40  # A second look adds nothing to a face that had this many pixels in the first.
_MOST_DRIFT = 0.4  # Of a face's side. What is found further from it is its neighbour.
_MOST_GROWTH = 2


def confirmed(
    photo: Photo, detector: Detector, candidate: FoundFace, scale: float, turns: int
) -> FoundFace | None:
    """The face that a sweep at that `scale` and `turns` saw, or None if it is no face."""
    is_level = abs(_difference(candidate.roll, 90 * turns)) <= _LEVEL
    if candidate.confidence >= SURE and is_level and candidate.side * scale >= _PLAIN_SIDE:
        return candidate
    face = _settled(photo, detector, candidate, candidate.roll)
    if face is None or face.confidence < SURE:
        face = _turned(photo, detector, candidate, turns) or face
    return face if face and face.confidence >= A_FACE else None


def _turned(photo: Photo, detector: Detector, candidate: FoundFace, turns: int) -> FoundFace | None:
    """The face, if it surely lies another way up than the sweep took it to."""
    for more_turns in (2, 1, 3):
        face = _settled(photo, detector, candidate, 90 * (turns + more_turns))
        if face and face.confidence >= SURE:
            return face
    return None


def _settled(photo: Photo, detector: Detector, face: FoundFace, roll: float) -> FoundFace | None:
    """Follow the face's roll, from a guess, until the view shows it level."""
    for _ in range(_MOST_LOOKS):
        seen = _look(photo, detector, face, roll)
        if seen is None or abs(_difference(seen.roll, roll)) <= _LEVEL:
            break
        face = seen
        roll = seen.roll
    return seen


def _look(photo: Photo, detector: Detector, face: FoundFace, roll: float) -> FoundFace | None:
    factor = cmath.rect(face.side / _FACE_SIDE, math.radians(roll))
    to_photo = Similarity(factor, face.centre - factor * geometry.middle_of(_VIEW_SIZE))
    # The face will be cut at the template's size, and one decoding can serve both.
    view = cut_view(photo, to_photo, _VIEW_SIZE, detail=geometry.BOX_SIDE / _FACE_SIDE)
    found = [seen.moved(to_photo) for seen in detector.detect(view)]
    same = [seen for seen in found if _is_same(seen, face)]
    return max(same, key=lambda seen: seen.confidence, default=None)


def _is_same(seen: FoundFace, face: FoundFace) -> bool:
    is_near = abs(seen.centre - face.centre) <= _MOST_DRIFT * face.side
    return is_near and 1 / _MOST_GROWTH <= seen.side / face.side <= _MOST_GROWTH


def _difference(degrees: float, other: float) -> float:
    return (degrees - other + 180) % 360 - 180
