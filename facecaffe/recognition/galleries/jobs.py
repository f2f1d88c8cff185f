"""What gallery_add does: it looks at the photos on all cores, and then stores them at once."""

from __future__ import annotations

import os
from collections import defaultdict
from pathlib import Path
from typing import Mapping, Sequence

from face_io.calls import option
from face_io.errors import InputError
from face_io.lists.list_files import image_files
from face_io.pixels.video import is_video
from facecaffe.recognition.galleries import changes, store
from facecaffe.recognition.galleries.changes import NewPhoto
from facecaffe.recognition.galleries.enrolling import OfferedPhoto
from facecaffe.recognition.galleries.folders import photos_by_person
from facecaffe.recognition.galleries.results import GalleryFaces
from facecaffe.recognition.photos.recognizer import Recognizer
from facecaffe.recognition.photos.scanning import Picture, scan


def people_to_add(photos: Sequence[Path], name: str | None) -> dict[str, list[Path]]:
    """The files of each person. Without a `name`, folders and files are named after people."""
    for place in photos:
        if is_video(place):
            raise InputError(f"{place} is a video. Enrol people from photos.")
    if name is not None:
        return {changes.as_name(name): image_files(photos)}

    files: dict[str, list[Path]] = defaultdict(list)
    for place in photos:
        if not place.exists():
            raise InputError(
                f"{place} does not exist. If it is a person's name, give it as {option('name')}."
            )
        named = photos_by_person(place) if place.is_dir() else {place.stem: [place]}
        for person, own in named.items():
            files[changes.as_name(person)] += own
    return dict(files)


def add_files(
    recognizer: Recognizer, gallery: Path, files_by_person: Mapping[str, Sequence[Path]]
) -> GalleryFaces:
    matcher = recognizer.matcher
    origin = recognizer.embedding_origin
    with store.reading(gallery) as contents:  # A wrong file or model should cost no work.
        contents.require_origin(origin)

    files = [file for own in files_by_person.values() for file in own]
    photos = {picture.file: _as_new(picture) for picture in scan(recognizer, files)}
    by_person = {person: [photos[file] for file in own] for person, own in files_by_person.items()}
    return changes.add_people(gallery, by_person, matcher, origin)


def _as_new(picture: Picture) -> NewPhoto:
    offered = OfferedPhoto(str(picture.file), picture.faces)
    unreadable = picture.unreadable and f"{picture.file}: {picture.unreadable}"
    return NewPhoto(offered, os.path.abspath(picture.file), unreadable)
