"""A second look at what may be a face, upright and at the size that suits a detector best.

It tells faces from other things, and mends the points of small and leaning faces: a detector
sees only part of a head's roll, and takes a face that is upside down for an upright one.
"""

from __future__ import annotations

import cmath
import math

import numpy as np

from data_prep.detection.cutting import cut_view
from data_prep.detection.faces import (
    A_FACE,
    BEYOND_CHANCE,
    SURE,
    AimedDetector,
    Detector,
    FoundFace,
)
from face_io.pixels.photo import Photo
from face_io.placing import geometry
from face_io.placing.geometry import Similarity

_VIEW_SIZE = (96, 96)
_FACE_SIDE = 40  # In that view. YuNet distrusts a coarse face that is enlarged further.
_LEVEL = 8  # Within these degrees of roll, the points are as good as they get.
_SHARE_OF_ROLL_SEEN = 0.65
_MOST_LOOKS = 3
_SLIGHT_ROLL = 15
_ROLL_STEP = 20
_MARGIN = 0.03  # By which an unsure face must be likelier another way up.
_LEAST_IN_THE_MIRROR = 0.75
_MOST_DRIFT = 0.4  # Of a face's side. What is found further from it is its neighbour.
_MOST_GROWTH = 2


def confirmed(
    photo: Photo,
    detector: Detector,
    candidate: FoundFace,
    scale: float,
    turns: int,
    is_upright: bool,
) -> FoundFace | None:
    """The face that a sweep at that `scale` and `turns` saw, or None if it is no face.

    `is_upright` says that other faces have shown the sweep to be the right way up.
    """
    is_level = abs(_difference(candidate.roll, 90 * turns)) <= _LEVEL
    is_large = candidate.side * scale >= _FACE_SIDE
    was_well_seen = is_level and is_large
    if was_well_seen and candidate.confidence >= SURE:
        return _straightened(photo, detector, candidate)
    face = _settled(photo, detector, candidate, _likely_roll(candidate, 90 * turns))
    if face and face.confidence < candidate.confidence:
        face = candidate if was_well_seen else face._replace(confidence=candidate.confidence)
    confidence = face.confidence if face else 0
    is_clutter = is_upright and not is_large and confidence < A_FACE
    if confidence < SURE and not is_clutter:
        # Only a face that is upside down can pass for an upright one.
        others = (2,) if confidence >= BEYOND_CHANCE else (2, 1, 3)
        rolls = [90 * (turns + more) for more in others]
        to_beat = min(max(confidence, candidate.confidence) + _MARGIN, SURE)
        face = _best_turned(photo, detector, candidate, rolls, to_beat) or face
    if face is None or face.confidence < A_FACE or _fails_in_the_mirror(photo, detector, face):
        return None
    return _straightened(photo, detector, face)


def _straightened(photo: Photo, detector: Detector, face: FoundFace) -> FoundFace:
    """A head that leans by 30 degrees can get level points, with only a little less confidence.

    So the view is turned either way, and on for as long as that confidence rises.
    """
    if abs(face.roll) <= _SLIGHT_ROLL:
        return face
    best = face
    for step in (_ROLL_STEP, -_ROLL_STEP):
        for steps in range(1, _MOST_LOOKS):
            seen = _look(photo, detector, best, face.roll + steps * step)
            if seen is None or seen.confidence <= best.confidence:
                break
            best = seen
    return best


def _fails_in_the_mirror(photo: Photo, detector: Detector, face: FoundFace) -> bool:
    """A face is still one in the mirror, and a lamp that passed for one by chance seldom is."""
    if face.confidence >= BEYOND_CHANCE or face.side < _FACE_SIDE:
        return False
    view, _ = _view(photo, face, face.roll)
    in_mirror = _detect_in(np.ascontiguousarray(view[:, ::-1]), detector)
    return all(seen.confidence < _LEAST_IN_THE_MIRROR for seen in in_mirror)


def _best_turned(
    photo: Photo, detector: Detector, candidate: FoundFace, rolls: list[int], to_beat: float
) -> FoundFace | None:
    """The face, if at one of these rolls it reaches the confidence `to_beat`."""
    best = None
    for roll in rolls:
        face = _settled(photo, detector, candidate, roll)
        if face and face.confidence >= to_beat:
            best = face
            to_beat = face.confidence
            if face.confidence >= SURE:
                break
    return best


def _settled(photo: Photo, detector: Detector, face: FoundFace, roll: float) -> FoundFace | None:
    """Follow the face's roll, from a guess, until the view shows it level."""
    for _ in range(_MOST_LOOKS):
        seen = _look(photo, detector, face, roll)
        if seen is None or abs(_difference(seen.roll, roll)) <= _LEVEL:
            break
        face = seen
        roll = _likely_roll(seen, roll)
    return seen


def _likely_roll(face: FoundFace, roll_of_view: float) -> float:
    return roll_of_view + _difference(face.roll, roll_of_view) / _SHARE_OF_ROLL_SEEN


def _view(photo: Photo, face: FoundFace, roll: float) -> tuple[np.ndarray, Similarity]:
    """The face as if it leaned by `roll`, set upright, and the transform back to the photo."""
    # In whole pixels and degrees, or runtimes that differ by a hair would be shown other views.
    factor = cmath.rect(max(round(face.side), 1) / _FACE_SIDE, math.radians(round(roll)))
    centre = complex(round(face.centre.real), round(face.centre.imag))
    to_photo = Similarity(factor, centre - factor * geometry.middle_of(_VIEW_SIZE))
    # The face will be cut at the template's size, and one decoding can serve both.
    view = cut_view(photo, to_photo, _VIEW_SIZE, detail=geometry.BOX_SIDE / _FACE_SIDE)
    return view, to_photo


def _look(photo: Photo, detector: Detector, face: FoundFace, roll: float) -> FoundFace | None:
    view, to_photo = _view(photo, face, roll)
    found = [seen.moved(to_photo) for seen in _detect_in(view, detector)]
    same = [seen for seen in found if _is_same(seen, face)]
    return max(same, key=lambda seen: seen.confidence, default=None)


def _detect_in(view: np.ndarray, detector: Detector) -> list[FoundFace]:
    if isinstance(detector, AimedDetector):
        return detector.detect_in_the_middle(view, _FACE_SIDE)
    return detector.detect(view)


def _is_same(seen: FoundFace, face: FoundFace) -> bool:
    is_near = abs(seen.centre - face.centre) <= _MOST_DRIFT * face.side
    return is_near and 1 / _MOST_GROWTH <= seen.side / face.side <= _MOST_GROWTH


def _difference(degrees: float, other: float) -> float:
    return (degrees - other + 180) % 360 - 180
