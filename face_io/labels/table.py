"""A CSV with a row of labels for each image."""

from __future__ import annotations

from pathlib import Path
from typing import Collection, Sequence

import numpy as np

from face_io.errors import InputError, first_few
from face_io.lookup import matches
from face_io.text.listing import Listing, is_image_name, listing_of, people_of
from face_io.text.tables import PATH_COLUMNS, find_header, read_table
from face_io.writing.image_folder import check_whole

PERSON_COLUMNS = (
    "person",
    "identity",
    "subject",
    "subject_id",
    "person_id",
    "label",
    "class",
    "class_id",
)


def is_label_table(file: Path) -> bool:
    """As against a list with a header row, whose one other column numbers the people."""
    if not file.is_file():  # A pipe can be read once only.
        return False
    header = next(filter(None, (find_header(file, name) for name in PATH_COLUMNS)), None)
    others = set(filter(None, header[2])).difference(PATH_COLUMNS) if header else set()
    return bool(others) and not (len(others) == 1 and others <= {"label", "class", "id"})


def are_people(names: Collection[str]) -> bool:
    """One or two folders are more likely classes, and images without a folder name nobody."""
    return len(set(names)) > 2 and not any(map(is_image_name, names))


class LabelTable:
    def __init__(self, file: Path) -> None:
        column = next((name for name in PATH_COLUMNS if find_header(file, name)), "path")
        self.file, self.rows = file, list(read_table(file, column))
        if not self.rows:
            raise InputError(f"{file} has no rows")
        self.paths = [row.path(column) for row in self.rows]
        self.columns = [name for name in self.rows[0].columns if name and name != column]

    def cells(self, column: str) -> list[str]:
        if column.lower() not in self.columns:
            raise InputError(
                f"{self.file} has no column {column!r}; it has {first_few(self.columns, 12)}"
            )
        return [row.get(column) for row in self.rows]

    @property
    def person_column(self) -> str | None:
        """By its name or, where no folders tell people apart, as the one column of numbers."""
        named = next((name for name in PERSON_COLUMNS if name in self.columns), None)
        if named or len(self.columns) != 1 or len({p.rpartition("/")[0] for p in self.paths}) > 1:
            return named
        return self.columns[0] if all(map(str.isdecimal, self.cells(self.columns[0]))) else None

    def people(self) -> list[str]:
        """From that column, or else each path's first folder."""
        if column := self.person_column:
            return [" ".join(row.text(column).split()) for row in self.rows]
        return people_of(self.paths, self.file)

    def listing(self, root: Path) -> Listing:
        check_whole(root)
        return listing_of(root, self.paths, self.people())

    def rows_of(self, paths: Sequence[str], place: object) -> np.ndarray:
        """For each of `paths`, its row, or -1."""
        rows = np.full(len(paths), -1)
        first: dict[str, int] = {}
        for number, (path, found) in enumerate(zip(self.paths, matches(self.paths, paths))):
            row, earlier = self.rows[number], self.rows[first.setdefault(path, number)]
            if row is not earlier and any(row.get(c) != earlier.get(c) for c in self.columns):
                raise row.error(f"{path} has other labels on line {earlier.line}")
            if len(choices := sorted({paths[index] for index in found})) > 1:
                raise row.error(f"{path} may be any of {first_few(choices)}. Give the whole path.")
            rows[found] = number
        if rows.max() < 0:
            raise InputError(
                f"{self.file} names no image of {place}: it has paths like {self.paths[0]}, "
                f"and not like {paths[0]}"
            )
        return rows
