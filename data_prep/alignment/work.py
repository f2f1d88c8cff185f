"""Reading, aligning and encoding many photos, on all cores. Each core holds one photo."""

from __future__ import annotations

import functools
import math
import threading
from pathlib import Path
from typing import Callable, Iterable, Iterator, NamedTuple, Sequence, Sized, TypeVar

from data_prep.alignment.aligner import Aligner
from data_prep.alignment.given import fits_photo
from data_prep.alignment.results import PhotoOutcome, outcome_of
from face_io import memory
from face_io.calls import option
from face_io.errors import InputError
from face_io.parallel import core_count, map_chunks
from face_io.pixels import images
from face_io.pixels.photo import Photo
from face_io.placing.methods import UNREADABLE
from face_io.text.landmarks import Hint, read_sidecar

_PHOTOS_IN_A_CHUNK = 4  # A job that is stopped first finishes the chunks in hand.
_PHOTOS_WORTH_A_PROCESS = 16

Item = TypeVar("Item")
Done = TypeVar("Done")


class PhotoToAlign(NamedTuple):
    """A photo that is sent to a worker."""

    path: str  # From the root.
    face_name: str
    hint: Hint | None  # Its row of the landmarks file, if it has one.


class Finished(NamedTuple):
    """What became of one photo or frame."""

    path: str
    outcome: PhotoOutcome
    content: bytes | None = None  # The encoded face, if there is one.


def align_photos(
    aligner: Aligner, root: Path, photos: Sequence[PhotoToAlign], workers: int | None
) -> Iterator[Finished]:
    """Yield each photo as it is finished, in the order given."""
    work = functools.partial(_align_photo, aligner, root)
    return on_all_cores(work, photos, aligner, workers, _PHOTOS_IN_A_CHUNK, "image")


def on_all_cores(
    work: Callable[[Item], Done],
    items: Iterable[Item],
    aligner: Aligner,
    workers: int | None,
    chunk_size: int,
    unit: str,
) -> Iterator[Done]:
    """`work(item)` for each item in order, in threads or processes as the aligner needs."""
    processes = 0
    if aligner.finder and aligner.finder.processes:
        processes = workers or aligner.finder.processes
    if isinstance(items, Sized):
        processes = min(processes, math.ceil(len(items) / _PHOTOS_WORTH_A_PROCESS))
    if not processes:
        work = functools.partial(_in_turn, threading.Semaphore(workers or core_count()), work)
    each = functools.partial(_for_each, work)
    for done in map_chunks(each, items, chunk_size, "Aligning", unit, processes):
        yield from done


def _in_turn(turns: threading.Semaphore, work: Callable[[Item], Done], item: Item) -> Done:
    with turns:
        return work(item)


def _for_each(work: Callable[[Item], Done], chunk: Sequence[Item]) -> list[Done]:
    return [work(item) for item in chunk]


def with_less_memory(aligner: Aligner) -> str:
    """What to do if memory runs out."""
    if aligner.finder and aligner.finder.min_size:
        return f"Raise {option('min_size')}, or lower {option('workers')}"
    return f"Lower {option('workers')}"


def _align_photo(aligner: Aligner, root: Path, task: PhotoToAlign) -> Finished:
    file = root / task.path
    try:
        with memory.working_on(file, with_less_memory(aligner)):
            photo = Photo.from_file(file)
            hint, problem = _usable_hint(task.hint, file, photo)
            face = aligner.align(photo, hint)
    except images.UnreadableImage as error:
        return Finished(task.path, outcome_of(UNREADABLE, problem=error.reason))

    if face.problem and not problem:
        problem = f"its face is {face.problem}"
    outcome = outcome_of(face.method, face.faces, face.hint, problem)
    if face.image is None:
        return Finished(task.path, outcome)
    content = images.encode_for(task.face_name, face.image)
    return Finished(task.path, outcome._replace(face_file=task.face_name), content)


def _usable_hint(given: Hint | None, file: Path, photo: Photo) -> tuple[Hint, str]:
    """The hint to go by, and "". If the photo's is unusable, an empty one and the reason."""
    try:
        hint = given or read_sidecar(file) or Hint()
    except InputError:
        return Hint(), "its JSON file is damaged"
    if not fits_photo(hint, photo.size):
        return Hint(), "its landmarks lie outside the photo"
    return hint, ""
