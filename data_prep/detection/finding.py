"""Every face of a photo, by any detector.

A sweep over a reduced copy gives candidates, and a close look confirms the doubtful ones. What
was found then says whether to sweep again: another way up, or more finely.
"""

from __future__ import annotations

import math
from collections import Counter

import numpy as np

from data_prep.detection import quality
from data_prep.detection.close_look import confirmed
from data_prep.detection.cutting import cut_view
from data_prep.detection.faces import (
    A_FACE,
    BEYOND_CHANCE,
    SURE,
    Detector,
    FoundFace,
    distinct,
    is_among,
)
from data_prep.detection.sweep import sweep
from face_io.pixels.photo import Photo
from face_io.placing import geometry

# Sides of faces, in the pixels of a sweep.
_RELIABLE_SIDE = 16  # Nearly all of these are seen, and most of 12.
_CROWD_SIDE = 18  # Faces below this probably have neighbours that were too small to see,
_LEAST_CROWD = 3  # unless they are a few passers-by.
_LEAST_SHARE_OF_CROWD = 0.2
# The scale of the first sweep.
_USUAL_PIXELS = 750_000  # A quarter of each side of 12 megapixels.
_LEAST_SCALE = 0.25
_MOST_SCALE = 0.64  # This shows the smallest faces that can be judged.
_THUMBNAIL_SIDE = 160  # A photo is not reduced to less than this.
_FINEST_SCALE = 2
_TURNS = (0, 1, 3, 2)  # Quarter turns, the commonest first.
_PULL_OF_THE_MIDDLE = 1.5


def find_faces(photo: Photo, detector: Detector, min_size: int | None = None) -> list[FoundFace]:
    """The faces, with the main one first.

    `min_size` is the side of the smallest face to look for, in the photo's pixels. Without it,
    that follows the photo's size.
    """
    search = _Search(photo, detector)
    if min_size is None:
        scale = _usual_scale(photo.size)
        search.sweep_until_upright(scale)
        search.sweep_finer(scale)
    else:
        search.sweep_until_upright(min(_RELIABLE_SIDE / min_size, _FINEST_SCALE))
    faces = [face for face in search.faces() if face.box[2:].max() >= (min_size or 0)]
    faces.sort(key=lambda face: face.side)  # The finest decoding first, to serve the others too.
    judged = [face._replace(problem=quality.problem_of(photo, face)) for face in faces]
    return sorted(judged, key=lambda face: -_prominence(face, photo.size))


def cut_face(photo: Photo, points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The aligned face of that height and width (x 3, BGR), by its five points in the photo."""
    to_photo = geometry.fit(points).after(geometry.frame(size).inverse())
    return cut_view(photo, to_photo, size)


class _Search:
    """The faces that the sweeps of one photo have given so far."""

    def __init__(self, photo: Photo, detector: Detector) -> None:
        self._photo = photo
        self._detector = detector
        self._found: list[FoundFace] = []

    def faces(self) -> list[FoundFace]:
        """An unsure face counts only if it lies about as the photo does."""
        turns = self._likely_turns() or 0
        return distinct(face for face in self._found if _is_credible(face, turns))

    def sweep_until_upright(self, scale: float) -> None:
        """Sweep each way up until sure faces show which is right. Most photos take one sweep."""
        swept: list[int] = []
        while True:
            likely = self._likely_turns()
            wanted = _TURNS if likely is None else (likely,)
            turns = next((turns for turns in wanted if turns not in swept), None)
            if turns is None:
                return
            self._sweep(scale, turns)
            swept.append(turns)

    def sweep_finer(self, scale: float) -> None:
        """Double the scale while many faces are near the limit of what it shows."""
        while scale < 1 and self._may_hide_faces(scale):
            scale = min(2 * scale, 1)
            self._sweep(scale, self._likely_turns() or 0)

    def _may_hide_faces(self, scale: float) -> bool:
        sides = [face.side * scale for face in self.faces()]
        small = sum(side < _CROWD_SIDE for side in sides)
        is_crowd = small >= max(_LEAST_CROWD, _LEAST_SHARE_OF_CROWD * len(sides))
        return is_crowd or 0 < small == len(sides)

    def _sweep(self, scale: float, turns: int) -> None:
        settled = [face for face in self._found if face.confidence >= SURE]
        is_upright = self._likely_turns() == turns
        candidates = sweep(self._photo, self._detector, scale, turns)
        # Likely faces show the way up for the rest, and small ones' decoding serves large ones.
        for candidate in sorted(candidates, key=lambda one: (one.confidence < A_FACE, one.side)):
            if is_among(candidate, settled):
                continue
            face = confirmed(self._photo, self._detector, candidate, scale, turns, is_upright)
            if face:
                self._found.append(face)
                is_upright = is_upright or (face.confidence >= SURE and face.turns == turns)

    def _likely_turns(self) -> int | None:
        """The way up that most of the sure faces lie, if there is any."""
        votes = Counter(face.turns for face in self._found if face.confidence >= SURE)
        return max(sorted(votes), key=votes.__getitem__, default=None)


def _is_credible(face: FoundFace, photo_turns: int) -> bool:
    leans_as_the_photo = math.cos(math.radians(face.roll - 90 * photo_turns)) > 0.5
    return leans_as_the_photo or face.confidence >= BEYOND_CHANCE


def _usual_scale(size: tuple[int, int]) -> float:
    scale = math.sqrt(_USUAL_PIXELS / (size[0] * size[1]))
    if scale < 0.3:  # Cameras' 12 megapixels vary a little, and JPEG decodes to a quarter at once.
        return _LEAST_SCALE
    for_thumbnail = min(_THUMBNAIL_SIDE / max(size), 1)
    return max(min(scale, _MOST_SCALE), for_thumbnail)


def _prominence(face: FoundFace, size: tuple[int, int]) -> float:
    """A face's side, which counts for less the further it is from the photo's middle."""
    to_corner = math.hypot(*size) / 2
    distance = abs(face.centre - geometry.middle_of(size)) / to_corner
    return face.side * math.exp(-_PULL_OF_THE_MIDDLE * distance)
