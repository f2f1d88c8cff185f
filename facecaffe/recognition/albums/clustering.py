"""Grouping the faces of an album by person."""

from __future__ import annotations

import math
from collections import Counter
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from face_eval.clustering.linkage import Thresholds, average_linkage, scores_within, sure_far
from face_eval.result_files import ResultFiles
from face_io.errors import InputError
from face_io.lists.list_files import media_notes, media_under
from face_io.provenance.overlap import Overlaps
from face_io.text.tables import path_cell
from facecaffe.recognition.albums.folders import MainFaces, agreement_with_folders
from facecaffe.recognition.albums.remembering import scan_new
from facecaffe.recognition.albums.results import PhotoClusters, person_name
from facecaffe.recognition.albums.store import store_path
from facecaffe.recognition.photos.recognizer import Recognizer
from facecaffe.recognition.photos.scanning import Picture, unreadable_notes
from facecaffe.recognition.photos.sightings import NO_FACE, Sighting, appearances, write_records
from facecaffe.recognition.showing.outputs import Showing

MOST_CLUSTERED = 500_000  # Of files, and of faces. The time grows with the square of the faces.


class Album(NamedTuple):
    """The photos and videos to cluster."""

    root: Path
    paths: list[str]  # Within `root`.
    notes: list[str]


def album_at(root: Path) -> Album:
    """It needs no model, so that an album that is too large is refused before one is loaded."""
    paths, others = media_under(root)
    if len(paths) > MOST_CLUSTERED:
        raise InputError(
            f"{root} has {len(paths):,} photos, but {MOST_CLUSTERED:,} is the most. Split it."
        )
    return Album(root, paths, media_notes(others))


def cluster(
    album: Album,
    recognizer: Recognizer,
    far: float,
    frame_rate: float,
    cache: bool,
    overlaps: Overlaps,
) -> PhotoClusters:
    """Cluster the album's faces, at the threshold for the false accept rate `far`."""
    point = recognizer.threshold(far)
    path_of = {album.root / path: path for path in album.paths}
    found = scan_new(recognizer, list(path_of), frame_rate, cache, MOST_CLUSTERED)
    unreadable = unreadable_notes(found.pictures)

    faces = _usable_faces(found.pictures)
    matcher = recognizer.matcher
    strict = recognizer.threshold(max(sure_far(far, len(faces.features)), matcher.lowest_far))
    thresholds = Thresholds(point.threshold, strict.threshold)
    labels = average_linkage(matcher.scorer, faces.features, thresholds, faces.pictures)
    scores = scores_within(matcher.scorer, faces.features, labels)
    sightings = list(_sightings(found.pictures, labels, scores))

    files = [found.pictures[number].file for number in faces.pictures]
    paths = [path_of[file] for file in files]
    main = MainFaces(
        [paths[row] for row in faces.main], faces.features[faces.main], labels[faces.main]
    )
    agreement, on_folders = agreement_with_folders(main, album.root, recognizer, point, overlaps)

    sizes = np.bincount(labels)[1:]
    clustered = set(files)
    notes = [*_unjudged_notes(sightings), *album.notes, *on_folders, *unreadable, *found.notes]
    return PhotoClusters(
        clusters=len(sizes),
        faces=len(labels),
        threshold=point.threshold,
        photos=len(album.paths),
        reused=found.reused,
        root=album.root,
        paths=paths,
        labels=labels,
        sizes=sizes,
        sightings=sightings,
        appearances=appearances(sightings, frame_rate),
        agreement=agreement,
        left_out=[file for file in path_of if file not in clustered],
        operating_point=point,
        notes=notes,
    )


class _UsableFaces(NamedTuple):
    features: np.ndarray  # N x D
    pictures: np.ndarray  # The number of each one's picture.
    main: list[int]  # The rows of the main faces of photos.


def _usable_faces(pictures: Sequence[Picture]) -> _UsableFaces:
    embeddings: list[np.ndarray] = []
    numbers = []
    main = []
    for number, picture in enumerate(pictures):
        for face in picture.faces:
            if face.problem:
                continue
            if face is picture.faces[0] and picture.seconds is None:
                main.append(len(embeddings))
            embeddings.append(face.embedding)
            numbers.append(number)
    return _UsableFaces(np.array(embeddings), np.array(numbers, int), main)


def _sightings(
    pictures: Sequence[Picture], labels: np.ndarray, scores: np.ndarray
) -> Iterator[Sighting]:
    """`labels` and `scores` are those of the usable faces, in order."""
    answers = zip(labels.tolist(), scores.tolist())
    for picture in pictures:
        if not picture.faces and not picture.unreadable:
            yield Sighting(picture.file, picture.seconds, None)
        for face in picture.faces:
            sighting = Sighting(picture.file, picture.seconds, face)
            if face.problem:
                yield sighting
                continue
            label, score = next(answers)
            known_score = None if math.isnan(score) else score
            yield sighting._replace(person=person_name(label), score=known_score)


def _unjudged_notes(sightings: Sequence[Sighting]) -> list[str]:
    counts = Counter(sighting.status for sighting in sightings if sighting.person is None)
    notes = []
    if NO_FACE in counts:
        notes.append(f"Pictures without a face: {counts.pop(NO_FACE):,}")
    if counts:
        reasons = ", ".join(f"{count:,} {problem}" for problem, count in counts.most_common())
        notes.append(f"Faces that cannot be judged, and are in no cluster: {reasons}")
    return notes


def write_outputs(grouped: PhotoClusters, showing: Showing, outputs: ResultFiles) -> list[str]:
    """Write what the caller asked for, and return notes on that."""
    # The page may be passed on, so it does not say where the user's cache is.
    remarks = [note for note in grouped.notes if str(store_path()) not in note]
    notes = showing.write(grouped.sightings, remarks)
    if not outputs.are_wanted:
        return notes
    records = grouped.rows()
    for record in records:
        record["path"] = path_cell(record["path"])
    write_records(records, outputs)
    return notes
