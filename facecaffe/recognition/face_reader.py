"""From photo files to faces that are aligned as a model's own were."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from face_io.calls import option
from face_io.errors import InputError, first_few
from face_io.parallel import map_chunks
from face_io.pixels import images
from face_io.pixels.unreadable import UnreadableImages
from face_io.placing.methods import DETECTED
from face_io.text.landmarks import Hint
from facecaffe.recognition.detection import make_aligner
from facecaffe.recognition.runner import FeatureModel

USUAL_FACE_SIZE = (112, 96)  # What align_faces gives by default, as height and width.
_SQUARE_FACE_SIZE = (112, 112)
_USUAL_BATCH = 8


class FaceBatch(NamedTuple):
    """The faces of some files. `indices` says which of the files each face is from."""

    indices: list[int]
    faces: list[np.ndarray]  # Each is H x W x 3, uint8.


class _Photo(NamedTuple):
    number: int  # Its index among the files.
    file: Path
    image: np.ndarray


class FaceReader:
    """Gives a model one aligned face from each photo, and remembers which photos gave none.

    Attributes:
        aligned_sizes: Without a detector, images in these proportions pass for aligned faces.
        problems: A sentence for each photo that gave no face.
    """

    def __init__(
        self, model: FeatureModel, mtcnn: Path | None, size: tuple[int, int] | None
    ) -> None:
        """`size` is the height and width that the model's faces were aligned to, if known."""
        _, height, width = model.shape
        if model.preprocessing.patch:  # The net's own size says nothing about the whole face.
            align_to = USUAL_FACE_SIZE
            aligned_size = USUAL_FACE_SIZE
        else:
            align_to = _SQUARE_FACE_SIZE if height == width else USUAL_FACE_SIZE
            aligned_size = (height, width)
        self.aligned_sizes = [size or aligned_size]
        self.problems: list[str] = []
        self._batch_size = model.choice.batch_size or _USUAL_BATCH
        self._aligner = None
        if mtcnn:
            self._aligner = make_aligner(size or align_to, mtcnn, gpu=model.choice.gpu)

    def batches(self, files: Sequence[Path]) -> Iterator[FaceBatch]:
        """The faces, in the order of `files`. It raises if none of the files gives one."""
        has_any = False
        numbered = list(enumerate(files))
        for photos, unreadable in map_chunks(_read, numbered, self._batch_size, "Reading"):
            self.problems += unreadable.entries()
            batch = self._detected(photos) if self._aligner else self._aligned_already(photos)
            if batch.faces:
                has_any = True
                yield batch
        if not has_any:
            raise InputError(first_few(self.problems, 3))

    def _detected(self, photos: Sequence[_Photo]) -> FaceBatch:
        assert self._aligner
        results = self._aligner.align([photo.image for photo in photos], [Hint()] * len(photos))
        batch = FaceBatch([], [])
        for photo, aligned in zip(photos, results):
            if aligned.method == DETECTED:
                batch.indices.append(photo.number)
                batch.faces.append(aligned.image)
            else:
                self.problems.append(f"{photo.file}: no face was found")
        return batch

    def _aligned_already(self, photos: Sequence[_Photo]) -> FaceBatch:
        """Unaligned photos all look alike to a model, so they must not pass for faces."""
        batch = FaceBatch([], [])
        for photo in photos:
            size = photo.image.shape[:2]
            if any(images.has_proportions(size, aligned) for aligned in self.aligned_sizes):
                batch.indices.append(photo.number)
                batch.faces.append(photo.image)
            else:
                wanted = self.aligned_sizes[0]
                self.problems.append(
                    f"{photo.file} is {size[0]}x{size[1]}, so it is not aligned like the "
                    f"model's {wanted[0]}x{wanted[1]} faces; give {option('mtcnn')}"
                )
        return batch

    def notes(self) -> list[str]:
        """The photos that gave no face, under a heading."""
        if not self.problems:
            return []
        heading = f"{len(self.problems):,} photos were left out:"
        return [heading, *(f"  {problem}" for problem in self.problems)]


def files_left_out(files: Sequence[Path], kept: np.ndarray) -> list[Path]:
    """Those of `files` whose indices are not in `kept`."""
    return [files[index] for index in np.setdiff1d(np.arange(len(files)), kept)]


def _read(numbered: Sequence[tuple[int, Path]]) -> tuple[list[_Photo], UnreadableImages]:
    photos = []
    unreadable = UnreadableImages()
    for number, file in numbered:
        image = unreadable.attempt(str(file), images.read_image, file)
        if image is not None:
            photos.append(_Photo(number, file, image))
    return photos, unreadable
