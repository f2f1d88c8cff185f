"""The one image loader. An image is height x width x channels, uint8, BGR or grey, and upright."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Tuple

import numpy as np

from face_io import inputs, limits
from face_io.errors import InputError
from face_io.pixels.opencv import cv2

Shape = Tuple[int, int, int]  # channels, height, width: the order of Caffe's blobs
JPEG_START, PNG_START = b"\xff\xd8", b"\x89PNG"
_TIFF_STARTS = (b"II*\0", b"MM\0*")
# A PGM's or PPM's kind, width, height and value for white. Comments may lie between.
_NETPBM_HEADER = re.compile(rb"P([2356])(?:(?:\s|#[^\r\n]*[\r\n])+(\d{1,9})(?!\d)){3}")


class UnreadableImage(InputError):
    """An image cannot be read. `name` says which, and `reason` why."""

    def __init__(self, name: object, reason: str) -> None:
        super().__init__(name, reason)  # Unpickling calls the class with these.
        self.name = name
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


def shape_of(image: np.ndarray) -> Shape:
    return image.shape[2], image.shape[0], image.shape[1]


def planes_of(image: np.ndarray) -> np.ndarray:
    """A C x H x W copy. OpenCV makes it several times as fast as NumPy."""
    planes = np.empty(shape_of(image), image.dtype)
    cv2.split(image, list(planes))
    return planes


def describe_shape(shape: Tuple[int, ...]) -> str:
    channels, height, width = shape
    colours = {1: "grey", 3: "colour"}.get(channels, f"{channels}-channel")
    return f"{height}x{width} {colours}"


def read_content(path: str | Path) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            inputs.require_not_output(path, status)
            if status.st_size > limits.IMAGE_BYTES:
                raise UnreadableImage(path, f"over the limit of {limits.IMAGE_BYTES >> 20:,} MB")
            return file.readall()
    except OSError as error:
        raise UnreadableImage(path, error.strerror or str(error)) from None


def read_image(path: str | Path, gray: bool = False) -> np.ndarray:
    return decode_image(read_content(path), os.fspath(path), gray)


def decode_image(content: bytes, name: str, gray: bool | None = False) -> np.ndarray:
    """Applies EXIF rotation, drops alpha and scales to 8 bits. gray=None keeps what is stored."""
    if not content:
        raise UnreadableImage(name, "the file is empty")
    mode = {True: cv2.IMREAD_GRAYSCALE, False: cv2.IMREAD_COLOR, None: cv2.IMREAD_ANYCOLOR}[gray]
    white = _netpbm_white(content)
    if white is None and not content.startswith(_TIFF_STARTS):
        return _decode(content, name, mode)
    image = _decode(content, name, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    white = white or _white_of(image, name)
    if white != 255 or image.dtype != np.uint8:
        scaled = image * np.float32(255 / white)
        image = np.rint(scaled.clip(0, 255)).astype(np.uint8)
    return image if gray is None else with_channels(image, 1 if gray else 3)


def _decode(content: bytes, name: str, mode: int) -> np.ndarray:
    try:
        image = cv2.imdecode(np.frombuffer(content, np.uint8), mode)
    except cv2.error:
        raise UnreadableImage(
            name, f"damaged, or over the limit of {limits.IMAGE_PIXELS:,} pixels"
        ) from None
    if image is None:
        raise UnreadableImage(name, "not an image, or cut off")
    return np.atleast_3d(image)


def _netpbm_white(content: bytes) -> int | None:
    """The value for white in a PGM or PPM, where OpenCV would ignore it and darken the image."""
    header = _NETPBM_HEADER.match(content)
    if not header:
        return None
    white = int(header[2])
    is_text = header[1] in b"23"  # OpenCV does scale these, if their values fit a byte.
    return None if white == 255 or (is_text and white < 255) else white


def _white_of(image: np.ndarray, name: str) -> int:
    """A TIFF of floats or of 32-bit integers does not say what white is, so its values must."""
    if image.dtype.kind != "f" and image.itemsize <= 2:
        return np.iinfo(image.dtype).max
    lowest, highest = image.min(), image.max()
    for white in (1, 255):
        slack = white / 10  # Resampling overshoots a little.
        if lowest >= -slack and slack < highest <= white + slack:
            return white
    raise UnreadableImage(
        name,
        f"its {image.dtype} values run from {lowest:g} to {highest:g}, and not from 0 to 1 or to "
        "255. Save it with 8 or 16 bits",
    )


def decodes_plainly(content: bytes, image: np.ndarray) -> bool:
    """Whether Caffe's Data layer, which neither rotates nor converts, would see `image` too."""
    if not content.startswith((JPEG_START, PNG_START)):  # Every OpenCV build reads these two.
        return False
    plain = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    return plain is not None and np.array_equal(np.atleast_3d(plain), image)


def encode_image(image: np.ndarray, lossless: bool) -> bytes:
    """As PNG, or as JPEG of quality 95."""
    return cv2.imencode(".png" if lossless else ".jpg", image)[1].tobytes()


def encode_for(name: str, image: np.ndarray) -> bytes:
    """In the format of the name's ending; as PNG where OpenCV cannot write that without loss."""
    ending = os.path.splitext(name)[1].lower()
    image = with_channels(image, 1) if ending == ".pgm" else image
    if ending in (".bmp", ".pgm", ".pnm", ".tif", ".tiff", ".webp"):
        return cv2.imencode(ending, image)[1].tobytes()
    return encode_image(image, lossless=ending not in (".jpg", ".jpeg", ".jpe", ".jfif"))


def with_channels(image: np.ndarray, channels: int) -> np.ndarray:
    if image.shape[2] == channels:
        return image
    return np.atleast_3d(
        cv2.cvtColor(image, cv2.COLOR_BGR2GRAY if channels == 1 else cv2.COLOR_GRAY2BGR)
    )


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    if image.shape[:2] == size:
        return image
    shrinks = size[0] * size[1] < image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR  # Bilinear shrinking aliases.
    return np.atleast_3d(cv2.resize(image, size[::-1], interpolation=method))


def has_proportions(size: tuple[int, ...], of: tuple[int, ...]) -> bool:
    """To within 5%. Both start with height and width."""
    return abs(size[0] * of[1] / (size[1] * of[0]) - 1) <= 0.05
