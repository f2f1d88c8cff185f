"""One aligned face from each photo, by the best means that the photo allows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from data_prep.alignment.finder import FaceFinder, as_hint, face_meant
from data_prep.detection.finding import cut_face
from face_io.pixels.photo import Photo
from face_io.placing import geometry
from face_io.placing.aligner_note import AlignerNote
from face_io.placing.methods import BOX, CENTRE, DETECTED, FIVE_POINTS, NO_FACE, THREE_POINTS
from face_io.text.landmarks import Hint


class Aligned(NamedTuple):
    """The face of one photo."""

    image: np.ndarray | None  # height x width x 3, or None if the method is NO_FACE.
    method: str  # One of face_io.placing.methods.
    hint: Hint  # What it was aligned by, in the photo's coordinates.
    faces: int  # How many were detected in the photo.
    problem: str | None = None  # What the detector finds wrong with the face.


@dataclass(frozen=True)
class Aligner:
    """Warps the face in each photo to the template.

    facecaffe.recognition.aligning.make_aligner makes one that finds the faces itself.

    Attributes:
        size: The height and the width of an aligned face, in pixels.
        finder: What finds the faces. Without it, only the hints are used.
        crops_centres: Whether a photo in which no face is located gives its middle, or nothing.
    """

    size: tuple[int, int] = (geometry.TEMPLATE_HEIGHT, geometry.TEMPLATE_WIDTH)
    finder: FaceFinder | None = None
    crops_centres: bool = True

    def note(self) -> AlignerNote:
        """What a folder of these faces records of how they were aligned."""
        finder = self.finder
        if finder is None:
            return AlignerNote.of_landmarks(self.size)
        detector = finder.detector.description
        return AlignerNote.of_detector(detector, finder.face, finder.min_size, self.size)

    def align(self, photo: Photo, hint: Hint) -> Aligned:
        """The photo's face. The hint may be an empty `Hint()`."""
        faces = self.finder.faces(photo) if self.finder else []
        face = face_meant(faces, hint)
        if face:
            image = cut_face(photo, face.points, self.size)
            return Aligned(image, DETECTED, as_hint(face), len(faces), face.problem)

        method, to_photo = self._best_placing(photo, hint)
        if method == CENTRE and not self.crops_centres:
            return Aligned(None, NO_FACE, Hint(), len(faces))
        image = geometry.warp(photo.at_least(1).image, to_photo, self.size)
        return Aligned(image, method, hint, len(faces))

    def _best_placing(self, photo: Photo, hint: Hint) -> tuple[str, geometry.Similarity]:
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
        largest_that_fits = min(np.divide(photo.size, self.size))
        return CENTRE, geometry.centred(largest_that_fits, self.size, photo.size)
