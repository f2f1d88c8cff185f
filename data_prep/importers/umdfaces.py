"""UMDFaces (Bansal et al. 2017): a CSV for each batch of stills, and one for the video frames."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Sequence

from data_prep.importers.entries import Entries, ImportedFace, PublicSet, Skip
from face_io.lists.listing import person_of
from face_io.text.landmarks import COLUMNS
from face_io.text.tables import read_table

# Of its 21 points, these are the eyes' centres, the tip of the nose and the mouth's corners.
_FIVE_POINTS = [f"P{point}{axis}" for point in (8, 11, 15, 18, 20) for axis in "XY"]
_BOX = ["FACE_X", "FACE_Y", "FACE_WIDTH", "FACE_HEIGHT"]
_EXTRAS = ["YAW", "PITCH", "ROLL", "PR_MALE"]
_NUMBER_COLUMNS = _FIVE_POINTS + _BOX + _EXTRAS


def read_umdfaces(files: Sequence[Path]) -> PublicSet:
    """Each CSV lies beside its people's folders. People of one folder name are merged."""
    root = Path(os.path.commonpath([_folder_of(file) for file in files]))
    columns = [*COLUMNS, *(name.lower() for name in _EXTRAS)]
    return PublicSet(root, columns, _entries(files, root))


def _folder_of(file: Path) -> Path:
    return Path(os.path.abspath(file)).parent


def _entries(files: Sequence[Path], root: Path) -> Entries:
    for file in files:
        batch = _folder_of(file).relative_to(root)
        for row in read_table(file, "FILE", *_BOX):
            path_in_batch = row.path("FILE")
            path = (batch / path_in_batch).as_posix()
            if (root / path).is_file():
                values = [row.number(column) for column in _NUMBER_COLUMNS]
                yield ImportedFace(path, person_of(path_in_batch), values)
            else:
                yield Skip(path, "the image is missing")
