"""Whether two photos show the same person."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Sequence

import numpy as np

from face_eval.matcher import OperatingPoint
from face_eval.scorers.base import Scorer
from face_io.errors import NoUsableFace
from face_io.results import Result
from facecaffe.recognition.photos.face import Face


@dataclass(frozen=True, repr=False)
class PhotoMatch(Result):
    """What verify found. As a condition it stands for `same`, so `if verify(...)` is safe.

    Attributes:
        first: One photo's path, or words for a photo that has none.
        second: The other's.
        same: Whether they show one person, which is whether `score` is above `threshold`.
        score: The similarity of their main faces, in the scorer's own units. Higher is more alike.
        threshold: The score that keeps to the false accept rate.
        first_faces: All the faces of the first photo. The first of them was compared.
        second_faces: Those of the second photo.
        operating_point: The threshold with the rates that were measured for it.
    """

    first: str
    second: str
    same: bool
    score: float
    threshold: float
    first_faces: list[Face] = field(repr=False)
    second_faces: list[Face] = field(repr=False)
    operating_point: OperatingPoint = field(repr=False)
    notes: Sequence[str] = ()

    def __bool__(self) -> bool:
        return self.same

    def rows(self) -> list[dict[str, Any]]:
        row = {
            "first": self.first,
            "second": self.second,
            "same": self.same,
            "score": self.score,
            "threshold": self.threshold,
            "first_faces": len(self.first_faces),
            "second_faces": len(self.second_faces),
        }
        return [row]


def compare_main_faces(
    names: Sequence[str], faces: Sequence[list[Face]], scorer: Scorer, point: OperatingPoint
) -> PhotoMatch:
    """Compare two photos, given by their names and by their faces."""
    problems = [why_unusable(name, found) for name, found in zip(names, faces)]
    if any(problems):
        raise NoUsableFace("; ".join(filter(None, problems)))

    embeddings = np.stack([found[0].embedding for found in faces])
    score = float(scorer.pair_scores(embeddings, np.array([[0, 1]]))[0])
    notes = [
        f"{name} has {len(found)} faces. The main one was compared: {found[0].place()}"
        for name, found in zip(names, faces)
        if len(found) > 1
    ]
    same = score > point.threshold
    return PhotoMatch(
        names[0], names[1], same, score, point.threshold, faces[0], faces[1], point, notes
    )


def why_unusable(name: str, faces: Sequence[Face]) -> str | None:
    """A sentence on a photo whose main face cannot be judged, or None if it can."""
    if not faces:
        return f"{name}: no face was found"
    main = faces[0]
    if main.problem:
        return f"{name}: the face cannot be judged, as it is {main.problem} ({main.place()})"
    return None
