"""The one image loader. An image is height x width x channels, uint8, BGR or grey, and upright."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import Tuple

import numpy as np

from face_io import inputs, limits, memory
from face_io.errors import InputError
from face_io.pixels import containers, headers, heif, orientations
from face_io.pixels.opencv import cv2, silence

Shape = Tuple[int, int, int]  # channels, height, width: the order of Caffe's blobs
JPEG_START = headers.JPEG_START
PNG_START = headers.PNG_START

_MODES = {True: cv2.IMREAD_GRAYSCALE, False: cv2.IMREAD_COLOR, None: cv2.IMREAD_ANYCOLOR}  # By gray
_REDUCED_MODES = {
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}
_JPEG_ENDINGS = (".jpg", ".jpeg", ".jpe", ".jfif")
_LOSSLESS_ENDINGS = (".bmp", ".pgm", ".pnm", ".tif", ".tiff", ".webp")


class UnreadableImage(InputError):
    """An image cannot be read. `name` says which, and `reason` why."""

    def __init__(self, name: object, reason: str) -> None:
        super().__init__(name, reason)  # Unpickling calls the class with these.
        self.name = name
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


def shape_of(image: np.ndarray) -> Shape:
    """An image's channels, height and width."""
    height, width, channels = image.shape
    return channels, height, width


def interleaved(image: np.ndarray) -> np.ndarray:
    """The image, with each pixel's colours side by side in memory even if it is a view of planes.

    OpenCV's functions would otherwise make that copy themselves, ten times as slowly.
    """
    planes = np.atleast_3d(image).transpose(2, 0, 1)
    if len(planes) == 3 and planes.flags.c_contiguous and image.dtype == np.uint8:
        return cv2.merge(list(planes))
    return image


def planes_of(image: np.ndarray) -> np.ndarray:
    """A C x H x W copy. OpenCV makes it several times as fast as NumPy."""
    planes = np.empty(shape_of(image), image.dtype)
    cv2.split(image, list(planes))
    return planes


def describe_shape(shape: Tuple[int, ...]) -> str:
    """Channels, height and width for a message, such as "112x96 colour"."""
    channels, height, width = shape
    colours = {1: "grey", 3: "colour"}.get(channels, f"{channels}-channel")
    return f"{height}x{width} {colours}"


