"""UMDFaces (Bansal et al. 2017): a CSV for each batch of stills, and one for the video frames."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterator, Sequence

from data_prep.importers.entries import Entry, Face, Skip, Source
from face_io.lists.listing import person_of
from face_io.text.landmarks import COLUMNS
from face_io.text.tables import read_table

_FIVE_POINTS = [f"P{point}{axis}" for point in (8, 11, 15, 18, 20) for axis in "XY"]
_BOX = ["FACE_X", "FACE_Y", "FACE_WIDTH", "FACE_HEIGHT"]
_EXTRAS = ["YAW", "PITCH", "ROLL", "PR_MALE"]


def read_umdfaces(files: Sequence[Path]) -> Source:
    """Each CSV lies beside its people's folders. People of one folder name are merged."""
    folders = [os.path.dirname(os.path.abspath(file)) for file in files]
    root = Path(os.path.commonpath(folders))

    def entries() -> Iterator[Entry]:
        for file, folder in zip(files, folders):
            prefix = Path(folder).relative_to(root)
            for row in read_table(file, "FILE", *_BOX):
                own = row.path("FILE")
                path = (prefix / own).as_posix()
                if (root / path).is_file():
                    yield Face(
                        path, person_of(own), list(map(row.number, _FIVE_POINTS + _BOX + _EXTRAS))
                    )
                else:
                    yield Skip(path, "the image is missing")

    return Source(root, [*COLUMNS, *map(str.lower, _EXTRAS)], entries())
