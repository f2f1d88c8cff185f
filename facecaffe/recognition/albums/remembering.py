"""Finds the faces of photos, and works only on those that no earlier run has seen."""

from __future__ import annotations

import hashlib
import itertools
import os
import stat
from contextlib import closing
from pathlib import Path
from typing import Iterator, List, NamedTuple, Optional, Sequence, Tuple

import msgspec
import numpy as np

from face_io import inputs
from face_io.calls import option
from face_io.digests import code_digest, digest, stamp
from face_io.errors import InputError
from face_io.parallel import progress
from face_io.pixels.video import is_video
from facecaffe.recognition.albums.store import FileState, FindingStore, store_path
from facecaffe.recognition.photos.face import Box, Face
from facecaffe.recognition.photos.recognizer import Recognizer
from facecaffe.recognition.photos.scanning import Picture, scan

# The code that decides which faces a recognizer finds, and in what form they are stored.
_SOURCES = ("data_prep/detection", "facecaffe/recognition/photos", "facecaffe/recognition/albums")


class Findings(NamedTuple):
    """What `scan_new` gives."""

    pictures: list[Picture]  # In the order of the files, whatever was remembered.
    reused: int  # The number of files that needed no work.
    notes: list[str]


class _StoredFace(NamedTuple):
    box: Tuple[float, float, float, float]
    points: List[List[float]]
    confidence: float
    embedding: bytes
    problem: Optional[str]


_decoder = msgspec.msgpack.Decoder(List[Tuple[Optional[float], List[_StoredFace]]])


def scan_new(
    recognizer: Recognizer,
    files: Sequence[Path],
    frame_rate: float,
    cache: bool,
    most_faces: float = np.inf,
) -> Findings:
    """The pictures that `scan` gives. With `cache`, they are kept and reused for later runs.

    It raises as soon as there are more than `most_faces`. A file that is given twice counts once.
    """
    files = list(dict.fromkeys(files))
    tally = _Tally(most_faces)
    if not cache:
        for pictures in _scan_by_file(recognizer, files, frame_rate):
            tally.add(pictures)
        return Findings(tally.in_order(files), 0, [])

    path = store_path()
    with FindingStore(path) as store:
        memory = _Memory(store, recognizer.signature, frame_rate)
        for file in progress(files, "Looking up", "photo"):
            tally.add(memory.recall(file))
        reused = len(tally.by_file)
        new = [file for file in files if file not in tally.by_file]
        for pictures in _scan_by_file(recognizer, new, frame_rate):
            memory.keep(pictures)
            tally.add(pictures)
        store.drop_deleted()

    if store.trouble:
        note = f"The faces kept in {path} could not all be used or added to: {store.trouble}"
    else:
        note = f"The faces are kept for the next run in {path}; {option('cache', False)} keeps none"
    return Findings(tally.in_order(files), reused, [note])


def _scan_by_file(
    recognizer: Recognizer, files: Sequence[Path], frame_rate: float
) -> Iterator[list[Picture]]:
    with closing(scan(recognizer, files, frame_rate)) as pictures:  # type: ignore[type-var]
        for _, of_file in itertools.groupby(pictures, lambda picture: picture.file):
            yield list(of_file)


class _Tally:
    """The pictures so far."""

    def __init__(self, most_faces: float) -> None:
        self.by_file: dict[Path, list[Picture]] = {}
        self._most_faces = most_faces
        self._faces = 0

    def add(self, pictures: list[Picture]) -> None:
        if not pictures:
            return
        self.by_file[pictures[0].file] = pictures
        self._faces += sum(len(picture.faces) for picture in pictures)
        if self._faces > self._most_faces:
            raise InputError(
                f"the first {len(self.by_file):,} files have more than {self._most_faces:,} faces, "
                f"which is the most. Split the album or, for videos, lower {option('frame_rate')}."
            )

    def in_order(self, files: Sequence[Path]) -> list[Picture]:
        return [picture for file in files for picture in self.by_file.get(file, [])]


class _Memory:
    """The store, as one recognizer sees it."""

    def __init__(self, store: FindingStore, signature: str, frame_rate: float) -> None:
        self._store = store
        self._photo_signature = _short(code_digest(*_SOURCES), signature)
        self._video_signature = _short(code_digest(*_SOURCES), signature, float(frame_rate))
        self._unknown: dict[Path, FileState] = {}  # As they were before they were scanned.

    def recall(self, file: Path) -> list[Picture]:
        """The file's pictures, or none if it must be scanned."""
        try:
            state = self._state_of(file)
        except OSError:
            return []  # The scan will say what is wrong with it.
        content = self._store.finding(state.digest, self._signature(file))
        if content is None:
            self._unknown[file] = state
            return []
        return [
            Picture(file, seconds, list(map(_restored, faces)))
            for seconds, faces in _decoder.decode(content)
        ]

    def keep(self, pictures: list[Picture]) -> None:
        """A file that could not be read is tried again next time, as is one that is changing."""
        file = pictures[0].file
        state = self._unknown.pop(file, None)
        if state is None or any(picture.unreadable for picture in pictures):
            return
        try:
            state = state._replace(digest=state.digest or digest(file))
        except OSError:
            return
        if stamp(file) == state.stamp:
            stored = [(picture.seconds, list(map(_stored, picture.faces))) for picture in pictures]
            self._store.keep(state, self._signature(file), msgspec.msgpack.encode(stored))

    def _state_of(self, file: Path) -> FileState:
        """A new file's digest waits until after its scan, when the system has it in memory."""
        status = os.stat(file)
        inputs.require_not_output(file, status)
        if not stat.S_ISREG(status.st_mode):
            raise OSError("a pipe can be read only once")
        state = FileState(os.fsencode(os.path.realpath(file)), stamp(file), status.st_size)
        noted = self._store.digest_at(state)
        if noted:
            return state._replace(digest=noted)
        if self._store.knows_size(state.size):
            state = state._replace(digest=digest(file))
        # This also frees what was found in an earlier file at that path.
        self._store.note_file(state)
        return state

    def _signature(self, file: Path) -> str:
        return self._video_signature if is_video(file) else self._photo_signature


def _short(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:20]


def _stored(face: Face) -> _StoredFace:
    embedding = face.embedding.astype("<f4").tobytes()
    return _StoredFace(face.box, face.points.tolist(), face.confidence, embedding, face.problem)


def _restored(face: _StoredFace) -> Face:
    embedding = np.frombuffer(face.embedding, "<f4").copy()
    return Face(Box(*face.box), np.array(face.points), face.confidence, embedding, face.problem)
