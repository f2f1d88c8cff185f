"""What is told of a gallery, and of a change to it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

from face_io.results import FileResult
from facecaffe.recognition.galleries.store import EnrolledFace


@dataclass(frozen=True, repr=False)
class GalleryFaces(FileResult):
    """The faces of a gallery, or those that a call added or removed. Its rows are the faces.

    Attributes:
        path: The gallery's file.
        faces: The number of these faces.
        people: The number of these faces for each person, in the order of the names.
        left_out: The photos that were not added, since they have no face that can be judged.
        doubtful: The photos that were added, but do not look like their person's others.
    """

    path: Path
    faces: int
    people: dict[str, int] = field(repr=False)
    left_out: Sequence[str] = field(repr=False)
    doubtful: Sequence[str] = field(repr=False)
    _rows: list[dict[str, Any]] = field(repr=False)
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        path: Path,
        faces: Sequence[EnrolledFace],
        notes: Sequence[str] = (),
        left_out: Sequence[str] = (),
        doubtful: Sequence[str] = (),
    ) -> GalleryFaces:
        ordered = sorted(faces, key=lambda face: (face.person, face.number))
        rows = [{"person": one.person, "face": one.number, "photo": one.photo} for one in ordered]
        people = dict(Counter(face.person for face in ordered))
        return cls(path, len(faces), people, left_out, doubtful, rows, notes)

    def rows(self) -> list[dict[str, Any]]:
        return [dict(row) for row in self._rows]
