"""The records of identify and cluster: one for each face, or for a picture that has none."""

from __future__ import annotations

import itertools
from collections import defaultdict
from pathlib import Path
from typing import Any, Iterable, Mapping, NamedTuple, Sequence

from face_eval.result_files import ResultFiles
from face_io.text.landmarks import COLUMNS
from face_io.text.tables import path_cell
from facecaffe.recognition.photos.face import Face

# A sighting's status is one of these, or else its face's `problem`.
NAMED = "named"
STRANGER = "stranger"
NO_FACE = "no face"
UNKNOWN = "unknown"  # The `person` of every record that has no name.
_FRAMES_MISSED = 2  # A person who looks away for this many sampled frames has not left.


class Sighting(NamedTuple):
    """One face in a photo or a frame, or a picture without any.

    Attributes:
        photo: The photo or the video.
        seconds: The time in the video, or None for a photo.
        face: The face, or None if the picture has none.
        person: Who it is, or None.
        score: How well it matches that person or, for a stranger, the nearest one.
        nearest: The most alike person, even below the threshold.
    """

    photo: Path
    seconds: float | None
    face: Face | None
    person: str | None = None
    score: float | None = None
    nearest: str | None = None

    @property
    def status(self) -> str:
        """One of "named", "stranger", "no face", "too small", "blurred" and "badly found"."""
        if self.face is None:
            return NO_FACE
        if self.face.problem:
            return self.face.problem
        return STRANGER if self.person is None else NAMED

    def record(self) -> dict[str, Any]:
        """The sighting in plain values, as JSON has it."""
        place = self.face.record() if self.face else {}
        return {
            "photo": str(self.photo),
            "person": self.person or UNKNOWN,
            "score": self.score,
            "nearest": self.nearest,
            "status": self.status,
            "seconds": self.seconds,
            **{key: place.get(key) for key in ("confidence", "box", "points")},
        }


class Appearance(NamedTuple):
    """A stretch of a video in which one person is seen.

    Attributes:
        video: The video.
        person: Who is seen.
        start: The time of the first sampled frame that shows them, in seconds.
        end: That of the last.
    """

    video: Path
    person: str
    start: float
    end: float


def write_records(records: Sequence[Mapping[str, Any]], outputs: ResultFiles) -> None:
    """Write sightings' records, which may have been given further keys."""
    rows = [_as_cells(record) for record in records] if outputs.csv_file else []
    outputs.write(records, rows)


def _as_cells(record: Mapping[str, Any]) -> dict[str, Any]:
    """In a CSV file, each number of the points and of the box has a column."""
    cells = {**record, "photo": path_cell(record["photo"]), **dict.fromkeys(COLUMNS)}
    points = cells.pop("points")
    box = cells.pop("box")
    if box is not None:
        cells.update(zip(COLUMNS, [*itertools.chain(*points), *box]))
    return cells


def appearances(sightings: Iterable[Sighting], frame_rate: float) -> list[Appearance]:
    """Who appears when, video by video, in the order of their starts."""
    longest_gap = (_FRAMES_MISSED + 1.5) / frame_rate  # Sampled frames are not evenly spaced.
    times = defaultdict(list)
    for sighting in sightings:
        if sighting.seconds is not None and sighting.person is not None:
            times[sighting.photo, sighting.person].append(sighting.seconds)

    found = []
    for (video, person), seconds in times.items():
        current = Appearance(video, person, min(seconds), min(seconds))
        for time in sorted(seconds):
            if time - current.end > longest_gap:
                found.append(current)
                current = current._replace(start=time)
            current = current._replace(end=time)
        found.append(current)
    return sorted(found, key=lambda one: (one.video, one.start, one.person))
