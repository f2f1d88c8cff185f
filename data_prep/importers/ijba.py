"""IJB-A (Klare et al. 2015). An image may show several subjects, so each gets a link of its own."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Sequence

from data_prep.importers.entries import (
    BOX_COLUMNS,
    THREE_POINT_COLUMNS,
    Entries,
    ImportedFace,
    PublicSet,
    Skip,
)
from face_io.text.tables import read_table
from face_io.writing.image_folder import is_inside
from face_io.writing.output_folder import OutputFolder

_POINTS = [f"{point}_{axis}" for point in ("RIGHT_EYE", "LEFT_EYE", "NOSE_BASE") for axis in "XY"]
_BOX = ["FACE_X", "FACE_Y", "FACE_WIDTH", "FACE_HEIGHT"]


def read_ijba(sources: Sequence[Path], images: Path, force: bool) -> PublicSet:
    """The first source is the folder where FILE starts; the others are the protocols' CSVs.

    Each face is linked in `images`, as SUBJECT_ID/FILE.
    """
    root, *tables = sources
    folder = OutputFolder(images, [root / "img"], force, "import_faces")
    return PublicSet(images, [*THREE_POINT_COLUMNS, *BOX_COLUMNS], _entries(root, tables, folder))


def _entries(root: Path, tables: Sequence[Path], folder: OutputFolder) -> Entries:
    seen: set[str] = set()
    with folder:
        folder.keep(())  # Links cost nothing, so each run makes them anew.
        for table in tables:
            yield from _link_new_faces(root, table, folder, seen)
        folder.finish()


def _link_new_faces(root: Path, table: Path, folder: OutputFolder, seen: set[str]) -> Entries:
    """The protocols name each face many times, so `seen` gathers the paths that are done."""
    for row in read_table(table, "SUBJECT_ID", "FILE", *_BOX):
        subject = row.text("SUBJECT_ID")
        image = row.path("FILE")
        path = f"{subject}/{image}"
        if path in seen:
            continue
        seen.add(path)
        if is_inside(path) and is_inside(image) and (root / image).is_file():
            folder.link(path, Path(os.path.abspath(root / image)))
            yield ImportedFace(path, subject, [row.number(column) for column in _POINTS + _BOX])
        else:
            yield Skip(path, "the image is missing")
