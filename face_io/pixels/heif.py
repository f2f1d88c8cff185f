"""HEIC and AVIF, which are two codings of pixels in one container, HEIF.

The container says how the picture is to be turned. An EXIF tag only repeats that, or is left over
from another file, so it does not count. The decoders are slow to load, and most jobs meet no such
file, so they are imported where they are used.
"""

from __future__ import annotations

import io
from typing import Any

import numpy as np

from face_io.pixels import containers, headers, orientations

# What pillow-heif and Pillow raise for a damaged file.
DAMAGE = (ValueError, EOFError, SyntaxError, RuntimeError, OSError, IndexError, ZeroDivisionError)

_AVIF_BRANDS = {b"avif", b"avis"}
_HEIC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}
_MOST_BRAND_BYTES = 256
_BYTES_TO_DECODE_A_PIXEL = 8


def kind_of(content: bytes) -> str | None:
    """What a file that starts with these bytes is: "AVIF", "HEIC", or None for any other."""
    if content[4:8] != b"ftyp":
        return None
    end = min(int.from_bytes(content[:4], "big"), _MOST_BRAND_BYTES)
    brands = {content[start : start + 4] for start in range(8, end, 4)}
    if brands & _AVIF_BRANDS:
        return "AVIF"
    return "HEIC" if brands & _HEIC_BRANDS else None


def open_picture(content: bytes) -> Any:
    """The main picture, not yet decoded. Its `size` is its width and height."""
    import pillow_heif

    # OpenCV misses many an AVIF that has EXIF. Python 3.8's pillow-heif reads them, but later
    # releases leave that to Pillow, which has learnt it since.
    if kind_of(content) == "AVIF" and not pillow_heif.libheif_info()["AVIF"]:
        from PIL.AvifImagePlugin import AvifImageFile

        return AvifImageFile(io.BytesIO(content))
    _require_named_items(content)
    return pillow_heif.open_heif(io.BytesIO(content), convert_hdr_to_8bit=True)


def _require_named_items(content: bytes) -> None:
    """Raise ValueError for an item whose type is no text, on which pillow-heif 0.18 crashes."""
    for meta in _data_of(b"meta", content):
        for items in _data_of(b"iinf", meta[4:]):  # Each starts with its version and flags.
            count_bytes = 4 if items[0] else 2
            for item in _data_of(b"infe", items[4 + count_bytes :]):
                item[10 if item[0] > 2 else 8 :].decode()  # Past the item's numbers.


def _data_of(kind: bytes, content: bytes) -> list[bytes]:
    boxes = containers.boxes(io.BytesIO(content), 0, len(content))
    return [content[box.start : box.end] for box in boxes if box.kind == kind]


def pixels_of(picture: Any) -> np.ndarray:
    """What `open_picture` gave, upright and in 8 bits: H x W x 3 in BGR, or x 1."""
    width, height = picture.size
    # libheif reports a lack of memory as damage, so NumPy is asked for about as much first.
    np.empty((height, width, _BYTES_TO_DECODE_A_PIXEL), np.uint8)
    pixels = np.atleast_3d(np.asarray(picture))
    colours = pixels[..., 2::-1] if pixels.shape[2] >= 3 else pixels[..., :1]
    if colours.dtype == np.uint16:  # Grey keeps its depth.
        colours = colours >> 8
    image = np.array(colours, np.uint8, order="C")  # A copy, since the library owns that memory.
    if not hasattr(picture, "getexif"):  # libheif has turned it.
        return image
    # Pillow puts the container's turn in the place of the EXIF tag.
    return orientations.upright(image, picture.getexif().get(headers.ORIENTATION_TAG, 1))
