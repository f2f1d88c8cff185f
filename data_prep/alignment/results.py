"""What became of each photo: the table alignment.csv, and the result of align_faces."""

from __future__ import annotations

import io
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Mapping, NamedTuple, Sequence

import numpy as np

from face_io.results import Result
from face_io.text.landmarks import COLUMNS, Hint
from face_io.text.tables import path_cell, write_rows

TABLE = "alignment.csv"
HEADER = ["path", "method", "faces", *COLUMNS, "problem", "face_file", "video", "seconds"]


class PhotoOutcome(NamedTuple):
    """A photo's or a frame's row of the table. The ledger stores it too, so its order is fixed."""

    method: str  # Or why there is no face.
    faces: int  # How many were detected.
    values: Sequence[float]  # The points and the box that were used, in the order of COLUMNS.
    problem: str
    face_file: str = ""  # Its path in the output, if it was written.
    video: str = ""
    seconds: float = math.nan  # A frame's time in its video.


def outcome_of(
    method: str, faces: int = 0, hint: Hint | None = None, problem: str = ""
) -> PhotoOutcome:
    """The outcome for a face that lies where the hint says."""
    return PhotoOutcome(method, faces, (hint or Hint()).values.round(2).tolist(), problem)


def table_of(outcomes: Mapping[str, PhotoOutcome]) -> bytes:
    """The content of alignment.csv, for these outcomes by each photo's path."""
    table = io.StringIO()
    write_rows(table, [HEADER])
    write_rows(table, (_cells(path, outcome, path_cell) for path, outcome in outcomes.items()))
    return table.getvalue().encode(errors="surrogateescape")


def _cells(path: str, outcome: PhotoOutcome, as_cell: Callable[[str], str]) -> list[Any]:
    method, faces, values, problem, face_file, video, seconds = outcome
    paths = [as_cell(one) if one else "" for one in (face_file, video)]
    return [as_cell(path), method, faces, *values, problem, *paths, seconds]


@dataclass(frozen=True, repr=False)
class AlignedFaces(Result):
    """What align_faces wrote. Its N rows are those of alignment.csv: the photos and the frames.

    Attributes:
        folder: The folder of aligned faces.
        faces: The number of faces in it.
        photos: The number of photos.
        by_method: How many faces each method aligned, and how often each reason left one out.
        done_earlier: How many of the faces an earlier run had written.
        videos: The number of videos.
        frames: The number of their frames that were searched.
        aligner: The description of the alignment, as the folder's record has it.
        table: The file alignment.csv.
        list_file: The list of the faces with their labels, or None if no labels were given.
        passed_over: The number of files that are not images.
        removal_notes: Those of the notes that tell of faces removed since their photos had gone.
        video_notes: Those of the notes that are about videos.
        problems: For each file that had one, by its path, what is wrong with it, its landmarks or
            its face.
        paths: Each photo's path from the root. A frame's is its video's, with its time added.
        methods: The method for each, or why it gave no face.
        faces_detected: The number of faces that the detector found in each.
        points: N x 5 x (x, y) landmarks, in the photos' pixels from 0. NaN where none was known.
        boxes: N x (x, y, width, height), likewise.
        face_files: The path of each face within the folder, or "" if there is none.
        video_paths: The path of each frame's video, or "" for a photo.
        seconds: The time of each frame, or NaN for a photo.
    """

    folder: Path
    faces: int
    photos: int
    by_method: dict[str, int]
    done_earlier: int
    videos: int = field(repr=False)
    frames: int = field(repr=False)
    aligner: str = field(repr=False)
    table: Path = field(repr=False)
    list_file: Path | None = field(repr=False)
    passed_over: int = field(repr=False)
    removal_notes: Sequence[str] = field(repr=False)
    video_notes: Sequence[str] = field(repr=False)
    problems: dict[str, str] = field(repr=False)
    paths: list[str] = field(repr=False)
    methods: list[str] = field(repr=False)
    faces_detected: np.ndarray = field(repr=False)
    points: np.ndarray = field(repr=False)
    boxes: np.ndarray = field(repr=False)
    face_files: list[str] = field(repr=False)
    video_paths: list[str] = field(repr=False)
    seconds: np.ndarray = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for index, path in enumerate(self.paths):
            outcome = PhotoOutcome(
                self.methods[index],
                int(self.faces_detected[index]),
                self.points[index].ravel().tolist() + self.boxes[index].tolist(),
                self.problems.get(path, ""),
                self.face_files[index],
                self.video_paths[index],
                float(self.seconds[index]),
            )
            rows.append(dict(zip(HEADER, _cells(path, outcome, str))))
        return rows
