"""Reading, aligning and encoding many photos, on all cores."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from data_prep.alignment.aligner import Aligner
from data_prep.alignment.given import fits_photo
from data_prep.alignment.results import UNREADABLE, PhotoOutcome
from face_io.errors import InputError
from face_io.parallel import core_count, map_chunks
from face_io.pixels import images
from face_io.pixels.unreadable import UnreadableImages
from face_io.text.landmarks import Hint, read_sidecar

_PHOTOS_IN_A_CHUNK = 16


class PhotoToAlign(NamedTuple):
    """A photo that is sent to a worker."""

    path: str  # From the root.
    hint: Hint | None  # Its row of the landmarks file, if it has one.


class FinishedPhoto(NamedTuple):
    """What a worker sends back for one photo."""

    path: str
    outcome: PhotoOutcome
    face_file: bytes | None  # The encoded face, or None if the photo is unreadable.


class _LoadedPhoto(NamedTuple):
    path: str
    image: np.ndarray
    hint: Hint
    problem: str  # Why its landmarks are not used, or "".


def align_photos(
    aligner: Aligner, root: Path, photos: Sequence[PhotoToAlign], workers: int | None
) -> Iterator[FinishedPhoto]:
    """Yield each photo as it is finished, in roughly the order given."""
    work = _AlignChunk(aligner, root)
    processes = _process_count(aligner, len(photos), workers)
    for finished in map_chunks(work, photos, _PHOTOS_IN_A_CHUNK, "Aligning", processes=processes):
        yield from finished


def _process_count(aligner: Aligner, photos: int, workers: int | None) -> int:
    """0 stands for threads, which suffice where no net runs."""
    if aligner.finder is None:
        return 0
    if workers is None:
        workers = 1 if aligner.finder.runtime.uses_gpu else core_count()
    return min(workers, math.ceil(photos / _PHOTOS_IN_A_CHUNK))


@dataclass
class _AlignChunk:
    """The work on one chunk. It is a class so that it can be sent to worker processes."""

    aligner: Aligner
    root: Path

    def __call__(self, chunk: Sequence[PhotoToAlign]) -> list[FinishedPhoto]:
        unreadable = UnreadableImages()
        loaded = []
        for path, given in chunk:
            file = unreadable.read(self.root, path)
            if file is not None:
                hint, problem = _usable_hint(given, os.path.join(self.root, path), file.image)
                loaded.append(_LoadedPhoto(path, file.image, hint, problem))

        finished = []
        for path, reason in unreadable.reasons.items():
            outcome = PhotoOutcome(UNREADABLE, 0, Hint().values.tolist(), reason)
            finished.append(FinishedPhoto(path, outcome, None))
        return finished + self._align(loaded)

    def _align(self, photos: Sequence[_LoadedPhoto]) -> list[FinishedPhoto]:
        hints = [photo.hint for photo in photos]
        faces = self.aligner.align([photo.image for photo in photos], hints)
        finished = []
        for photo, face in zip(photos, faces):
            values = face.hint.values.round(2).tolist()
            outcome = PhotoOutcome(face.method, face.faces, values, photo.problem)
            face_file = images.encode_for(photo.path, face.image)
            finished.append(FinishedPhoto(photo.path, outcome, face_file))
        return finished


def _usable_hint(given: Hint | None, file: str, photo: np.ndarray) -> tuple[Hint, str]:
    """The hint to go by, and "". If the photo's is unusable, an empty one and the reason."""
    try:
        hint = given or read_sidecar(file) or Hint()
    except InputError:
        return Hint(), "its JSON file is damaged"
    if not fits_photo(hint, photo.shape):
        return Hint(), "its landmarks lie outside the photo"
    return hint, ""
