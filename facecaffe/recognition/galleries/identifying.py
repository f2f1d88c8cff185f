"""What identify does: it names the faces of photos and videos by a gallery."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_eval.matcher import OperatingPoint
from face_io.errors import InputError
from face_io.results import Result
from facecaffe.recognition.galleries import store
from facecaffe.recognition.galleries.folders import FolderGallery, enrol_folder
from facecaffe.recognition.galleries.searching import Search
from facecaffe.recognition.photos.recognizer import Recognizer
from facecaffe.recognition.photos.scanning import Picture, scan, unreadable_notes
from facecaffe.recognition.photos.sightings import Appearance, Sighting, appearances


@dataclass(frozen=True, repr=False)
class IdentifiedPhotos(Result):
    """What identify found. Its rows are the faces, with one more for each picture that has none.

    Attributes:
        people: The person of each row, or None where no name was given.
        photos: The photo or video of each row.
        threshold: The score that a face needs to be given a name.
        nearest: For each row, the most alike person of the gallery, even below the threshold.
        scores: For each row, its best score with a face of that person. NaN if it was not judged.
        sightings: The rows, each with its `face`.
        appearances: Who appears when in the videos.
        left_out: The files that cannot be read, and the gallery's photos that gave no face.
        operating_point: The threshold with the rates that were measured for it, for one pair.
    """

    people: list[str | None]
    photos: list[Path]
    threshold: float
    nearest: list[str | None] = field(repr=False)
    scores: np.ndarray = field(repr=False)
    sightings: list[Sighting] = field(repr=False)
    appearances: list[Appearance] = field(repr=False)
    left_out: list[Path] = field(repr=False)
    operating_point: OperatingPoint = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        return [sighting.record() for sighting in self.sightings]


def identify(
    recognizer: Recognizer, gallery: Path, files: Sequence[Path], far: float, frame_rate: float
) -> IdentifiedPhotos:
    """`far` is the share of strangers who may be given a name."""
    recognizer.threshold(far)  # A rate that no gallery could keep to should cost no work.
    known = _open_gallery(recognizer, gallery)
    point = recognizer.threshold(far, comparisons=len(known.faces))
    search = Search(known.faces, recognizer.matcher)

    pictures = list(scan(recognizer, files, frame_rate))
    notes = known.notes + unreadable_notes(pictures)
    sightings = []
    for picture in pictures:
        if not picture.unreadable:
            sightings += _sightings(picture, search, far)

    return IdentifiedPhotos(
        people=[sighting.person for sighting in sightings],
        photos=[sighting.photo for sighting in sightings],
        threshold=point.threshold,
        nearest=[sighting.nearest for sighting in sightings],
        scores=np.array([sighting.score for sighting in sightings], float),
        sightings=sightings,
        appearances=appearances(sightings, frame_rate),
        left_out=known.left_out + [picture.file for picture in pictures if picture.unreadable],
        operating_point=point,
        notes=notes,
    )


def _open_gallery(recognizer: Recognizer, gallery: Path) -> FolderGallery:
    if gallery.is_dir():
        return enrol_folder(recognizer, gallery)
    gallery.stat()  # Here a missing file is a mistake, and no empty gallery.
    with store.reading(gallery) as contents:
        contents.require_origin(recognizer.embedding_origin)
        faces = contents.faces()
    if not faces:
        raise InputError(f"{gallery} has nobody in it. gallery_add enrols people.")
    return FolderGallery(faces, left_out=[], notes=[])


def _sightings(picture: Picture, search: Search, far: float) -> list[Sighting]:
    if not picture.faces:
        return [Sighting(picture.file, picture.seconds, face=None)]
    return [
        Sighting(picture.file, picture.seconds, match.face, match.name, match.score, match.nearest)
        for match in search.matches(picture.faces, far)
    ]
