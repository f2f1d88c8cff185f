"""A file of entries that only grows, and can be read up to where a kill cut it off.

Every job that resumes keeps its finished work in one: a folder's Ledger, or a Journal of arrays.
"""

from __future__ import annotations

import os
import struct
import threading
import zlib
from pathlib import Path
from typing import BinaryIO, Callable, Iterable, Iterator, NamedTuple, Optional

from facecaffe_files.whole import whole_file

_HEADER = struct.Struct("<QI")  # An entry's length and checksum.


class Framing(NamedTuple):
    """How a whole entry is told from one that was cut off."""

    frame: Callable[[bytes], bytes]
    read: Callable[[BinaryIO], Optional[bytes]]  # Gives None at the end of the whole entries.


def _as_line(entry: bytes) -> bytes:
    return entry + b"\n"


def _read_line(file: BinaryIO) -> bytes | None:
    line = file.readline()
    return line[:-1] if line.endswith(b"\n") else None


def _with_checksum(entry: bytes) -> bytes:
    return _HEADER.pack(len(entry), zlib.crc32(entry)) + entry


def _read_with_checksum(file: BinaryIO) -> bytes | None:
    header = file.read(_HEADER.size)
    if len(header) < _HEADER.size:
        return None
    length, checksum = _HEADER.unpack(header)
    # A power cut may leave zeros, whose checksum is zero too, or any other length.
    if not 0 < length <= os.fstat(file.fileno()).st_size:
        return None
    entry = file.read(length)
    return entry if zlib.crc32(entry) == checksum else None


LINES = Framing(_as_line, _read_line)  # For text without line breaks.
CHECKSUMS = Framing(_with_checksum, _read_with_checksum)  # For any bytes, if there are some.


class AppendLog:
    """Read it to the end before appending, which removes an entry that was cut off.

    Threads may share one. It stays open from the first `append` until `close`.
    """

    def __init__(self, path: Path, framing: Framing) -> None:
        self._path = path
        self._framing = framing
        self._lock = threading.Lock()
        self._file: BinaryIO | None = None
        with open(path, "ab"):  # Unlike touch, it leaves the time of an existing file alone.
            pass

    def __iter__(self) -> Iterator[bytes]:
        with open(self._path, "r+b") as file:
            while True:
                start = file.tell()
                entry = self._framing.read(file)
                if entry is None:
                    file.truncate(start)
                    return
                yield entry

    def append(self, entry: bytes) -> None:
        """Add an entry, which survives a kill once this has returned."""
        unwritten = self._framing.frame(entry)
        with self._lock:
            if self._file is None:
                self._file = open(self._path, "ab", buffering=0)  # noqa: SIM115 (see `close`)
            while unwritten:  # Only a disk that is filling up takes a part.
                unwritten = unwritten[self._file.write(unwritten) :]

    def rewrite(self, entries: Iterable[bytes]) -> None:
        """Replace all the entries at once."""
        self.close()
        with whole_file(self._path) as partial, open(partial, "wb") as file:
            file.writelines(map(self._framing.frame, entries))

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file = None
