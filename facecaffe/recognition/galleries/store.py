"""A gallery's file: one SQLite database, which docs/formats.md describes."""

from __future__ import annotations

import json
import os
import secrets
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

import numpy as np

from face_io.errors import FileError, InputError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"fcGa", "big")  # It tells a gallery from other databases.
_SECONDS_TO_WAIT = 60  # For another process's change to end.
_FLOATS = np.dtype("<f4")
_TABLES = (
    "CREATE TABLE about (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE faces (number INTEGER PRIMARY KEY AUTOINCREMENT, person TEXT NOT NULL,"
    " photo BLOB, embedding BLOB NOT NULL)",
)


class EnrolledFace(NamedTuple):
    """One face of a gallery."""

    number: int  # No other face of this gallery has it, or ever will.
    person: str
    photo: str | None  # The path that it was enrolled from, if it came from a file.
    embedding: np.ndarray


class Contents:
    """A gallery within one transaction."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self._path = path
        self._database = database

    def state(self) -> str | None:
        """A text that is different after each change."""
        return self._about("state")

    def require_origin(self, origin: Mapping[str, Any]) -> None:
        """Raise unless embeddings of this origin can be compared with the stored ones."""
        stored = json.loads(self._about("origin") or "{}")
        for key, value in stored.items():
            if origin.get(key) != value:
                raise InputError(
                    f"{self._path} holds another model's features: their {key} is {value!r}, not "
                    f"{origin.get(key)!r}. Give the model and scorer that it was made with, or "
                    "enrol the photos in a new gallery."
                )

    def faces(self) -> list[EnrolledFace]:
        rows = self._database.execute("SELECT number, person, photo, embedding FROM faces")
        return [
            EnrolledFace(number, person, photo and os.fsdecode(photo), np.frombuffer(data, _FLOATS))
            for number, person, photo, data in rows
        ]

    def add(
        self, person: str, photo: str | None, embedding: np.ndarray, origin: Mapping[str, Any]
    ) -> EnrolledFace:
        self.require_origin(origin)
        self._set_about("origin", json.dumps(origin))
        cursor = self._database.execute(
            "INSERT INTO faces (person, photo, embedding) VALUES (?, ?, ?)",
            (person, photo and os.fsencode(photo), embedding.astype(_FLOATS).tobytes()),
        )
        self._set_about("state", secrets.token_hex(8))
        assert cursor.lastrowid is not None
        return EnrolledFace(cursor.lastrowid, person, photo, embedding)

    def remove(self, numbers: Sequence[int]) -> None:
        self._database.executemany("DELETE FROM faces WHERE number = ?", zip(numbers))
        self._set_about("state", secrets.token_hex(8))

    def _about(self, key: str) -> str | None:
        row = self._database.execute("SELECT value FROM about WHERE key = ?", (key,)).fetchone()
        return row and row[0]

    def _set_about(self, key: str, value: str) -> None:
        self._database.execute("REPLACE INTO about VALUES (?, ?)", (key, value))


@contextmanager
def reading(path: Path) -> Iterator[Contents]:
    """The gallery as it is at one moment. A file that is missing or has no bytes is empty."""
    if path.exists():
        with _connected(path) as database:
            database.execute("BEGIN")
            if _has_tables(path, database):
                yield Contents(path, database)
                return
    with closing(sqlite3.connect(":memory:")) as empty:
        _make_tables(empty)
        yield Contents(path, empty)


@contextmanager
def changing(path: Path) -> Iterator[Contents]:
    """The gallery, held against other writers. All of the block's changes are saved, or none."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)  # Names with faces are nobody else's business.
    with _connected(path) as database:
        database.execute("BEGIN IMMEDIATE")
        if not _has_tables(path, database):
            _make_tables(database)
        yield Contents(path, database)
        database.execute("COMMIT")


def rebuild(path: Path) -> None:
    """Write the file afresh from its rows.

    Deleting overwrites a row, but not copies that were left behind when SQLite moved it.
    """
    with _connected(path) as database:
        database.execute("VACUUM")


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    """Each use has its own connection, so threads and forked processes share none."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, and not a gallery's file")
    try:
        # An absolute path, since SQLite gives names such as ":memory:" a meaning.
        connection = sqlite3.connect(path.absolute(), _SECONDS_TO_WAIT, isolation_level=None)
        with closing(connection) as database:
            database.execute("PRAGMA secure_delete = ON")
            database.execute("PRAGMA temp_store = MEMORY")  # VACUUM would leave a copy on disk.
            database.execute("PRAGMA synchronous = EXTRA")
            yield database
    except sqlite3.OperationalError as error:
        raise FileError(f"{path} cannot be used: {error}") from None
    except sqlite3.DatabaseError as error:
        if "not a database" in str(error):  # Before Python 3.11, only the words tell.
            raise _not_a_gallery(path) from None
        raise InputError(f"{path} is damaged: {error}. Restore it, or enrol anew.") from None


def _has_tables(path: Path, database: sqlite3.Connection) -> bool:
    """False for a new file. It raises for another program's database, or a later version's."""
    [(application,)] = database.execute("PRAGMA application_id")
    [(version,)] = database.execute("PRAGMA user_version")
    if application != _APPLICATION_ID:
        if path.stat().st_size == 0:
            return False
        raise _not_a_gallery(path)
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this facecaffe reads up to "
            f"{FORMAT_VERSION}. Upgrade facecaffe."
        )
    return True


def _make_tables(database: sqlite3.Connection) -> None:
    for statement in _TABLES:
        database.execute(statement)
    database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _not_a_gallery(path: Path) -> InputError:
    return InputError(
        f"{path} is not a gallery. Give the gallery first, and then the photos. gallery_add makes "
        "one under a name that is free."
    )
