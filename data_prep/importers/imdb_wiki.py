"""IMDB-WIKI (Rothe et al. 2015): imdb.mat or wiki.mat."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Iterator

import numpy as np
import scipy.io

from data_prep.importers.entries import Entry, Face, Skip, Source
from face_io.errors import InputError
from face_io.text.landmarks import COLUMNS

_FIELDS = (
    "full_path",
    "name",
    "gender",
    "face_score",
    "second_face_score",
    "face_location",
    "dob",
    "photo_taken",
)
_DAYS_PER_YEAR = 365.2425  # MATLAB counts days from the year 0.


def read_imdb_wiki(file: Path, min_score: float) -> Source:
    """Gender is 0 for female and 1 for male. Boxes suit the full photos, not the crops."""
    with open(file, "rb") as opened:
        try:
            content = scipy.io.loadmat(opened)
            struct = content["imdb" if "imdb" in content else "wiki"][0, 0]
            columns = [struct[name].ravel() for name in _FIELDS]
        except (ValueError, KeyError, IndexError, OSError, scipy.io.matlab.MatReadError) as error:
            raise InputError(
                f"{file} is not IMDB-WIKI's imdb.mat or wiki.mat ({error!r})"
            ) from None

    def entries() -> Iterator[Entry]:
        for row in zip(*columns):
            yield _entry(file.parent, min_score, *row)

    return Source(file.parent, ["gender", "age", "face_score", *COLUMNS[10:]], entries())


def _entry(root: Path, min_score: float, *row: Any) -> Entry:
    path, name = ("".join(np.ravel(cell)) for cell in row[:2])
    gender, score, second_score, location, born, taken = row[2:]
    problems = {
        "no face was found": not math.isfinite(score),
        f"the face's score is below {min_score:g}": score < min_score,
        "there is a second face": not math.isnan(second_score),
        "the gender is unknown": math.isnan(gender),
        "the name is unknown": not name,
        "the image is missing": not (root / path).is_file(),
    }
    for problem, applies in problems.items():
        if applies:
            return Skip(path, problem)
    x1, y1, x2, y2 = np.ravel(location).astype(float)
    age = math.floor(int(taken) + 0.5 - int(born) / _DAYS_PER_YEAR)  # As if taken in mid-year.
    return Face(
        path,
        name,
        [
            int(gender),
            age if 0 <= age <= 110 else None,
            score,
            x1 - 1,
            y1 - 1,
            x2 - x1 + 1,
            y2 - y1 + 1,
        ],
    )
