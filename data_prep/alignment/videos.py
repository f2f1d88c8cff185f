"""Training frames from videos: in each, the sound faces of the one person whom it shows most."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Sequence

import numpy as np

from data_prep.alignment.aligner import Aligner
from data_prep.alignment.finder import as_hint
from data_prep.alignment.following import follow
from data_prep.alignment.names import frame_name
from data_prep.alignment.results import outcome_of
from data_prep.alignment.work import Finished, on_all_cores, with_less_memory
from data_prep.detection.faces import FoundFace
from data_prep.detection.finding import cut_face
from face_io import memory
from face_io.pixels import images, video
from face_io.placing.methods import DETECTED, NO_FACE, SOMEBODY_ELSE, UNREADABLE

_MOST_FACES = 8  # The subject is not looked for further back in a crowd.
_DESCRIBED_SIZE = (112, 96)

# From aligned faces of 112x96 to their features: N x D, each of length 1.
Describer = Callable[[Sequence[np.ndarray]], np.ndarray]


class Filming(NamedTuple):
    """How videos are turned into frames."""

    per_second: float
    make_describer: Callable[[], Describer]  # It loads a model, which only videos need.


class _End(NamedTuple):
    """It follows each video's frames."""

    problem: str  # Why the video could not be read to its end, or "".


class _SearchedFrame(NamedTuple):
    seconds: float
    faces_seen: int  # Only the foremost are listed.
    faces: list[FoundFace]
    contents: list[bytes]  # Each of them, aligned and encoded.


def align_videos(
    aligner: Aligner,
    root: Path,
    paths: Sequence[str],
    per_second: float,
    describe: Describer,
    workers: int | None,
) -> Iterator[tuple[str, list[Finished]]]:
    """Yield each video's path with its frames, and last an entry for itself if it is unreadable.

    The frames of one video are shared out among the cores, so that a long one keeps them all busy.
    """
    work = functools.partial(_search, aligner)
    results = on_all_cores(work, _frames(root, paths, per_second), aligner, workers, 1, "frame")
    unfinished = iter(paths)
    frames: list[_SearchedFrame] = []
    features: list[np.ndarray] = []
    for result, views in results:
        if isinstance(result, _SearchedFrame):
            frames.append(result)
            if views:
                features.append(describe(views))
            continue
        path = next(unfinished)
        finished = _subjects_frames(path, frames, features)
        if result.problem:
            outcome = outcome_of(UNREADABLE, problem=result.problem)._replace(video=path)
            finished.append(Finished(path, outcome))
        yield path, finished
        frames = []
        features = []


def _frames(root: Path, paths: Sequence[str], per_second: float) -> Iterator[video.Frame | _End]:
    for path in paths:
        try:
            with memory.working_on(root / path):
                yield from video.frames(root / path, per_second)
        except images.UnreadableImage as error:
            yield _End(error.reason)
        else:
            yield _End("")


def _search(
    aligner: Aligner, frame: video.Frame | _End
) -> tuple[_SearchedFrame | _End, list[np.ndarray]]:
    """What a frame shows, and the views of its faces that a Describer takes."""
    if isinstance(frame, _End):
        return frame, []
    assert aligner.finder
    with memory.working_on(frame.photo.name, with_less_memory(aligner)):
        found = aligner.finder.faces(frame.photo)
        faces = found[:_MOST_FACES]
        views = [cut_face(frame.photo, face.points, _DESCRIBED_SIZE) for face in faces]
        aligned = views
        if aligner.size != _DESCRIBED_SIZE:
            aligned = [cut_face(frame.photo, face.points, aligner.size) for face in faces]
    contents = [images.encode_image(image, lossless=False) for image in aligned]
    return _SearchedFrame(frame.seconds, len(found), faces, contents), views


def _subjects_frames(
    path: str, frames: Sequence[_SearchedFrame], features: Sequence[np.ndarray]
) -> list[Finished]:
    """`features` are those of the frames that have a face."""
    # A passer-by in the distance may be in view for longer, so a frame weighs as its face's side.
    weights = [frame.faces[0].side for frame in frames if frame.faces]
    chosen = iter(follow(features, weights) if features else [])
    return [_finished(path, frame, next(chosen) if frame.faces else None) for frame in frames]


def _finished(path: str, frame: _SearchedFrame, index: int | None) -> Finished:
    name = frame_name(path, frame.seconds)
    content = None
    if not frame.faces:
        outcome = outcome_of(NO_FACE)
    elif index is None:  # A poor face is like nobody, so it need not be another person's.
        outcome = outcome_of(frame.faces[0].problem or SOMEBODY_ELSE, frame.faces_seen)
    else:
        face = frame.faces[index]
        outcome = outcome_of(face.problem or DETECTED, frame.faces_seen, as_hint(face))
        if not face.problem:
            outcome = outcome._replace(face_file=name)
            content = frame.contents[index]
    return Finished(name, outcome._replace(video=path, seconds=round(frame.seconds, 3)), content)
