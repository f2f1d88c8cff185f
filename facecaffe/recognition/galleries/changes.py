"""Adding people to a gallery's file, and removing them."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any, Iterable, Mapping, NamedTuple, Sequence

import numpy as np

from face_eval.matcher import Matcher
from face_eval.scorers.base import Cosine
from face_io.errors import ArgumentError, InputError, NoUsableFace, first_few
from face_io.people.names import person_key
from facecaffe.recognition.galleries import store
from facecaffe.recognition.galleries.enrolling import Choice, OfferedPhoto, choose_faces
from facecaffe.recognition.galleries.likeness import Likeness, doubles_notes
from facecaffe.recognition.galleries.results import GalleryFaces
from facecaffe.recognition.galleries.store import EnrolledFace

_COSINE_OF_COPIES = 0.9999  # The same photo may differ by this much between runtimes.


class NewPhoto(NamedTuple):
    """A photo whose faces have been found."""

    offered: OfferedPhoto
    path: str | None  # None if it came from memory.
    unreadable: str | None = None  # Why it could not be read, as a sentence.


def as_name(name: Any) -> str:
    """A person's name in the one form that is stored. macOS spells é as two characters."""
    if not isinstance(name, str) or not name.strip():
        raise ArgumentError(f"a person's name must be some text, not {name!r}")
    return " ".join(unicodedata.normalize("NFC", name).split())


def add_people(
    path: Path,
    photos_by_person: Mapping[str, Sequence[NewPhoto]],
    matcher: Matcher,
    origin: Mapping[str, Any],
) -> GalleryFaces:
    """Store one face of each photo, in one transaction. It raises if no photo has one."""
    every_photo = [photo for photos in photos_by_person.values() for photo in photos]
    with store.changing(path) as contents:
        contents.require_origin(origin)
        addition = _Addition(contents, matcher, origin)
        for person, photos in photos_by_person.items():
            addition.add(person, photos)
        if len(addition.left_out) == len(every_photo):
            raise NoUsableFace(first_few(addition.notes, 3))
    addition.note_doubles()
    return GalleryFaces.of(
        path, addition.added, addition.notes, addition.left_out, addition.doubtful
    )


class _Addition:
    """One transaction's new faces, and what there is to say of them."""

    def __init__(self, contents: store.Contents, matcher: Matcher, origin: Mapping[str, Any]):
        self._contents = contents
        self._likeness = Likeness(matcher)
        self._origin = origin
        self._embeddings = defaultdict(list)
        self._earlier = contents.faces()
        for face in self._earlier:
            self._embeddings[face.person].append(face.embedding)
        self._earlier_people = _by_key(self._embeddings)
        self.added: list[EnrolledFace] = []
        self.left_out: list[str] = []
        self.doubtful: list[str] = []
        self.notes: list[str] = []

    def add(self, person: str, photos: Sequence[NewPhoto]) -> None:
        namesakes = self._earlier_people.get(person_key(person), [])
        if namesakes and person not in namesakes:
            self.notes.append(f"{person} is now another person than {first_few(namesakes)}")
        offered = [photo.offered for photo in photos]
        choices = choose_faces(person, offered, self._embeddings[person], self._likeness)
        for photo, choice in zip(photos, choices):
            self._add_photo(person, photo, choice)

    def note_doubles(self) -> None:
        everybody = self._earlier + self.added
        embeddings = [face.embedding for face in everybody]
        people = [face.person for face in everybody]
        self.notes += doubles_notes(self._likeness.doubles(embeddings, people, len(self._earlier)))

    def _add_photo(self, person: str, photo: NewPhoto, choice: Choice) -> None:
        name = photo.offered.name
        if choice.face is None:
            self.left_out.append(name)
            self.notes.append(photo.unreadable or str(choice.note))
            return
        embedding = choice.face.embedding
        known = self._embeddings[person]
        if (
            known
            and Cosine().all_scores(embedding[None], np.stack(known)).max() > _COSINE_OF_COPIES
        ):
            self.notes.append(f"{name} is among the photos of {person} already")
            return

        face = self._contents.add(person, photo.path, embedding, self._origin)
        known.append(embedding)
        self.added.append(face)
        if choice.note:
            self.notes.append(f"{choice.note}. It is face {face.number} of the gallery")
        if choice.is_unlike_the_others:
            self.doubtful.append(name)


def remove_person(path: Path, person: str, numbers: Sequence[int] | None) -> GalleryFaces:
    """Remove the person's faces of these numbers or, for None, all of them."""
    if not path.exists():
        return GalleryFaces.of(path, [], [f"{path} has nobody called {person}"])
    with store.changing(path) as contents:
        everybody = contents.faces()
        own = [face for face in everybody if face.person == person]
        removed = _chosen(own, person, numbers)
        namesakes = _by_key({face.person for face in everybody} - {person}).get(person_key(person))
        if not own and namesakes:  # To do nothing would pass for having removed them.
            raise InputError(f"{path} has nobody called {person}, but has {first_few(namesakes)}")
        contents.remove([face.number for face in removed])
    store.rebuild(path)  # Even if nobody was found: an earlier removal may have been killed.

    notes = []
    if not own:
        notes.append(f"{path} has nobody called {person}")
    if namesakes:
        notes.append(f"{path} still has {first_few(namesakes)}")
    return GalleryFaces.of(path, removed, notes)


def _chosen(
    faces: list[EnrolledFace], person: str, numbers: Sequence[int] | None
) -> list[EnrolledFace]:
    if numbers is None:
        return faces
    own_numbers = {face.number for face in faces}
    for number in numbers:
        if number not in own_numbers:
            raise InputError(f"{person} has no face {number}. gallery_list shows their numbers.")
    return [face for face in faces if face.number in numbers]


def _by_key(people: Iterable[str]) -> dict[str, list[str]]:
    """The names, grouped where they differ only in case, accents or punctuation."""
    groups = defaultdict(list)
    for person in sorted(people):
        groups[person_key(person)].append(person)
    return dict(groups)
