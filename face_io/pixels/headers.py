"""What an image file says of itself, read without decoding it."""

from __future__ import annotations

import re
import struct
import zlib

JPEG_START = b"\xff\xd8"
PNG_START = b"\x89PNG"
TIFF_STARTS = (b"II*\0", b"MM\0*")

# A PGM's or PPM's kind, width, height and value for white. Comments may lie between.
_NETPBM_HEADER = re.compile(rb"P([2356])" + 3 * rb"(?:\s|#[^\r\n]*[\r\n])+(\d{1,9})(?!\d)")
_JPEG_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_SEGMENT = struct.Struct(">BBH")  # The byte 0xFF, the marker and the length.
_PNG_SIGNATURE_BYTES = 8
_PNG_CHUNK = struct.Struct(">I4s")  # The length and the kind. A checksum follows the data.
_PNG_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"IDAT")
_TIFF_SIDE_TAGS = (256, 257)
_TIFF_SHORT = 3


def promised_pixels(content: bytes) -> int:
    """The width times the height of a JPEG, PNG, TIFF or GIF, or 0 if the header does not say.

    These are the usual formats in which a small file can unpack to a huge image.
    """
    try:
        if content.startswith(JPEG_START):
            return _jpeg_pixels(content)
        if content.startswith(TIFF_STARTS):
            return _tiff_pixels(content)
        if content.startswith(PNG_START):
            return _product_at(content, ">II", 16)
        if content.startswith(b"GIF8"):
            return _product_at(content, "<HH", 6)
    except struct.error:  # The file is cut off, which the decoder will report.
        pass
    return 0


def _product_at(content: bytes, form: str, offset: int) -> int:
    first, second = struct.unpack_from(form, content, offset)
    return int(first * second)


def _jpeg_pixels(content: bytes) -> int:
    offset = len(JPEG_START)
    while True:
        start, marker, length = _JPEG_SEGMENT.unpack_from(content, offset)
        if start != 0xFF:
            return 0
        if marker in _JPEG_FRAME_MARKERS:
            return _product_at(content, ">HH", offset + 5)
        offset += 2 + length


def _tiff_pixels(content: bytes) -> int:
    order = "<" if content.startswith(b"II") else ">"
    (directory,) = struct.unpack_from(f"{order}I", content, 4)
    (entries,) = struct.unpack_from(f"{order}H", content, directory)
    sides = dict.fromkeys(_TIFF_SIDE_TAGS, 0)
    for entry in range(entries):
        offset = directory + 2 + 12 * entry
        tag, kind = struct.unpack_from(f"{order}HH", content, offset)
        if tag in sides:
            number = "H" if kind == _TIFF_SHORT else "I"
            (sides[tag],) = struct.unpack_from(order + number, content, offset + 8)
    width, height = sides.values()
    return width * height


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
