"""One aligned face from each photo, by the best means that the photo allows."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Sequence

import numpy as np

from data_prep.alignment import boxes
from face_io.placing import geometry
from face_io.placing.methods import BOX, CENTRE, DETECTED, FIVE_POINTS, THREE_POINTS
from face_io.text.landmarks import Hint

if TYPE_CHECKING:
    from data_prep.alignment.mtcnn import Faces, Mtcnn


class Aligned(NamedTuple):
    image: np.ndarray
    method: str
    hint: Hint  # What it was aligned by, in the photo's coordinates.
    faces: int  # How many were detected.


@dataclass
class Aligner:
    size: tuple[int, int] = (112, 96)
    mtcnn: Path | None = None  # Without it, only the hints are used.
    face: str = "central"
    min_size: int = 20
    gpu: int | None = None

    def __str__(self) -> str:
        """Two sets of faces with the same text were aligned in the same way."""
        template = f"to {self.size[0]}x{self.size[1]}"
        if self.mtcnn is None:
            return f"given landmarks {template}"
        from data_prep.alignment.mtcnn import describe_models

        return (
            f"{describe_models(self.mtcnn)}, {self.face} face from {self.min_size} px, {template}"
        )

    @functools.cached_property
    def _detector(self) -> Mtcnn:
        # Here, so that aligning from given landmarks needs no Caffe.
        from data_prep.alignment.mtcnn import Mtcnn
        from face_io.models.loading import set_up_caffe

        assert self.mtcnn
        set_up_caffe(gpu=self.gpu)
        return Mtcnn(self.mtcnn, self.min_size)

    def align(self, photos: Sequence[np.ndarray], hints: Sequence[Hint]) -> list[Aligned]:
        detections = self._detector.detect(photos) if self.mtcnn else [None] * len(photos)
        return [self._align_one(*parts) for parts in zip(photos, hints, detections)]

    def _align_one(self, photo: np.ndarray, hint: Hint, faces: Faces | None) -> Aligned:
        chosen = None if faces is None else self._choose(faces, photo, hint)
        if faces is not None and chosen is not None:
            box = faces.boxes[chosen]
            hint = Hint([*faces.landmarks[chosen].ravel(), *box[:2], *boxes.sides(box)])
        to_template = geometry.frame(self.size).inverse()
        if (points := hint.points()) is not None:
            method = FIVE_POINTS if chosen is None else DETECTED
            to_photo = geometry.fit(points).after(to_template)
        elif (points := hint.points(3)) is not None:
            method, to_photo = THREE_POINTS, geometry.fit(points).after(to_template)
        elif hint.box is not None:
            method, to_photo = BOX, geometry.from_box(hint.box).after(to_template)
        else:
            factor = min(np.divide(photo.shape[:2], self.size))
            method, to_photo = CENTRE, geometry.centred(factor, self.size, photo.shape)
        count = 0 if faces is None else len(faces.boxes)
        return Aligned(geometry.warp(photo, to_photo, self.size), method, hint, count)

    def _choose(self, faces: Faces, photo: np.ndarray, hint: Hint) -> int | None:
        """A given box says whose face is meant, so a face elsewhere is somebody else's."""
        if not len(faces.boxes):
            return None
        if (box := hint.box) is not None:
            overlaps = boxes.overlaps(faces.boxes, np.concatenate([box[:2], box[:2] + box[2:] - 1]))
            return int(overlaps.argmax()) if overlaps.max() > 0.3 else None
        if self.face == "largest":
            return int(boxes.sides(faces.boxes).prod(1).argmax())
        centres = (faces.boxes[:, :2] + faces.boxes[:, 2:]) / 2
        middle = (np.array(photo.shape[1::-1]) - 1) / 2
        return int(np.linalg.norm(centres - middle, axis=1).argmin())
