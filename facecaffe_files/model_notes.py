"""Notes at the end of a caffemodel, such as what it was trained on. Every Caffe passes over them.

To protobuf each is a field that no schema has, and HDF5 ignores what follows its own data. Each
ends in its length and a mark, so that it is found without parsing the weights.
"""

from __future__ import annotations

import os
import struct
import zlib
from pathlib import Path
from typing import Iterable, Iterator

from facecaffe_files.wire import varint

_FIELD_TAG = b"\xc2\xe4\x1d"  # This is how protobuf starts field 61,000 when it holds bytes.
_MARK = b"facecaffe note"
# Each note is followed by its own length, the length of its whole field, and the mark.
_TRAILER = struct.Struct(f"<QQ{len(_MARK)}s")

# A note that points to earlier weights holds these words, a checksum of that file, and its path.
_STARTED_FROM = b"started from"
_CHECKSUM_BYTES = 4


def append(path: str | os.PathLike[str], notes: Iterable[bytes]) -> None:
    """Add notes to the end of a binary or HDF5 model."""
    with open(path, "ab") as file:
        for note in notes:
            header = _FIELD_TAG + varint(len(note) + _TRAILER.size)
            field_length = len(header) + len(note) + _TRAILER.size
            file.write(header + note + _TRAILER.pack(len(note), field_length, _MARK))


def read(path: str | os.PathLike[str]) -> list[bytes]:
    """Return a model's notes, in the order in which they were added."""
    notes: list[bytes] = []
    with open(path, "rb") as file:
        end = file.seek(0, os.SEEK_END)
        while end >= _TRAILER.size:
            file.seek(end - _TRAILER.size)
            note_length, field_length, mark = _TRAILER.unpack(file.read(_TRAILER.size))
            lengths_fit = note_length + _TRAILER.size < field_length <= end
            if mark != _MARK or not lengths_fit:
                break
            file.seek(end - _TRAILER.size - note_length)
            notes.insert(0, file.read(note_length))
            end -= field_length
    return notes


def inherited(path: str | os.PathLike[str]) -> list[bytes]:
    """Return the notes that weights trained further from this model should carry.

    These are the model's own notes. If our layers trained it but it has none, as when stock Caffe
    saved it, the result is one note that says where the model is.
    """
    notes = read(path)
    if notes or not names_our_layers(path):
        return notes
    return [_STARTED_FROM + _checksum(path) + os.fsencode(os.path.abspath(path))]


def starting_points(notes: Iterable[bytes]) -> Iterator[tuple[Path, bool]]:
    """Yield each model that `inherited` pointed to, and whether it is still there unchanged."""
    for note in notes:
        if note.startswith(_STARTED_FROM):
            content = note[len(_STARTED_FROM) :]
            checksum = content[:_CHECKSUM_BYTES]
            path = Path(os.fsdecode(content[_CHECKSUM_BYTES:]))
            yield path, path.is_file() and _checksum(path) == checksum


def names_our_layers(path: str | os.PathLike[str]) -> bool:
    """Return whether the model's first layers, among them its data layer, use `caffe_layers`."""
    return b"caffe_layers" in _start_of(path)


def _checksum(path: str | os.PathLike[str]) -> bytes:
    return zlib.crc32(_start_of(path)).to_bytes(_CHECKSUM_BYTES, "little")


def _start_of(path: str | os.PathLike[str]) -> bytes:
    with open(path, "rb") as file:
        return file.read(1 << 16)
