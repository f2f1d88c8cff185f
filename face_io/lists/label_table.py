"""A CSV with a row of labels for each image."""

from __future__ import annotations

import copy
import functools
from pathlib import Path, PurePosixPath
from typing import Collection, Sequence

import numpy as np

from face_io.errors import InputError, first_few
from face_io.lists.listing import Listing, listing_of
from face_io.lists.lookup import matches
from face_io.people import NOBODY, folder_people, named_people
from face_io.text.paths import is_image_name
from face_io.text.tables import (
    PATH_COLUMNS,
    TableRow,
    column_key,
    find_path_header,
    read_rows,
    refuse_other_cells,
)
from face_io.writing.image_folder import check_whole

# In order of preference.
PERSON_COLUMNS = (
    *("person", "identity", "subject", "subject_id", "person_id", "identity_id"),
    *("person_name", "subject_name", "celebrity", "pid"),
)
# These may mean other things too, so they count only where they agree with each other.
_LIKELY_PERSON_COLUMNS = ("name", "label", "class", "class_id", "id")
_EVERYONE = "unknown"  # The one class of a table that tells nobody apart.


def is_label_table(file: Path) -> bool:
    """Whether it is a table, and not a list, which has at most a label beside each path."""
    if not file.is_file():  # A pipe can be read once only.
        return False
    header = find_path_header(file)
    if not header:
        return False
    path_column = header.column(PATH_COLUMNS)
    # A column without a name counts if it comes first, as the row numbers that pandas writes do.
    named = [name for index, name in enumerate(header.names) if name or index == 0]
    others = [name for name in named if name != path_column]
    return others not in ([], ["label"], ["class"])


def are_people(names: Collection[str]) -> bool:
    """Whether these first folders are people. Two are more likely classes, and files are none."""
    return len(set(names)) > 2 and not any(map(is_image_name, names))


class LabelTable:
    """A table with a column of images' paths.

    Attributes:
        rows: Its rows.
        paths: Each row's path.
        columns: The names of the other columns, in lower case.
    """

    def __init__(self, file: Path) -> None:
        header = find_path_header(file)
        column = header.column(PATH_COLUMNS) if header else None
        if not header or not column:
            raise InputError(f"{file} needs a header row with the column path")
        self.file = file
        self.rows = list(read_rows(file, header))
        if not self.rows:
            raise InputError(f"{file} has no rows")
        self.paths = [row.path(column) for row in self.rows]
        self.columns = [name for name in header.names if name and name != column]
        self._check_paths(column)

    def _check_paths(self, column: str) -> None:
        odd_rows = [row for row, path in zip(self.rows, self.paths) if not is_image_name(path)]
        most_have_endings = 2 * len(odd_rows) < len(self.rows)
        for row in odd_rows:
            refuse_other_cells(row, column, allows_bare_name=not most_have_endings)

    def column(self, name: str) -> str | None:
        """The table's own spelling of that column, if it has it."""
        return next((own for own in self.columns if column_key(own) == column_key(name)), None)

    def cells(self, column: str) -> list[str]:
        """Each row's value in that column, which the table must have."""
        if not self.column(column):
            raise InputError(
                f"{self.file} has no column {column!r}; it has {first_few(self.columns, 12)}"
            )
        return [row.value(column) for row in self.rows]

    @functools.cached_property
    def person_column(self) -> str | None:
        """The column that says who is shown, if there is one."""
        certain = self._present(PERSON_COLUMNS)
        if certain:
            return certain[0]
        present = self._present(_LIKELY_PERSON_COLUMNS)
        likely = [column for column in present if not self._only_names_the_row(column)]
        if not likely:
            return None
        self._require_one_grouping(likely)
        return likely[0]

    def _present(self, names: Sequence[str]) -> list[str]:
        columns = map(self.column, names)
        return [column for column in columns if column]

    def _require_one_grouping(self, columns: Sequence[str]) -> None:
        groupings = [named_people(self.cells(column), self.paths) for column in columns]
        combinations = set(zip(*groupings))
        if any(len(set(people)) != len(combinations) for people in groupings):
            raise InputError(
                f"{self.file}: the columns {' and '.join(columns)} group the images differently. "
                "Rename the one that says who is shown to `person`."
            )

    def _only_names_the_row(self, column: str) -> bool:
        """An `id` may be a row's number, and a `name` the file's."""
        cells = self.cells(column)
        if len(set(cells)) < len(cells):
            return False
        if column == "name":
            files = map(PurePosixPath, self.paths)
            return all(cell in (file.name, file.stem) for cell, file in zip(cells, files))
        return column == "id"

    def people(self) -> list[str]:
        """Each row's person, from the person column or else from the folders. It may be NOBODY."""
        if self.person_column:
            return named_people(self.cells(self.person_column), self.paths)
        people = folder_people(self.paths, self.file)
        self._refuse_unnamed_identifiers(people)
        are_mostly_in_folders = 2 * people.count(NOBODY) < len(people)
        return people if are_mostly_in_folders else [NOBODY] * len(people)

    def _refuse_unnamed_identifiers(self, folders: Sequence[str]) -> None:
        """A lone column of numbers that divides up the folders may be the real people."""
        if len(self.columns) != 1 or len(set(folders)) < 2:
            return
        cells = self.cells(self.columns[0])
        groups = len(set(cells))
        is_finer = groups > len(set(folders))
        stays_within_folders = groups == len(set(zip(cells, folders)))
        repeats = groups <= len(cells) / 2
        if is_finer and stays_within_folders and repeats and all(map(str.isdecimal, cells)):
            raise InputError(
                f"{self.file}: either the folders or the column {self.columns[0]} may say who is "
                "who. Name that column `person`, or add one that is."
            )

    def listing(self, root: Path) -> Listing:
        """The rows that name a person. If none does, all make one class."""
        check_whole(root)
        people = self.people()
        if not any(people):
            people = [_EVERYONE] * len(people)
        return listing_of(root, self.paths, people)

    def listed(self) -> LabelTable:
        """Only the rows that `listing` keeps, so that its indices are theirs."""
        people = self.people()
        if all(people) or not any(people):
            return self
        kept = [index for index, person in enumerate(people) if person != NOBODY]
        table = copy.copy(self)
        table.rows = [self.rows[index] for index in kept]
        table.paths = [self.paths[index] for index in kept]
        return table

    def rows_of(self, paths: Sequence[str], place: object) -> np.ndarray:
        """For each of `paths`, its row, or -1."""
        rows = np.full(len(paths), -1)
        first_rows: dict[str, TableRow] = {}
        for number, found in enumerate(matches(self.paths, paths)):
            row = self.rows[number]
            path = self.paths[number]
            earlier = first_rows.setdefault(path, row)
            if row is not earlier and not self._have_same_labels(row, earlier):
                raise row.error(f"{path} has other labels on line {earlier.line}")
            choices = sorted({paths[index] for index in found})
            if len(choices) > 1:
                raise row.error(f"{path} may be any of {first_few(choices)}. Give the whole path.")
            rows[found] = number
        if rows.max() < 0:
            raise InputError(
                f"{self.file} names no image of {place}: it has paths like {self.paths[0]}, "
                f"and not like {paths[0]}"
            )
        return rows

    def _have_same_labels(self, row: TableRow, other: TableRow) -> bool:
        return all(row.get(column) == other.get(column) for column in self.columns)
