"""What an image file says of itself, read without decoding it."""

from __future__ import annotations

import re
import struct
import zlib
from contextlib import suppress
from typing import Iterator

JPEG_START = b"\xff\xd8"
PNG_START = b"\x89PNG"
TIFF_STARTS = (b"II*\0", b"MM\0*")
ORIENTATION_TAG = 274

_ENDINGS = {JPEG_START: ".jpg", PNG_START: ".png", b"BM": ".bmp", b"RIFF": ".webp"}
# A PGM's or PPM's kind, width, height and value for white. Comments may lie between.
_NETPBM_HEADER = re.compile(rb"P([2356])" + 3 * rb"(?:\s|#[^\r\n]*[\r\n])+(\d{1,9})(?!\d)")
_JPEG_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_COSINE_FRAMES = frozenset({0xC0, 0xC1, 0xC2, 0xC9, 0xCA})  # All but the lossless kinds.
_JPEG_EXIF_MARKER = 0xE1
_JPEG_PIXELS_MARKER = 0xDA
_JPEG_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)  # Marker and length.
_EXIF_START = b"Exif\0\0"
_PNG_SIGNATURE_BYTES = 8
_PNG_CHUNK = struct.Struct(">I4s")  # The length and the kind. A checksum follows the data.
_PNG_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"IDAT")
_TIFF_WIDTH = 256
_TIFF_HEIGHT = 257
_TIFF_SHORT = 3


def ending_of(content: bytes) -> str | None:
    """The file ending that suits an encoded image, or None if it does not start as one."""
    for start, ending in _ENDINGS.items():
        if content.startswith(start):
            return ending
    return None


def promised_pixels(content: bytes) -> int:
    """The width times the height of a JPEG, PNG, TIFF or GIF, or 0 if the header does not say.

    These are the usual formats in which a small file can unpack to a huge image.
    """
    height, width = stored_size(content)
    return height * width


def stored_size(content: bytes) -> tuple[int, int]:
    """The height and width of a JPEG, PNG, TIFF or GIF before any turn, or else zeros."""
    width = height = 0
    with suppress(struct.error):  # The file is cut off, which the decoder will report.
        if content.startswith(JPEG_START):
            for marker, data in _jpeg_segments(content):
                if marker in _JPEG_FRAME_MARKERS:
                    height, width = struct.unpack_from(">HH", data, 1)
                    break
        elif content.startswith(TIFF_STARTS):
            width = _tiff_number(content, _TIFF_WIDTH)
            height = _tiff_number(content, _TIFF_HEIGHT)
        elif content.startswith(PNG_START):
            width, height = struct.unpack_from(">II", content, 16)
        elif content.startswith(b"GIF8"):
            width, height = struct.unpack_from("<HH", content, 6)
    return height, width


def can_be_reduced(content: bytes) -> bool:
    """Whether it is a JPEG that the decoder can give at a half, a quarter or an eighth."""
    markers = (marker for marker, _ in _jpeg_segments(content))
    return content.startswith(JPEG_START) and not _JPEG_COSINE_FRAMES.isdisjoint(markers)


def jpeg_orientation(content: bytes) -> int:
    """The orientation in a JPEG's EXIF, from 1 to 8. It is 1, upright, if there is none."""
    for marker, data in _jpeg_segments(content):
        if marker == _JPEG_EXIF_MARKER and data.startswith(_EXIF_START):
            return exif_orientation(data)
    return 1


def exif_orientation(exif: bytes) -> int:
    """The orientation in a block of EXIF, from 1 to 8. It is 1, upright, if there is none."""
    if exif.startswith(_EXIF_START):
        exif = exif[len(_EXIF_START) :]
    try:
        orientation = _tiff_number(exif, ORIENTATION_TAG)
    except struct.error:
        return 1
    return orientation if 1 <= orientation <= 8 else 1


def _jpeg_segments(content: bytes) -> Iterator[tuple[int, bytes]]:
    """The marker and the data of each segment before the pixels."""
    offset = len(JPEG_START)
    while segment := _JPEG_SEGMENT.search(content, offset):  # Decoders pass over stray bytes.
        marker = segment[1][0]
        if marker == _JPEG_PIXELS_MARKER:
            return
        offset = segment.start(2) + int.from_bytes(segment[2], "big")
        yield marker, content[segment.end() : offset]


def _tiff_number(content: bytes, wanted_tag: int) -> int:
    """A tag's value in the first directory, or 0 if it is not there."""
    order = "<" if content.startswith(b"II") else ">"
    (directory,) = struct.unpack_from(f"{order}I", content, 4)
    (entries,) = struct.unpack_from(f"{order}H", content, directory)
    for entry in range(entries):
        offset = directory + 2 + 12 * entry
        tag, kind = struct.unpack_from(f"{order}HH", content, offset)
        if tag == wanted_tag:
            number = "H" if kind == _TIFF_SHORT else "I"
            return int(struct.unpack_from(order + number, content, offset + 8)[0])
    return 0


def netpbm_white(content: bytes) -> int | None:
    """The value for white in a PGM or PPM, where OpenCV would ignore it and darken the image."""
    header = _NETPBM_HEADER.match(content)
    if not header:
        return None
    white = int(header[4])
    is_text = header[1] in b"23"  # OpenCV does scale these, if their values fit a byte.
    if white == 255 or (is_text and white < 255):
        return None
    return white


def checked_png(content: bytes, keep_profile: bool) -> bytes | None:
    """The PNG less what libpng would print a warning about, or None if its pixels are damaged.

    libpng writes straight to stderr, so it is best not shown any faults. Many programs store a
    colour profile that it finds wrong, and which counts only in turning colour into grey.
    """
    view = memoryview(content)
    unwanted = []
    start = _PNG_SIGNATURE_BYTES
    while start + _PNG_CHUNK.size <= len(content):
        length, kind = _PNG_CHUNK.unpack_from(content, start)
        if kind == b"IEND":
            break
        end = start + _PNG_CHUNK.size + length + 4
        checksum = zlib.crc32(view[start + 4 : end - 4])
        is_whole = checksum.to_bytes(4, "big") == content[end - 4 : end]
        if kind in _PNG_PIXEL_CHUNKS and not is_whole:
            return None
        if not is_whole or (kind == b"iCCP" and not keep_profile):
            unwanted.append(slice(start, end))
        start = end
    if not unwanted:
        return content
    kept = bytearray(content)
    for chunk in reversed(unwanted):
        del kept[chunk]
    return bytes(kept)