def read_content(path: str | Path) -> bytes:
    """The bytes of an image file. Raises UnreadableImage if it is missing or too large."""
    try:
        with open(path, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            inputs.require_not_output(path, status)
            require_few_bytes(status.st_size, path)
            return file.readall()
    except OSError as error:
        raise UnreadableImage(path, error.strerror or str(error)) from None


def require_few_bytes(count: int, name: str | Path) -> None:
    """Refuse an image file that is too long."""
    if count > limits.IMAGE_BYTES:
        raise UnreadableImage(name, f"over the limit of {limits.IMAGE_BYTES >> 20:,} MB")


def promised_size(content: bytes, name: str) -> tuple[int, int] | None:
    """The height and width that `decode_image` will give, or None if only decoding tells."""
    if content.startswith(JPEG_START):
        orientation = headers.jpeg_orientation(content)
    elif content.startswith(PNG_START) and b"eXIf" not in content:
        orientation = 1
    else:
        return None
    size = orientations.upright_size(headers.stored_size(content), orientation)
    require_within_limit(size, name)
    return size if all(size) else None


def read_image(path: str | Path, gray: bool = False) -> np.ndarray:
    """The image in a file: height x width x 3 in BGR, or x 1 with `gray`."""
    return decode_image(read_content(path), os.fspath(path), gray)


def decode_image(content: bytes, name: str, gray: bool | None = False) -> np.ndarray:
    """The image in a file's content, turned as its EXIF says, without alpha, and in 8 bits.

    `gray=None` keeps grey or colour as it is stored. `name` is for the message of UnreadableImage.
    """
    if not content:
        raise UnreadableImage(name, "the file is empty")
    with memory.working_on(name):
        if content.startswith(JPEG_START):
            return _decode_jpeg(content, name, _MODES[gray])
        image = _decode_other(content, name, gray)
        return image if gray is None else with_channels(image, 1 if gray else 3)


def _decode_other(content: bytes, name: str, gray: bool | None) -> np.ndarray:
    """Not every decoder can give grey or colour as it is asked to."""
    heif_kind = heif.kind_of(content)
    if heif_kind:
        return _decode_heif(content, name, heif_kind)
    white = headers.netpbm_white(content)
    if white is None and not content.startswith(headers.TIFF_STARTS):
        return _decode(content, name, _MODES[gray])

    image = _decode(content, name, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    return in_8_bits(image, name, white)


def _decode_heif(content: bytes, name: str, kind: str) -> np.ndarray:
    if containers.is_cut_off(io.BytesIO(content)):  # libheif would paint what is missing.
        raise UnreadableImage(name, f"the {kind} is cut off")
    try:
        picture = heif.open_picture(content)
        require_within_limit(picture.size, name)
        return heif.pixels_of(picture)
    except ImportError:
        raise InputError(f"{name} is {kind}: run `pip install -U pillow pillow-heif`") from None
    except heif.DAMAGE as error:
        if isinstance(error, UnreadableImage) or memory.is_out_of_memory(error):
            raise
        raise UnreadableImage(name, f"the {kind} is damaged") from None


def decode_reduced(content: bytes, name: str, step: int) -> np.ndarray:
    """A JPEG in colour, of which each pixel stands for 2, 4 or 8 a side, from the top left on."""
    with memory.working_on(name):
        image = _decode_jpeg(content, name, _REDUCED_MODES[step])
    # The last row and column reach past the photo's edge, and turning may have put them first.
    overhang = [-side % step / step for side in headers.stored_size(content)]
    down, right = orientations.at_start(overhang, headers.jpeg_orientation(content))
    if not down and not right:
        return image
    shift = np.array([[1, 0, -right], [0, 1, -down]], float)
    width_height = image.shape[1::-1]
    return cv2.warpAffine(
        image, shift, width_height, flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE
    )


def _decode_jpeg(content: bytes, name: str, mode: int) -> np.ndarray:
    """It is turned here, so that it always has the size that `promised_size` gave."""
    stored = _decode(content, name, mode | cv2.IMREAD_IGNORE_ORIENTATION)
    return orientations.upright(stored, headers.jpeg_orientation(content))


def _decode(content: bytes, name: str, mode: int) -> np.ndarray:
    require_within_limit(headers.stored_size(content), name)
    try:
        image = _decode_quietly(content, mode)
    except cv2.error as error:
        if memory.is_out_of_memory(error):
            raise
        raise _too_large(name) from None  # OpenCV has a limit of its own, four times as high.
    if image is None:
        raise UnreadableImage(name, "not an image, or cut off")
    require_within_limit(image.shape, name)
    return np.atleast_3d(image)


def require_within_limit(size: tuple[int, ...], name: str) -> None:
    """Refuse an image of too many pixels. `size` starts with its two sides."""
    if size[0] * size[1] > limits.IMAGE_PIXELS:
        raise _too_large(name)


def _too_large(name: str) -> UnreadableImage:
    return UnreadableImage(name, f"damaged, or over the limit of {limits.IMAGE_PIXELS:,} pixels")


def _decode_quietly(content: bytes, mode: int) -> np.ndarray | None:
    if content.startswith(PNG_START):
        checked = headers.checked_png(content, keep_profile=mode == cv2.IMREAD_GRAYSCALE)
        if checked is None:
            return None
        content = checked
    with silence:
        return cv2.imdecode(np.frombuffer(content, np.uint8), mode)


def in_8_bits(image: np.ndarray, name: str, white: int | None = None) -> np.ndarray:
    """The image scaled so that `white`, or else what its type and values imply, becomes 255."""
    white = white or _white_of(image, name)
    if white == 255 and image.dtype == np.uint8:
        return image
    scaled = image * np.float32(255 / white)
    return np.rint(scaled.clip(0, 255)).astype(np.uint8)


def _white_of(image: np.ndarray, name: str) -> int:
    """Floats and 32-bit integers do not say what white is, so their values must."""
    if image.dtype.kind != "f" and image.itemsize <= 2:
        return np.iinfo(image.dtype).max
    lowest = image.min()
    highest = image.max()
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
    stored = _decode_quietly(content, cv2.IMREAD_UNCHANGED)
    return stored is not None and np.array_equal(np.atleast_3d(stored), image)


def encode_image(image: np.ndarray, lossless: bool) -> bytes:
    """The content of a PNG file, or of a JPEG file of quality 95."""
    return _encode(".png" if lossless else ".jpg", image)


def encode_for(name: str, image: np.ndarray) -> bytes:
    """The content for a file of that name. It is PNG where OpenCV cannot write the name's format
    without loss."""
    ending = os.path.splitext(name)[1].lower()
    if ending == ".pgm":
        image = with_channels(image, 1)
    if ending in _LOSSLESS_ENDINGS:
        return _encode(ending, image)
    return encode_image(image, lossless=ending not in _JPEG_ENDINGS)


def _encode(ending: str, image: np.ndarray) -> bytes:
    _, content = cv2.imencode(ending, image)
    return content.tobytes()


def with_channels(image: np.ndarray, channels: int) -> np.ndarray:
    """The image in grey (1 channel) or in colour (3). It is no copy if it already is so."""
    if image.shape[2] == channels:
        return image
    conversion = cv2.COLOR_BGR2GRAY if channels == 1 else cv2.COLOR_GRAY2BGR
    return np.atleast_3d(cv2.cvtColor(image, conversion))


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The image stretched to that height and width. It is no copy if it already has them."""
    if image.shape[:2] == size:
        return image
    height, width = size
    shrinks = height * width < image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR  # Bilinear shrinking aliases.
    return np.atleast_3d(cv2.resize(image, (width, height), interpolation=method))


def has_proportions(size: tuple[int, ...], of: tuple[int, ...]) -> bool:
    """Whether two sizes, which start with height and width, have one shape to within 5%."""
    stretch = size[0] * of[1] / (size[1] * of[0])
    return abs(stretch - 1) <= 0.05
