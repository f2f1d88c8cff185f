"""One aligned face from each photo, by the best means that the photo allows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Sequence

import numpy as np

from data_prep.alignment.finder import FaceFinder, FaceSearch
from data_prep.detection.mtcnn import describe_models
from face_io.placing import geometry
from face_io.placing.aligner_note import AlignerNote
from face_io.placing.methods import BOX, CENTRE, DETECTED, FIVE_POINTS, THREE_POINTS
from face_io.text.landmarks import Hint

_NOT_SEARCHED = FaceSearch(chosen=None, faces_seen=0)


class Aligned(NamedTuple):
    """The face of one photo."""

    image: np.ndarray  # height x width x channels
    method: str  # One of face_io.placing.methods.
    hint: Hint  # What it was aligned by, in the photo's coordinates.
    faces: int  # How many were detected in the photo.


@dataclass
class Aligner:
    """Warps the face in each photo to the template.

    facecaffe.recognition.detection.make_aligner makes one that finds the faces itself.

    Attributes:
        size: The height and the width of an aligned face, in pixels.
        finder: What finds the faces. Without it, only the hints are used.
    """

    size: tuple[int, int] = (geometry.TEMPLATE_HEIGHT, geometry.TEMPLATE_WIDTH)
    finder: FaceFinder | None = None

    def note(self) -> AlignerNote:
        """What a folder of these faces records of how they were aligned."""
        finder = self.finder
        if finder is None:
            return AlignerNote.of_landmarks(self.size)
        models = describe_models(finder.models)
        return AlignerNote.of_detector(models, finder.face, finder.min_size, self.size)

    def align(self, photos: Sequence[np.ndarray], hints: Sequence[Hint]) -> list[Aligned]:
        """Align each photo (H x W x C, BGR). Its hint may be an empty `Hint()`."""
        if self.finder is None:
            searches = [_NOT_SEARCHED for _ in photos]
        else:
            searches = self.finder.find(photos, hints)
        return list(map(self._align_one, photos, hints, searches))

    def _align_one(self, photo: np.ndarray, hint: Hint, search: FaceSearch) -> Aligned:
        if search.chosen is not None:
            hint = search.chosen
        method, to_photo = self._best_placing(photo, hint)
        if search.chosen is not None and method == FIVE_POINTS:
            method = DETECTED
        image = geometry.warp(photo, to_photo, self.size)
        return Aligned(image, method, hint, search.faces_seen)

    def _best_placing(self, photo: np.ndarray, hint: Hint) -> tuple[str, geometry.Similarity]:
        """The best method that the hint allows, and its map from the aligned face to the photo."""
        to_template = geometry.frame(self.size).inverse()
        five_points = hint.points()
        if five_points is not None:
            return FIVE_POINTS, geometry.fit(five_points).after(to_template)
        three_points = hint.points(3)
        if three_points is not None:
            return THREE_POINTS, geometry.fit(three_points).after(to_template)
        if hint.box is not None:
            return BOX, geometry.from_box(hint.box).after(to_template)
        largest_that_fits = min(np.divide(photo.shape[:2], self.size))
        return CENTRE, geometry.centred(largest_that_fits, self.size, photo.shape)
