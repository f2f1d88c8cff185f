"""Pictures that a program holds as an array, a PIL image or an open file."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from face_io import limits
from face_io.pixels import headers, images, orientations
from face_io.pixels.images import UnreadableImage

if TYPE_CHECKING:
    import PIL.Image

_CHANNELS = (1, 3, 4)
_DEEP_GREY_MODES = ("I", "F")  # How PIL's modes of more than 8 bits start.
_READ_BYTES = 16 << 20


def image_of_array(source: Any, name: str) -> np.ndarray:
    """H x W x 3 uint8 of an array that is grey, BGR or BGRA. It is no copy if it need not be."""
    array = np.asarray(source)
    _require_image_shape(array.shape, name)
    images.require_within_limit(array.shape, name)
    if array.dtype.kind not in "buif":
        raise UnreadableImage(name, f"the array holds {array.dtype}, and not numbers")
    colours = np.atleast_3d(array)[..., :3]
    image = images.in_8_bits(colours, name, _white_of(colours))
    return images.with_channels(np.ascontiguousarray(image), 3)


def _require_image_shape(shape: tuple[int, ...], name: str) -> None:
    if 0 in shape:
        remedy = "which has no pixels"
    elif len(shape) == 2 or (len(shape) == 3 and shape[2] in _CHANNELS):
        return
    elif len(shape) == 3 and shape[0] in _CHANNELS:
        remedy = "with the channels first. Put them last, as transpose(1, 2, 0) does"
    elif len(shape) == 4:
        remedy = "which is a batch. Give one picture at a time"
    elif len(shape) == 1:
        remedy = "which is flat. If it holds a file's content, give that as bytes"
    else:
        remedy = "but a picture is height x width, or that x 1, 3 or 4 channels"
    raise UnreadableImage(name, f"the array has the shape {shape}, {remedy}")


def _white_of(array: np.ndarray) -> int | None:
    """Bytes that were only cast to a wider type would be black if the type said what white is."""
    if array.dtype == np.uint8:
        return 255
    if array.dtype == bool or not array.any():
        return 1
    if array.dtype.kind in "ui" and array.min() >= 0 and array.max() <= 255:
        return 255
    return None


def image_of_pil(picture: PIL.Image.Image, name: str) -> np.ndarray:
    """H x W x 3 uint8 in BGR, of a PIL image in any mode, turned as its EXIF says."""
    images.require_within_limit(picture.size, name)
    try:
        picture.load()  # Some formats are turned as they load, and then lose their tag.
        orientation = picture.getexif().get(headers.ORIENTATION_TAG, 1)
        array = _grey_or_bgr(picture)
    except (OSError, ValueError, SyntaxError) as error:
        raise UnreadableImage(name, f"PIL cannot read it: {error}") from None
    except (AssertionError, AttributeError):  # What PIL raises when its file is gone.
        raise UnreadableImage(name, "its file was closed before its pixels were read") from None
    image = image_of_array(array, name)
    return orientations.upright(image, int(orientation) if orientation in range(1, 9) else 1)


def _grey_or_bgr(picture: PIL.Image.Image) -> np.ndarray:
    if picture.mode.startswith(_DEEP_GREY_MODES):  # PIL would clip these at 255.
        array = np.asarray(picture)
        has_16_bits = picture.mode == "I" and array.min() >= 0 and array.max() < 1 << 16
        return array.astype(np.uint16) if has_16_bits else array
    if picture.mode == "La":
        picture = picture.convert("LA")
    elif picture.mode in ("P", "RGBa"):  # Straight to RGB, they warn or keep alpha's darkening.
        picture = picture.convert("RGBA")
    return np.asarray(picture.convert("RGB"))[..., ::-1]


def content_of_file(file: BinaryIO, name: str) -> bytes:
    """All that an open file holds, from its start if it can go back there."""
    if isinstance(file, io.TextIOBase):
        raise UnreadableImage(name, 'the file is open as text. Open it with "rb"')
    content = bytearray()
    try:
        if hasattr(file, "seekable") and file.seekable():
            file.seek(0)
        while len(content) <= limits.IMAGE_BYTES and (part := file.read(_READ_BYTES)):
            content += part
    except (OSError, ValueError) as error:  # It is closed, or open for writing.
        raise UnreadableImage(name, f"the file cannot be read: {error}") from None
    return bytes(content)
