"""From whatever stands for a photo to its aligned faces."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from data_prep.detection.faces import Detector, FoundFace
from data_prep.detection.finding import cut_face, find_faces
from face_io.calls import option
from face_io.pixels.images import UnreadableImage, has_proportions
from face_io.pixels.opencv import cv2
from face_io.pixels.photo import Photo
from face_io.pixels.skin import look_blue
from face_io.placing import geometry
from face_io.placing.sizing import is_cropped
from facecaffe.recognition.photos import colors
from facecaffe.recognition.photos.loading import FaceSizes


class CutFace(NamedTuple):
    """A face that is ready for the model."""

    found: FoundFace
    image: np.ndarray  # H x W x 3, BGR


@dataclass(frozen=True)
class FaceCutter:
    """Finds and aligns faces.

    Attributes:
        detector: What finds them, or None if each image is an aligned face already.
        sizes: The sizes of the model's faces.
        min_size: The side of the smallest face to look for, or None to go by the photo's size.
        array_colors: "rgb", "bgr", or None to tell an array's order by the skin of its faces.
    """

    detector: Detector | None
    sizes: FaceSizes
    min_size: int | None
    array_colors: str | None

    def faces(self, source: Any, name: str) -> list[CutFace]:
        """The faces of a Photo, or of what `Photo.of` takes, with the main one first."""
        if isinstance(source, Photo):
            return self._faces_of(source)
        if not colors.has_colors(source) or self.array_colors == "bgr":
            return self._faces_of(Photo.of(source, name))

        as_given = Photo.of(source, name)
        swapped = cv2.cvtColor(as_given.at_least(1).image, cv2.COLOR_RGB2BGR)
        as_rgb = self._faces_of(Photo(swapped, name))
        if self.array_colors == "rgb" or _look_right(as_rgb):
            return as_rgb
        as_bgr = self._faces_of(as_given)
        return as_bgr if _look_right(as_bgr) else as_rgb

    def _faces_of(self, photo: Photo) -> list[CutFace]:
        if self.detector is None:
            return [self._aligned_already(photo)]
        found = find_faces(photo, self.detector, self.min_size)
        return [CutFace(face, cut_face(photo, face.points, self.sizes.to_cut)) for face in found]

    def _aligned_already(self, photo: Photo) -> CutFace:
        """Unaligned photos all look alike to a model, so they must not pass for faces."""
        height, width = photo.size
        wanted = self.sizes.when_aligned
        if not has_proportions(photo.size, wanted) and not is_cropped(photo.size, wanted):
            raise UnreadableImage(
                photo.name,
                f"it is {height}x{width}, so it is not aligned like the model's "
                f"{wanted[0]}x{wanted[1]} faces; leave out {option('aligned')}",
            )
        template = geometry.frame(photo.size)(geometry.TEMPLATE)
        points = np.stack([template.real, template.imag], axis=1)
        whole = FoundFace(np.array([0, 0, width, height]), points, confidence=1.0)
        return CutFace(whole, photo.at_least(1).image)


def _look_right(faces: list[CutFace]) -> bool:
    return bool(faces) and not look_blue([face.image for face in faces])
