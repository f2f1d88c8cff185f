"""What was found in each photo, kept in SQLite in the user's cache folder.

Findings go by a file's content, so a photo that was moved or copied is known too. A table of paths
saves reading the files that have not been touched, and tells when the last copy is gone.
"""

from __future__ import annotations

import os
import re
import sqlite3
import time
import zlib
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, NamedTuple

from face_io.models.store import cache_folder

_WAIT_SECONDS = 20  # For another run's transaction.
_SAVE_SECONDS = 2  # A kill loses this much work.
# SQLite's words for what is no damage. Python gives its error codes only from 3.11.
_STILL_READABLE = re.compile("readonly|disk is full")
_OUT_OF_REACH = re.compile("locked|locking protocol|unable to open|I/O error|permission")
_SET_UP = """
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, size INTEGER, digest TEXT);
    CREATE INDEX IF NOT EXISTS files_by_size ON files (size) WHERE digest != '';
    CREATE TABLE IF NOT EXISTS findings (
        digest TEXT, signature TEXT, content BLOB, checksum INTEGER, PRIMARY KEY (digest, signature)
    );
"""


class FileState(NamedTuple):
    """A file as it was seen."""

    path: bytes  # Its real path.
    stamp: str  # From `digests.stamp`.
    size: int
    digest: str = ""  # Of its content, once that is known.


def store_path() -> Path:
    """The one file that holds the faces of all of the user's albums."""
    return cache_folder() / "albums" / "faces.sqlite"


def _checksum(digest: str, signature: str, content: bytes) -> int:
    """SQLite notices damage to its own structure only, and not a row with another's content."""
    return zlib.crc32(content, zlib.crc32(ascii([digest, signature]).encode()))


class FindingStore:
    """Use it in a `with`. It never raises: a store that fails knows nothing, and keeps nothing.

    Attributes:
        trouble: Why something could not be read or kept, if that happened.
    """

    def __init__(self, path: Path) -> None:
        self.trouble: str | None = None
        self._path = path
        self._files: list[FileState] = []
        self._findings: list[tuple[str, str, bytes, int]] = []
        self._saved_at = time.monotonic()
        self._is_renewed = False
        self._database: sqlite3.Connection | None = None
        with self._surviving():
            self._open()

    def __enter__(self) -> FindingStore:
        return self

    def __exit__(self, *error: object) -> None:
        self._save()
        self._close()

    def digest_at(self, file: FileState) -> str | None:
        """The digest of a file that has not been touched since it was noted."""
        rows = self._rows("SELECT digest FROM files WHERE path = ? AND stamp = ?", *file[:2])
        return rows[0][0] if rows else None

    def knows_size(self, size: int) -> bool:
        """Whether any noted file has that size. If none has, it need not be read to be compared."""
        return bool(self._rows("SELECT 1 FROM files WHERE size = ? AND digest != '' LIMIT 1", size))

    def finding(self, digest: str, signature: str) -> bytes | None:
        query = "SELECT content, checksum FROM findings WHERE digest = ? AND signature = ?"
        for content, checksum in self._rows(query, digest, signature):
            if isinstance(content, bytes) and checksum == _checksum(digest, signature, content):
                return content
        return None

    def note_file(self, file: FileState) -> None:
        self._files.append(file)
        if time.monotonic() > self._saved_at + _SAVE_SECONDS:
            self._save()

    def keep(self, file: FileState, signature: str, content: bytes) -> None:
        checksum = _checksum(file.digest, signature, content)
        self._findings.append((file.digest, signature, content, checksum))
        self.note_file(file)

    def drop_deleted(self) -> None:
        """Forget the files that are gone, from any album, and overwrite what was found in them."""
        self._save()
        paths = self._rows("SELECT CAST(path AS BLOB) FROM files")
        gone = [row for row in paths if not os.path.isfile(row[0] or b"")]
        if self._database:
            with self._surviving(), self._database as database:
                database.executemany("DELETE FROM files WHERE path = ?", gone)
                database.execute(
                    "DELETE FROM findings WHERE digest NOT IN (SELECT digest FROM files)"
                )

    def _open(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._path.exists():
            self._path.touch(mode=0o600)  # SQLite gives its journal the same mode.
        self._database = sqlite3.connect(self._path, timeout=_WAIT_SECONDS)
        self._database.executescript(_SET_UP)

    def _close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _rows(self, query: str, *values: object) -> list[tuple]:
        if self._database:
            with self._surviving():
                return self._database.execute(query, values).fetchall()
        return []

    def _save(self) -> None:
        """One short transaction, so that other runs hardly wait."""
        if self._database and self._files:
            with self._surviving(), self._database as database:
                database.executemany("REPLACE INTO files VALUES (?, ?, ?, ?)", self._files)
                database.executemany("REPLACE INTO findings VALUES (?, ?, ?, ?)", self._findings)
        self._files.clear()
        self._findings.clear()
        self._saved_at = time.monotonic()

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.trouble = error.strerror
        except (sqlite3.Error, UnicodeDecodeError) as error:  # Messages may quote damaged bytes.
            self.trouble = str(error)
            if _STILL_READABLE.search(self.trouble):
                return
            self._close()  # A store that stays locked would make every look-up wait.
            if not _OUT_OF_REACH.search(self.trouble) and not self._is_renewed:
                self._renew()

    def _renew(self) -> None:
        self._is_renewed = True
        self.trouble = "it was damaged, and was begun anew"
        with self._surviving():
            self._path.unlink(missing_ok=True)
            self._open()
