"""What every importer yields."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Generator, NamedTuple, Sequence, Union

from face_io.text.landmarks import COLUMNS

# The columns in which align_faces looks for points and boxes.
THREE_POINT_COLUMNS = COLUMNS[:6]
BOX_COLUMNS = COLUMNS[10:]


class ImportedFace(NamedTuple):
    """A face that goes into the list and the table."""

    path: str
    person: str
    values: Sequence[Any] = ()  # One for each of the set's columns.


class Skip(NamedTuple):
    """An image or a line that is not imported."""

    what: str
    reason: str


Entry = Union[ImportedFace, Skip]
Entries = Generator[Entry, None, None]


class PublicSet(NamedTuple):
    """A set that is ready to be read."""

    root: Path  # Where the faces' paths start.
    columns: Sequence[str]  # The names of its labels, other than the path and the person.
    entries: Entries  # It may hold a folder's lock until it is used up or closed.
    notes: Sequence[str] = ()  # It may grow until the entries are used up.
