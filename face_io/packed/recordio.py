"""MXNet's RecordIO files of labelled images, such as insightface's train.rec.

A file is a run of parts. Each has a magic number, then a word of its kind (3 bits) and its length
(29 bits), then its data, padded to a multiple of 4 bytes. Where a record holds the magic number at
such a multiple, the writer leaves that out and starts a new part. So it marks only parts' starts.
"""

from __future__ import annotations

import os
import struct
from pathlib import Path
from typing import BinaryIO, Generator, NamedTuple

from face_io.errors import InputError
from face_io.inputs import note_input

_MAGIC = struct.pack("<I", 0xCED7230A)
_PART = struct.Struct("<4sI")
_LENGTH_BITS = 29
_WHOLE, _FIRST, _MIDDLE, _LAST = range(4)
# The number of labels that follow (or 0 if the next field is the label), a label, and two ids.
_HEADER = struct.Struct("<IfQQ")
_MOST_LABELS_READ = 2
_TAIL_BYTES = 1 << 22


class Record(NamedTuple):
    """One record of a file."""

    number: int  # Its place in the file, from 0.
    id: int  # What its writer called it. Usually that is its key in the .idx file.
    labels: tuple[float, ...]  # The first two at most.
    content: bytes  # An encoded image, or nothing.


def read_records(file: Path) -> Generator[Record, None, None]:
    """Each record, in the order in which they are stored. That needs no .idx file."""
    note_input(file)
    with open(file, "rb", buffering=1 << 20) as stream:
        size = os.fstat(stream.fileno()).st_size
        if stream.read(len(_MAGIC)) != _MAGIC:
            raise InputError(
                f"{file} does not start as a RecordIO file does. Give train.rec itself, unzipped."
            )
        stream.seek(0)
        number = 0
        while stream.tell() < size:
            yield _record_of(_read_payload(stream, size, file), number, file)
            number += 1


def _read_payload(stream: BinaryIO, size: int, file: Path) -> bytes:
    parts: list[bytes] = []
    while True:
        start = stream.tell()
        if start + _PART.size > size:
            raise _cut_off(file)
        magic, word = _PART.unpack(stream.read(_PART.size))
        kind, length = divmod(word, 1 << _LENGTH_BITS)
        if magic != _MAGIC or kind not in ((_MIDDLE, _LAST) if parts else (_WHOLE, _FIRST)):
            raise InputError(f"{file} is damaged at byte {start:,}. Download it again.")
        if start + _PART.size + _padded(length) > size:
            raise _cut_off(file)
        parts.append(stream.read(_padded(length))[:length])
        if kind in (_WHOLE, _LAST):
            return _MAGIC.join(parts)


def _padded(length: int) -> int:
    return length + -length % 4


def _record_of(payload: bytes, number: int, file: Path) -> Record:
    label_count = int.from_bytes(payload[:4], "little")
    content_start = _HEADER.size + 4 * label_count
    if len(payload) < content_start:
        raise InputError(
            f"{file}: record {number} is not a labelled image, as MXNet's recordio.pack writes "
            "one. Is it the right file?"
        )
    _, label, own_id, _ = _HEADER.unpack_from(payload)
    labels = struct.unpack_from(f"<{min(label_count, _MOST_LABELS_READ)}f", payload, _HEADER.size)
    return Record(number, own_id, labels or (label,), payload[content_start:])


def require_whole_end(file: Path) -> None:
    """Raise if the file ends within a record, which reading would show only after hours."""
    size = file.stat().st_size
    if size % 4:
        raise _cut_off(file)
    with open(file, "rb") as stream:
        stream.seek(max(0, size - _TAIL_BYTES))
        tail = stream.read()
    start = tail.rfind(_MAGIC)
    while start > 0 and start % 4:
        start = tail.rfind(_MAGIC, 0, start)
    if start < 0:  # The last record is longer than the tail.
        return
    word = int.from_bytes(tail[start + len(_MAGIC) : start + _PART.size], "little")
    kind, length = divmod(word, 1 << _LENGTH_BITS)
    if kind not in (_WHOLE, _LAST) or start + _PART.size + _padded(length) != len(tail):
        raise _cut_off(file)


def _cut_off(file: Path) -> InputError:
    return InputError(f"{file} is cut off. Download it again.")
