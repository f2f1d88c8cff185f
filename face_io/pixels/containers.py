"""The outer structure of video and HEIF files: their parts, and whether all are there."""

from __future__ import annotations

import io
import struct
from typing import BinaryIO, Iterator, NamedTuple

import numpy as np

_BOX_HEADER = struct.Struct(">I4s")  # The length, with this header, and the kind.
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
_MATROSKA_START = b"\x1a\x45\xdf\xa3"
# The packets of a camcorder's transport stream: where each has the letter G, and its length.
_TRANSPORT_PACKETS = ((0, 188), (4, 192))
_START_BYTES = 1024
# A track's header ends with the matrix by which it is shown, and its width and height.
_TRACK_HEADER_END = struct.Struct(">2i4x2i16x2I")
# The EXIF orientation for each matrix that mirrors, by the signs of its first two rows.
_MIRRORS = {(-1, 0, 0, 1): 2, (1, 0, 0, -1): 4, (0, 1, 1, 0): 5, (0, -1, -1, 0): 7}


class Box(NamedTuple):
    """A part of an MP4, QuickTime or HEIF file. Its data lie from `start` to `end`."""

    kind: bytes
    start: int
    end: int


def boxes(file: BinaryIO, start: int, end: int) -> Iterator[Box]:
    """The boxes between two offsets. The last reaches past `end` if the file is cut off."""
    while start + _BOX_HEADER.size <= end:
        file.seek(start)
        header = file.read(_BOX_HEADER.size)
        if len(header) < _BOX_HEADER.size:
            return
        length, kind = _BOX_HEADER.unpack(header)
        if length == 1:  # A longer number follows.
            length = int.from_bytes(file.read(8), "big")
        elif length == 0:
            length = end - start
        if length < _BOX_HEADER.size:
            return
        yield Box(kind, file.tell(), start + length)
        start += length


def find_boxes(file: BinaryIO, *kinds: bytes) -> list[Box]:
    """The boxes of the last kind, within those of the kind before it, and so on."""
    found = [Box(b"", 0, file.seek(0, io.SEEK_END))]
    for kind in kinds:
        inner = (box for outer in found for box in boxes(file, outer.start, outer.end))
        found = [box for box in inner if box.kind == kind]
    return found


def mirrored_orientation(file: BinaryIO) -> int | None:
    """The EXIF orientation of an MP4 that is to be shown mirrored, as from a front camera."""
    for header in find_boxes(file, b"moov", b"trak", b"tkhd"):
        file.seek(max(header.start, header.end - _TRACK_HEADER_END.size))
        data = file.read(_TRACK_HEADER_END.size).ljust(_TRACK_HEADER_END.size, b"\0")
        *matrix, width, _ = _TRACK_HEADER_END.unpack(data)
        if width:  # Sound has none.
            return _MIRRORS.get(tuple(np.sign(matrix)))
    return None


def is_cut_off(file: BinaryIO) -> bool:
    """Whether a file is shorter than its container says. MPEG, WMV and FLV files do not say."""
    file.seek(0)
    start = file.read(_START_BYTES)
    length = file.seek(0, io.SEEK_END)
    if start[4:8] in _FIRST_BOXES:
        # Some phones add data of their own after the last box.
        return any(
            box.end > length for box in find_boxes(file, b"mdat") + find_boxes(file, b"moof")
        )
    if start.startswith(b"RIFF"):
        return _avi_end(file) > length
    if start.startswith(_MATROSKA_START):
        return _matroska_end(file) > length
    for offset, packet_bytes in _TRANSPORT_PACKETS:
        if start[offset::packet_bytes].startswith(b"GGGG"):
            return length % packet_bytes != 0
    return False


def _avi_end(file: BinaryIO) -> int:
    """A long AVI is several RIFF chunks in a row."""
    end = file.seek(0)
    while file.read(4) == b"RIFF":
        length = int.from_bytes(file.read(4), "little")
        if length == 0xFFFFFFFF:  # It was written to a pipe.
            break
        end = file.seek(length, io.SEEK_CUR)
    return end


def _matroska_end(file: BinaryIO) -> int:
    """Where the segment ends, which follows the header. A live recording does not say: 0."""
    end = file.seek(0)
    for _element in ("header", "segment"):
        file.seek(end + 4)  # Past the element's name.
        first = file.read(1)
        count = 9 - int.from_bytes(first, "big").bit_length()  # Leading zeros count the bytes.
        unknown = (1 << 7 * count) - 1
        length = int.from_bytes(first + file.read(count - 1), "big") & unknown
        if length == unknown:
            return 0
        end = file.tell() + length
    return end
