"""The faces of many photos and videos, found on all cores."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple, Sequence

from face_io.errors import InputError, first_few
from face_io.parallel import core_count, map_chunks
from face_io.pixels import video
from face_io.pixels.images import UnreadableImage
from face_io.pixels.photo import Photo
from facecaffe.recognition.photos.face import Face
from facecaffe.recognition.photos.recognizer import Recognizer

_THREADS_FOR_A_CORE = 3  # While some wait for the net, others find the next faces.


class Picture(NamedTuple):
    """A photo, or one frame of a video."""

    file: Path
    seconds: float | None  # The frame's time in its video, or None for a photo.
    faces: list[Face]  # The main one is first.
    unreadable: str | None = None  # Why the file, or the rest of the video, cannot be used.


class _Task(NamedTuple):
    picture: Picture  # It has no faces yet.
    frame: Photo | None = None  # A photo is left for its worker to read.


def scan(recognizer: Recognizer, files: Sequence[Path], frame_rate: float = 1) -> Iterator[Picture]:
    """Each photo, and `frame_rate` frames a second of each video, in the order of `files`."""
    tasks: Iterable[_Task] = _tasks(files, frame_rate)
    if not any(map(video.is_video, files)):
        tasks = list(tasks)  # The progress bar can then show their number.
    look = functools.partial(_look, recognizer)
    threads = _THREADS_FOR_A_CORE * core_count()
    return map_chunks(look, tasks, 1, "Finding faces", "picture", threads=threads)


def unreadable_notes(pictures: Sequence[Picture]) -> list[str]:
    """The files that could not be used, under a heading. It raises if that is all of them."""
    entries = [f"{one.file}: {one.unreadable}" for one in pictures if one.unreadable]
    if not entries:
        return []
    if len(entries) == len(pictures):
        raise InputError(first_few(entries, 3))
    return [f"{len(entries):,} photos were left out:", *(f"  {entry}" for entry in entries)]


def _tasks(files: Sequence[Path], frame_rate: float) -> Iterator[_Task]:
    for file in files:
        if not video.is_video(file):
            yield _Task(Picture(file, None, []))
            continue
        try:
            for frame in video.frames(file, frame_rate):
                yield _Task(Picture(file, frame.seconds, []), frame.photo)
        except UnreadableImage as error:
            yield _Task(Picture(file, None, [], error.reason))


def _look(recognizer: Recognizer, chunk: Sequence[_Task]) -> Picture:
    [(picture, frame)] = chunk
    if picture.unreadable:
        return picture
    try:
        return picture._replace(faces=recognizer.faces(frame or picture.file))
    except UnreadableImage as error:
        return picture._replace(unreadable=error.reason)
