"""Verifying a pair of photos, and identifying photos against a gallery."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from face_eval.matcher import OperatingPoint
from face_eval.metrics.ranking import by_person
from face_eval.result_files import ResultFiles
from face_eval.scorers.base import Scorer
from face_io.errors import InputError, first_few
from face_io.lists.list_files import image_files, images_under
from face_io.people import NOBODY, folder_people, is_no_name
from face_io.results import Result
from facecaffe.recognition.face_reader import files_left_out
from facecaffe.recognition.photos import Recognizer, RecognizerChoice

_UNKNOWN = "unknown"
_FEWEST_IN_A_BATCH = 3  # Fewer folders within a gallery's only folder are one person's albums.
_PHOTOS_AT_ONCE = 1024  # Their scores with the whole gallery are in memory together.


@dataclass(frozen=True, repr=False)
class PhotoMatch(Result):
    """What verify found. As a condition it stands for `same`, so `if verify(...)` is safe.

    Attributes:
        first: One photo.
        second: The other.
        same: Whether they show one person, which is whether `score` is above `threshold`.
        score: Their similarity, in the scorer's own units. Higher is more alike.
        threshold: The score that keeps to the false accept rate.
        operating_point: The threshold with the rates that were measured for it.
    """

    first: Path
    second: Path
    same: bool
    score: float
    threshold: float
    operating_point: OperatingPoint = field(repr=False)
    notes: Sequence[str] = ()

    def __bool__(self) -> bool:
        return self.same

    def rows(self) -> list[dict[str, Any]]:
        row = {
            "first": str(self.first),
            "second": str(self.second),
            "same": self.same,
            "score": self.score,
            "threshold": self.threshold,
        }
        return [row]


@dataclass(frozen=True, repr=False)
class IdentifiedPhotos(Result):
    """What identify found. Its rows are the photos, in which a stranger is called "unknown".

    Attributes:
        people: The person in each photo, or None for a stranger.
        photos: The photos that gave a face.
        threshold: The score that a photo needs to be given a name.
        nearest: For each photo, the most alike person of the gallery, even below the threshold.
        scores: For each photo, its best score with an image of that person.
        left_out: The photos, and the images of the gallery, that gave no face.
        operating_point: The threshold with the rates that were measured for it, for one pair.
    """

    people: list[str | None]
    photos: list[Path]
    threshold: float
    nearest: list[str] = field(repr=False)
    scores: np.ndarray = field(repr=False)
    left_out: list[Path] = field(repr=False)
    operating_point: OperatingPoint = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        columns = zip(self.photos, self.people, self.scores.tolist(), self.nearest)
        return [
            {"photo": str(photo), "person": person or _UNKNOWN, "score": score, "nearest": nearest}
            for photo, person, score, nearest in columns
        ]


def verify(
    choice: RecognizerChoice, first: Path, second: Path, far: float, outputs: ResultFiles
) -> PhotoMatch:
    """`far` is the share of pairs of different people that may be taken for one."""
    recognizer = Recognizer(choice)
    features = recognizer.features([first, second]).features
    if recognizer.reader.problems:
        raise InputError("; ".join(recognizer.reader.problems))
    the_pair = np.array([[0, 1]])
    score = float(recognizer.matcher.scorer.pair_scores(features, the_pair)[0])
    point = recognizer.matcher.threshold(far)
    same = score > point.threshold
    match = PhotoMatch(first, second, same, score, point.threshold, point, point.notes())
    outputs.write(match.rows(), match.rows())
    return match


def identify(
    choice: RecognizerChoice,
    gallery: Path,
    photos: Sequence[Path],
    far: float,
    outputs: ResultFiles,
) -> IdentifiedPhotos:
    """`far` is the share of strangers who may be given a name."""
    recognizer = Recognizer(choice)
    gallery_paths, _ = images_under(gallery)
    gallery_files = [gallery / path for path in gallery_paths]
    gallery_people = np.array(enrolled_people(gallery_paths, gallery))
    files = image_files(photos)

    enrolled = recognizer.features(gallery_files)
    probes = recognizer.features(files)
    nearest, scores = _nearest_people(
        recognizer.matcher.scorer, probes.features, enrolled.features, gallery_people[enrolled.kept]
    )
    # A stranger has a chance of a false match with each enrolled face.
    point = recognizer.matcher.threshold(far / len(enrolled.kept))
    is_accepted = scores > point.threshold

    identified = IdentifiedPhotos(
        people=[name if accepted else None for name, accepted in zip(nearest, is_accepted)],
        photos=[files[index] for index in probes.kept],
        threshold=point.threshold,
        nearest=nearest,
        scores=scores,
        left_out=files_left_out(gallery_files, enrolled.kept) + files_left_out(files, probes.kept),
        operating_point=point,
        notes=point.notes() + recognizer.reader.notes(),
    )
    rows = identified.rows()
    outputs.write(rows, rows)
    return identified


def _nearest_people(
    scorer: Scorer, probes: np.ndarray, enrolled: np.ndarray, people: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """For each row of `probes`, the person of the best row of `enrolled`, and that score."""
    nearest = []
    best_scores = []
    for start in range(0, len(probes), _PHOTOS_AT_ONCE):
        image_scores = scorer.all_scores(probes[start : start + _PHOTOS_AT_ONCE], enrolled)
        names, person_scores = by_person(image_scores, people)
        nearest += names[person_scores.argmax(axis=1)].tolist()
        best_scores += person_scores.max(axis=1).tolist()
    return nearest, np.array(best_scores)


def enrolled_people(paths: Sequence[str], gallery: Path) -> list[str]:
    """The person of each path: its first folder or, outside the folders, its file's own name.

    Unlike a training set, a gallery may hold a single person.
    """
    first_folders = [path.partition("/")[0] if "/" in path else NOBODY for path in paths]
    folders = sorted(set(first_folders) - {NOBODY})
    people_inside = set(folder_people(paths, gallery)) - {NOBODY}
    is_one_batch = len(folders) == 1 and len(people_inside) >= _FEWEST_IN_A_BATCH
    are_no_names = bool(folders) and all(is_no_name(folder) for folder in folders)
    if is_one_batch or are_no_names:
        raise InputError(
            f"{gallery}: the first folder should name the person, but {first_few(folders)} may "
            "hold several. Start from inside."
        )
    return [folder or Path(path).stem for folder, path in zip(first_folders, paths)]
