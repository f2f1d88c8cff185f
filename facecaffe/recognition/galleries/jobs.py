"""What gallery_add does: it looks at the photos on all cores, and then stores them at once."""

from __future__ import annotations

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from facecaffe.recognition.galleries import changes, store
from facecaffe.recognition.galleries.changes import NewPhoto
from facecaffe.recognition.galleries.enrolling import OfferedPhoto
from facecaffe.recognition.galleries.folders import Offer, pictures_by_person
from facecaffe.recognition.galleries.results import GalleryFaces
from facecaffe.recognition.photos.recognizer import Recognizer
from facecaffe.recognition.photos.scanning import Picture


def add_offer(recognizer: Recognizer, gallery: Path, offer: Offer) -> GalleryFaces:
    """Enrol the offer's people in the gallery's file."""
    origin = recognizer.embedding_origin
    with store.reading(gallery) as contents:  # A wrong file or model should cost no work.
        contents.require_origin(origin)

    by_person: dict[str, list[NewPhoto]] = defaultdict(list)
    for person, pictures in pictures_by_person(recognizer, offer).items():
        by_person[changes.as_name(person)] += map(_as_new, pictures)
    added = changes.add_people(gallery, by_person, recognizer.matcher, origin)
    return replace(added, notes=[*offer.notes, *added.notes])


def _as_new(picture: Picture) -> NewPhoto:
    offered = OfferedPhoto(str(picture.file), picture.faces)
    unreadable = picture.unreadable and f"{picture.file}: {picture.unreadable}"
    return NewPhoto(offered, os.path.abspath(picture.file), unreadable)
