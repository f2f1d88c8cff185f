"""What became of each photo: the table alignment.csv, and the result of align_faces."""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping, NamedTuple, Sequence

import numpy as np

from face_io.results import Result
from face_io.text.landmarks import COLUMNS
from face_io.text.tables import path_cell, write_rows

UNREADABLE = "unreadable"  # It stands in the place of a method for a photo that gave no face.
_HEADER = ["path", "method", "faces", *COLUMNS, "problem"]


class PhotoOutcome(NamedTuple):
    """A photo's row of the table. The output's ledger stores it too, so its order is fixed."""

    method: str
    faces: int  # How many were detected.
    values: Sequence[float]  # The points and the box that were used, in the order of COLUMNS.
    problem: str


def table_of(outcomes: Mapping[str, PhotoOutcome]) -> bytes:
    """The content of alignment.csv, for these outcomes by each photo's path."""
    table = io.StringIO()
    write_rows(table, [_HEADER])
    write_rows(table, (_cells(path_cell(path), outcome) for path, outcome in outcomes.items()))
    return table.getvalue().encode(errors="surrogateescape")


def _cells(path: str, outcome: PhotoOutcome) -> list[Any]:
    return [path, outcome.method, outcome.faces, *outcome.values, outcome.problem]


@dataclass(frozen=True, repr=False)
class AlignedFaces(Result):
    """What align_faces wrote. Its rows are the photos, with the columns of alignment.csv.

    Attributes:
        folder: The folder of aligned faces.
        faces: The number of faces in it, one for each photo that could be read.
        photos: The number of photos, N.
        by_method: How many photos each method aligned, and how many were "unreadable".
        done_earlier: How many of the faces an earlier run had written.
        aligner: The description of the alignment, as the folder's record has it.
        table: The file alignment.csv.
        list_file: The list of the faces with their labels, or None if no labels were given.
        passed_over: The number of files that are not images.
        removal_notes: Those of the notes that tell of faces removed since their photos had gone.
        problems: For each photo that had one, by its path, why it or its landmarks were not used.
        paths: The N photos' paths, from the root.
        methods: The method for each photo.
        faces_detected: The number of faces that MTCNN found in each photo.
        points: N x 5 x (x, y) landmarks, in the photos' pixels from 0. NaN where none was known.
        boxes: N x (x, y, width, height), likewise.
    """

    folder: Path
    faces: int
    photos: int
    by_method: dict[str, int]
    done_earlier: int
    aligner: str = field(repr=False)
    table: Path = field(repr=False)
    list_file: Path | None = field(repr=False)
    passed_over: int = field(repr=False)
    removal_notes: Sequence[str] = field(repr=False)
    problems: dict[str, str] = field(repr=False)
    paths: list[str] = field(repr=False)
    methods: list[str] = field(repr=False)
    faces_detected: np.ndarray = field(repr=False)
    points: np.ndarray = field(repr=False)
    boxes: np.ndarray = field(repr=False)
    notes: Sequence[str] = ()

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for index, path in enumerate(self.paths):
            outcome = PhotoOutcome(
                self.methods[index],
                int(self.faces_detected[index]),
                self.points[index].ravel().tolist() + self.boxes[index].tolist(),
                self.problems.get(path, ""),
            )
            rows.append(dict(zip(_HEADER, _cells(path, outcome))))
        return rows
