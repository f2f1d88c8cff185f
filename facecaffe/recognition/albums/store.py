"""What was found in each photo, kept in SQLite in the user's cache folder.

Findings go by a file's content, so a photo that was moved or copied is known too. A table of paths
saves reading the files that have not been touched, and tells when the last copy is gone.
"""

from __future__ import annotations

import os
import sqlite3
import time
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator, NamedTuple

from face_io.models.store import cache_folder

_WAIT_SECONDS = 20  # For another run's transaction.
_SAVE_SECONDS = 2  # A kill loses this much work.
_SET_UP = """
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, size INTEGER, digest TEXT);
    CREATE INDEX IF NOT EXISTS files_by_size ON files (size);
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
        self._can_write = True
        self._database = sqlite3.connect(":memory:")  # It stands in if the file cannot be opened.
        with self._surviving():
            self._open()

    def __enter__(self) -> FindingStore:
        return self

    def __exit__(self, *error: object) -> None:
        self._save()
        self._database.close()

    def digest_at(self, file: FileState) -> str | None:
        """The digest of a file that has not been touched since it was noted."""
        row = self._first("SELECT digest FROM files WHERE path = ? AND stamp = ?", *file[:2])
        return row[0] if row else None

    def knows_size(self, size: int) -> bool:
        """Whether any noted file has that size. If none has, it need not be read to be compared."""
        return bool(self._first("SELECT 1 FROM files WHERE size = ? AND digest != ''", size))

    def finding(self, digest: str, signature: str) -> bytes | None:
        query = "SELECT content, checksum FROM findings WHERE digest = ? AND signature = ?"
        content, checksum = self._first(query, digest, signature) or (None, None)
        # SQLite notices damage to its own structure only.
        return content if isinstance(content, bytes) and zlib.crc32(content) == checksum else None

    def note_file(self, file: FileState) -> None:
        self._files.append(file)
        if time.monotonic() > self._saved_at + _SAVE_SECONDS:
            self._save()

    def keep(self, file: FileState, signature: str, content: bytes) -> None:
        self._findings.append((file.digest, signature, content, zlib.crc32(content)))
        self.note_file(file)

    def drop_deleted(self) -> None:
        """Forget the files that are gone, from any album, and overwrite what was found in them."""
        self._save()
        with self._surviving():
            paths = self._database.execute("SELECT CAST(path AS BLOB) FROM files").fetchall()
            gone = [row for row in paths if not os.path.isfile(row[0] or b"")]
            with self._database:
                self._database.executemany("DELETE FROM files WHERE path = ?", gone)
                self._database.execute(
                    "DELETE FROM findings WHERE digest NOT IN (SELECT digest FROM files)"
                )

    def _open(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._path.exists():
            self._path.touch(mode=0o600)  # SQLite gives its journal the same mode.
        self._database.close()
        self._database = sqlite3.connect(self._path, timeout=_WAIT_SECONDS)
        self._database.executescript(_SET_UP)

    def _first(self, query: str, *values: object) -> tuple | None:
        with self._surviving():
            return self._database.execute(query, values).fetchone()
        return None

    def _save(self) -> None:
        """One short transaction, so that other runs hardly wait."""
        if self._files and self._can_write:
            self._can_write = False  # If this fails, later ones would only wait and fail too.
            with self._surviving():
                with self._database as database:
                    database.executemany("REPLACE INTO files VALUES (?, ?, ?, ?)", self._files)
                    database.executemany(
                        "REPLACE INTO findings VALUES (?, ?, ?, ?)", self._findings
                    )
                self._can_write = True
        self._files.clear()
        self._findings.clear()
        self._saved_at = time.monotonic()

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:  # Read-only, full or busy.
            self.trouble = self.trouble or str(getattr(error, "strerror", None) or error)
        except sqlite3.DatabaseError:
            self._renew()

    def _renew(self) -> None:
        """Begin a damaged store anew, but only once."""
        if self._is_renewed:
            return
        self._is_renewed = True
        self.trouble = "it was damaged, and was begun anew"
        with suppress(OSError, sqlite3.Error):
            self._path.unlink()
            self._open()
            self._can_write = True
