"""Finds the known person whom each face is most like."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Sequence

import numpy as np

from face_eval.matcher import Matcher
from facecaffe.recognition.galleries.store import EnrolledFace
from facecaffe.recognition.photos.face import Face
from facecaffe.recognition.photos.sightings import UNKNOWN


@dataclass(frozen=True, eq=False)
class Match:
    """Who one face of a photo is. As a condition, it says whether the face has a name.

    Attributes:
        name: The person's name. It is None for a stranger, and for a face with a `problem`.
        score: The face's best score with a face of the gallery, or None if it was not compared.
        nearest: The person of that face, even if the score is too low to give the name.
        face: The face, with its box and points.
    """

    name: str | None
    score: float | None
    nearest: str | None
    face: Face

    def __bool__(self) -> bool:
        return self.name is not None

    def record(self) -> dict[str, Any]:
        """The match in plain values, for JSON."""
        answer = {"name": self.name, "score": self.score, "nearest": self.nearest}
        return {**answer, **self.face.record()}


class Search:
    """The faces of a gallery, ready to be searched."""

    def __init__(self, enrolled: Sequence[EnrolledFace], matcher: Matcher) -> None:
        self._people = [face.person for face in enrolled]
        self._matcher = matcher
        if enrolled:
            embeddings = np.stack([face.embedding for face in enrolled])
            self._vectors, self._offsets = matcher.scorer.embed(embeddings)

    def matches(self, faces: Sequence[Face], far: float) -> list[Match]:
        """A match for each face. `far` is the chance that a stranger is given a name."""
        if not self._people:
            return [Match(None, None, None, face) for face in faces]
        # A stranger has a chance of a false match with each enrolled face.
        point = self._matcher.threshold(far, comparisons=len(self._people))
        return [self._match(face, point.threshold) for face in faces]

    def _match(self, face: Face, threshold: float) -> Match:
        if face.problem:
            return Match(None, None, None, face)
        [vector], [offset] = self._matcher.scorer.embed(face.embedding[None])
        scores = self._vectors @ vector + self._offsets + offset
        best = int(scores.argmax())
        score = float(scores[best])
        nearest = self._people[best]
        # People keep a folder of that name for faces that should get no name.
        is_named = score > threshold and nearest.casefold() != UNKNOWN
        return Match(nearest if is_named else None, score, nearest, face)
