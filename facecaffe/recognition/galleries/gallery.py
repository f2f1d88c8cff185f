"""The Gallery: known people in one file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Iterable, Sequence

from face_io.calls import public_method
from face_io.errors import ArgumentError
from face_io.log import log
from face_io.pixels.images import UnreadableImage
from facecaffe.recognition.galleries import changes, store
from facecaffe.recognition.galleries.changes import NewPhoto
from facecaffe.recognition.galleries.enrolling import OfferedPhoto
from facecaffe.recognition.galleries.results import GalleryFaces
from facecaffe.recognition.galleries.searching import Match, Search
from facecaffe.recognition.photos.arguments import require_rate, wrong
from facecaffe.recognition.photos.recognizer import Recognizer, StrPath
from facecaffe.recognition.photos.sources import PhotoSource, name_of, several_photos


class Gallery:
    """The faces of known people, kept in one file, by which the faces of other photos are named.

    Each change is saved at once. Several threads and processes may use one file, and each sees
    the others' changes. The file is made when the first person is added.

    Args:
        path: The gallery's file.
        recognizer: What finds and compares faces, if not `Recognizer()`.

    Example:
        >>> recognizer = facecaffe.Recognizer(fitted="scorer.h5", aligned=True)
        >>> gallery = facecaffe.Gallery("family.gallery", recognizer)
        >>> photo = "faces/synthetic0000/synthetic0000_0001.png"
        >>> gallery.add("Ann", [photo]).faces
        1
        >>> [match.name for match in gallery.identify(photo)]
        ['Ann']
        >>> gallery.remove("Ann").faces, gallery.people
        (1, {})
    """

    @public_method
    def __init__(self, path: StrPath, recognizer: Recognizer | None = None) -> None:
        if not isinstance(path, (str, os.PathLike)):
            raise wrong("path", path, "the path of a file")
        if recognizer is not None and not isinstance(recognizer, Recognizer):
            raise wrong("recognizer", recognizer, "a Recognizer")
        self.path = Path(path).expanduser().absolute()  # The program may change its folder.
        self._recognizer = recognizer
        self._last_search: tuple[str | None, Search] | None = None  # With the file's state.
        with store.reading(self.path) as contents:
            if recognizer:
                contents.require_origin(recognizer.embedding_origin)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __reduce__(self) -> tuple[Any, ...]:
        return Gallery, (self.path, self._recognizer)

    def __repr__(self) -> str:
        return f"Gallery({os.fspath(self)!r})"

    @property
    def recognizer(self) -> Recognizer:
        """What finds and compares faces. Listing and removing people load no model."""
        if self._recognizer is None:
            self._recognizer = Recognizer()
        return self._recognizer

    @property
    def people(self) -> dict[str, int]:
        """The number of faces of each person, in the order of the names."""
        return self.faces().people

    @public_method
    def faces(self) -> GalleryFaces:
        """Each face's person, number and photo."""
        with store.reading(self.path) as contents:
            return GalleryFaces.of(self.path, contents.faces())

    @public_method
    def add(self, name: str, photos: PhotoSource | Sequence[PhotoSource]) -> GalleryFaces:
        """Enrol a person from one photo or several. It raises NoUsableFace if none has a face
        that can be judged. Doubts about a photo are in the result's `notes`, and in the log."""
        person = changes.as_name(name)
        sources = several_photos(photos)
        if not sources:
            raise ArgumentError(f"give at least one photo of {person}")
        matcher = self.recognizer.matcher
        looked_at = [self._look_at(photo, number) for number, photo in enumerate(sources, 1)]
        origin = self.recognizer.embedding_origin
        return _logged(changes.add_people(self.path, {person: looked_at}, matcher, origin))

    @public_method
    def remove(self, name: str, faces: int | Iterable[int] | None = None) -> GalleryFaces:
        """Erase a person from the file's bytes, or only their `faces` of these numbers. Removing
        somebody who is not there is no error, unless the name is only spelt differently."""
        numbers = None
        if faces is not None:
            numbers = list(faces) if isinstance(faces, Iterable) else [faces]
        return _logged(changes.remove_person(self.path, changes.as_name(name), numbers))

    @public_method
    def identify(self, photo: PhotoSource, far: float = 0.01) -> list[Match]:
        """A match for each face of the photo, the main one first. `far` is how often a stranger
        may be given a name, however many people the gallery has."""
        require_rate("far", far)
        self.path.parent.stat()  # A gallery may be yet to be made, but a missing folder is a slip.
        return self._current_search().matches(self.recognizer.faces(photo), far)

    def _look_at(self, photo: PhotoSource, number: int) -> NewPhoto:
        name = name_of(photo, f"photo {number}")
        path = os.path.abspath(photo) if isinstance(photo, (str, os.PathLike)) else None
        try:
            return NewPhoto(OfferedPhoto(name, self.recognizer.faces(photo)), path)
        except UnreadableImage as error:
            return NewPhoto(OfferedPhoto(name, []), path, f"{name}: {error.reason}")

    def _current_search(self) -> Search:
        """The faces are read again only if the file has changed."""
        recognizer = self.recognizer
        last = self._last_search  # Another thread may replace it.
        with store.reading(self.path) as contents:
            state = contents.state()
            if last is not None and last[0] == state:
                return last[1]
            contents.require_origin(recognizer.embedding_origin)
            faces = contents.faces()
        if not faces:
            log.warning("%s has nobody in it, so every face is a stranger's", self.path)
        search = Search(faces, recognizer.matcher)
        self._last_search = (state, search)
        return search


def _logged(change: GalleryFaces) -> GalleryFaces:
    for note in change.notes:
        log.warning("%s", note)
    return change
