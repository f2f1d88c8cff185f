"""IMDB-WIKI (Rothe et al. 2015): imdb.mat or wiki.mat, beside the full photos or the crops."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Sequence

import numpy as np
import scipy.io

from data_prep.importers.entries import Entry, Face, Skip, Source
from face_io.errors import InputError
from face_io.parallel import map_chunks
from face_io.pixels.images import UnreadableImage, has_proportions, read_image
from face_io.text.landmarks import COLUMNS

_DAYS_PER_YEAR = 365.2425  # MATLAB counts days from the year 0.
# The "faces only" download adds this share of the box on each side, and pads where the photo
# ends. Its .mat file still has the boxes of the full photos.
_MARGIN = 0.4
_SAMPLED_PHOTOS = 50


class _Row(NamedTuple):
    """The .mat file's own fields."""

    full_path: Any
    name: Any
    gender: Any
    face_score: Any
    second_face_score: Any
    face_location: Any
    dob: Any
    photo_taken: Any

    @property
    def path(self) -> str:
        return "".join(np.ravel(self.full_path))

    @property
    def person(self) -> str:
        return "".join(np.ravel(self.name))

    @property
    def box(self) -> list[float]:
        """In the full photo: x and y from 0, width and height."""
        x1, y1, x2, y2 = np.ravel(self.face_location).astype(float)
        return [x1 - 1, y1 - 1, x2 - x1 + 1, y2 - y1 + 1]


def read_imdb_wiki(file: Path, min_score: float) -> Source:
    """Gender is 0 for female and 1 for male."""
    root = file.parent
    rows = _read_rows(file)
    are_crops = _are_crops(root, rows)

    def convert(chunk: Sequence[_Row]) -> list[Entry]:
        return [_entry(row, root, min_score, are_crops) for row in chunk]

    def entries() -> Iterator[Entry]:
        for chunk in map_chunks(convert, rows, 64, "Reading"):
            yield from chunk

    return Source(root, ["gender", "age", "face_score", *COLUMNS[10:]], entries())


def _read_rows(file: Path) -> list[_Row]:
    with open(file, "rb") as opened:
        try:
            content = scipy.io.loadmat(opened)
            struct = content["imdb" if "imdb" in content else "wiki"][0, 0]
            columns = [struct[name].ravel() for name in _Row._fields]
        except (ValueError, KeyError, IndexError, OSError, scipy.io.matlab.MatReadError) as error:
            raise InputError(
                f"{file} is not IMDB-WIKI's imdb.mat or wiki.mat ({error!r})"
            ) from None
    return [_Row(*cells) for cells in zip(*columns)]


def _are_crops(root: Path, rows: Sequence[_Row]) -> bool:
    """By the images' sizes. The download comes in parts, so any folder may be missing."""
    present = [row for row in rows if math.isfinite(row.face_score) and (root / row.path).is_file()]
    votes = []
    for row in present[:: max(1, len(present) // _SAMPLED_PHOTOS)]:
        size = _size(root / row.path)
        if size:
            votes.append(_is_crop(size, row.box))
    return sum(votes) > len(votes) / 2


def _is_crop(size: tuple[int, int], box: Sequence[float]) -> bool:
    """It has the box's proportions, and either its size with margins or no room for the box."""
    x, y, width, height = box
    if min(width, height) < 1 or not has_proportions(size, (round(height), round(width))):
        return False
    expected_width = width * (1 + 2 * _MARGIN)
    if abs(size[1] - expected_width) <= 3 + expected_width / 50:
        return True
    return x + width / 2 > size[1] or y + height / 2 > size[0]


def _size(file: Path) -> tuple[int, int] | None:
    try:
        height, width, _ = read_image(file, gray=True).shape
    except UnreadableImage:
        return None
    return height, width


def _entry(row: _Row, root: Path, min_score: float, is_crop: bool) -> Entry:
    problems = {
        "no face was found": not math.isfinite(row.face_score),
        f"the face's score is below {min_score:g}": row.face_score < min_score,
        "there is a second face": not math.isnan(row.second_face_score),
        "the gender is unknown": math.isnan(row.gender),
        "the name is unknown": not row.person,
        "the image is missing": not (root / row.path).is_file(),
    }
    for problem, applies in problems.items():
        if applies:
            return Skip(row.path, problem)
    box = row.box
    if is_crop:
        size = _size(root / row.path)
        if size is None:
            return Skip(row.path, "the image is unreadable")
        height, width = (side / (1 + 2 * _MARGIN) for side in size)
        box = [_MARGIN * width, _MARGIN * height, width, height]
    # As if the photo was taken in mid-year.
    age = math.floor(int(row.photo_taken) + 0.5 - int(row.dob) / _DAYS_PER_YEAR)
    known_age = age if 0 <= age <= 110 else None
    return Face(row.path, row.person, [int(row.gender), known_age, row.face_score, *box])
