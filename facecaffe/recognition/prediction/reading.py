"""From images to the faces that a net takes: as they are if they are framed, and else cut out."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Sequence

import numpy as np

from data_prep.detection.cutting import cut_view
from data_prep.detection.faces import Detector, FoundFace
from data_prep.detection.finding import find_faces
from face_io.calls import option
from face_io.errors import InputError, MissingFile, first_few
from face_io.parallel import map_chunks
from face_io.pixels.images import UnreadableImage, has_proportions
from face_io.pixels.photo import Photo
from face_io.placing.geometry import Similarity
from facecaffe.recognition.detection import make_detector
from facecaffe.recognition.prediction.framing import Framing

_LARGEST_PLAIN_CROP = 128  # A side in pixels. Nobody keeps photos as small as this.
_LARGEST_LIKELY_CROP = 256  # Up to this, an image without a visible face is a hard crop.
_IMAGES_IN_A_CHUNK = 8  # Only their faces are kept, so memory follows one photo for each core.


@dataclass(frozen=True)
class ReadingChoice:
    """The options that say what the images are. With none of them, each image shows it."""

    detector: Path | None = None
    mtcnn: Path | None = None
    aligned: bool = False

    @property
    def are_photos(self) -> bool:
        return bool(self.detector or self.mtcnn)


class NetNeeds(NamedTuple):
    """What is known of the images that a net was trained on.

    Attributes:
        framing: How to cut a face from a photo.
        sizes: The heights and widths that framed images are known to have.
        any_proportions: Whether framed images may have other proportions than those.
        unknown_framing: If `framing` is only a guess, the words that say how to settle it.
    """

    framing: Framing
    sizes: Sequence[tuple[int, int]]
    any_proportions: bool = False
    unknown_framing: str = ""


class NetFace(NamedTuple):
    """One face for the net. `box` and `to_photo` are None if it is the whole image."""

    number: int  # The index of its image.
    image: np.ndarray  # H x W x C, uint8
    box: list[float] | None = None
    to_photo: Similarity | None = None


class _Reading(NamedTuple):
    """What one image gave."""

    faces: Sequence[NetFace] = ()
    problem: str = ""  # Why it gave no face.
    unjudged: Sequence[FoundFace] = ()  # Faces that have a problem, beside those that it gave.
    was_unchecked: bool = False  # It may be a photo, and there was no detector to tell.


class FaceReader:
    """Gives a net the faces of some images, and remembers what gave none.

    Attributes:
        problems: For each image that gave no face, by its index, the reason.
    """

    def __init__(
        self,
        needs: NetNeeds,
        choice: ReadingChoice,
        gpu: int | None,
        runtime: str | None,
        is_table: bool,
    ) -> None:
        """A table's row stands for one face, and its image is framed if its proportions allow."""
        self.problems: dict[int, str] = {}
        self._needs = needs
        self._choice = choice
        self._is_table = is_table
        self._names: Sequence[str] = ()
        self._unjudged: list[str] = []
        self._unchecked = 0
        self._make_detector = lambda: make_detector(choice.detector, choice.mtcnn, gpu, runtime)
        self._detector: Detector | MissingFile | None = None
        self._making = threading.Lock()
        if choice.are_photos:
            if needs.unknown_framing:
                raise InputError(needs.unknown_framing)
            self._detector = self._make_detector()

    def batches(
        self, names: Sequence[str], load: Callable[[int], Photo], batch_size: int
    ) -> Iterator[list[NetFace]]:
        """The faces in order, each photo's main one first. It raises if no image gives one."""

        def read(numbers: Sequence[int]) -> dict[int, _Reading]:
            return {number: self._attempt(number, load) for number in numbers}

        self._names = names
        waiting: list[NetFace] = []
        for readings in map_chunks(read, range(len(names)), _IMAGES_IN_A_CHUNK, "Predicting"):
            for number, reading in readings.items():
                self._remember(number, reading)
                waiting += reading.faces
            while len(waiting) >= batch_size:
                yield waiting[:batch_size]
                waiting = waiting[batch_size:]
        if waiting:
            yield waiting
        if len(self.problems) == len(names):
            raise InputError(f"no image can be used: {first_few(self._entries(), 3)}")

    def notes(self) -> list[str]:
        """The images and the faces that were left out, each under a heading."""
        notes = []
        for entries, kind in (self._entries(), "images"), (self._unjudged, "faces"):
            if entries:
                notes.append(f"{len(entries):,} {kind} were left out:")
                notes += [f"  {entry}" for entry in entries]
        if self._unchecked:
            notes.append(
                f"{self._unchecked:,} large images were taken to be framed like the training "
                f"images. To tell them from photos takes a detector: {self._detector}"
            )
        return notes

    def _entries(self) -> list[str]:
        return [f"{self._names[number]}: {problem}" for number, problem in self.problems.items()]

    def _remember(self, number: int, reading: _Reading) -> None:
        if reading.problem:
            self.problems[number] = reading.problem
        self._unjudged += [f"{self._names[number]}: {_fault(face)}" for face in reading.unjudged]
        self._unchecked += reading.was_unchecked

    def _attempt(self, number: int, load: Callable[[int], Photo]) -> _Reading:
        try:
            return self._read(number, load(number))
        except UnreadableImage as error:
            return _Reading(problem=error.reason)

    def _read(self, number: int, photo: Photo) -> _Reading:
        may_be_framed = not self._choice.are_photos and self._has_framed_proportions(photo.size)
        if may_be_framed and self._is_surely_framed(photo.size):
            return _Reading([_whole(number, photo)])
        if self._choice.aligned:
            return _Reading(problem=f"{self._misfit(photo)}; leave out {option('aligned')}")

        detector = self._usual_detector()
        if isinstance(detector, MissingFile):
            if may_be_framed:
                return _Reading([_whole(number, photo)], was_unchecked=True)
            return _Reading(problem=f"{self._misfit(photo)}, and {detector}")
        found = find_faces(photo, detector)
        if may_be_framed and self._looks_framed(found, photo.size):
            return _Reading([_whole(number, photo)])
        return self._cut_out(number, photo, found[:1] if self._is_table else found)

    def _cut_out(self, number: int, photo: Photo, found: Sequence[FoundFace]) -> _Reading:
        usable = [face for face in found if not face.problem]
        if not usable:
            return _Reading(problem=_fault(found[0]) if found else "no face was found")
        if self._needs.unknown_framing:
            return _Reading(problem=f"it is a photo, so {self._needs.unknown_framing}")
        framing = self._needs.framing
        faces = []
        for face in usable:
            to_photo = framing.to_photo(face.points)
            image = cut_view(photo, to_photo, framing.size)
            faces.append(NetFace(number, image, face.box.round(2).tolist(), to_photo))
        return _Reading(faces, unjudged=[face for face in found if face.problem])

    def _usual_detector(self) -> Detector | MissingFile:
        """Framed images need none, so it is looked for only when an image may be a photo."""
        with self._making:
            if self._detector is None:
                try:
                    self._detector = self._make_detector()
                except MissingFile as error:
                    self._detector = error
            return self._detector

    def _has_framed_proportions(self, size: tuple[int, int]) -> bool:
        sizes = self._needs.sizes
        return self._needs.any_proportions or any(has_proportions(size, one) for one in sizes)

    def _is_surely_framed(self, size: tuple[int, int]) -> bool:
        is_known_size = size in self._needs.sizes or max(size) <= _LARGEST_PLAIN_CROP
        return is_known_size or self._choice.aligned or self._is_table

    def _looks_framed(self, found: Sequence[FoundFace], size: tuple[int, int]) -> bool:
        if not found:
            return max(size) <= _LARGEST_LIKELY_CROP
        return self._needs.framing.matches(found[0].points, size)

    def _misfit(self, photo: Photo) -> str:
        height, width = photo.size
        wanted = self._needs.sizes[0]
        return (
            f"it is {height}x{width}, so it is not aligned like the model's "
            f"{wanted[0]}x{wanted[1]} faces"
        )


def _whole(number: int, photo: Photo) -> NetFace:
    return NetFace(number, photo.at_least(1).image)


def _fault(face: FoundFace) -> str:
    return f"the face at {face.centre.real:.0f}, {face.centre.imag:.0f} is {face.problem}"
