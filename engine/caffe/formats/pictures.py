"""Images as Caffe takes them: from a list of files, from a file's bytes, and from a Datum."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from caffe import glog
from caffe.errors import CaffeError
from caffe.formats.files import read_bytes
from caffe.proto.caffe_pb2 import Datum

# A line of a list is a path and a whole number, which may be written as "3.0".
_LABELLED_LINE = re.compile(rb"(?P<path>.*\S)\s+(?P<label>[-+]?\d+)(\.0*)?")
_LEADING_NUMBER = re.compile(rb"[-+]?\d+")
_LABELS = range(-(1 << 31), 1 << 31)


class Listed(NamedTuple):
    """An image in a list. `line` counts from 0, and blank lines count too."""

    line: int
    path: str
    label: int


def read_list(path: str) -> list[Listed]:
    """Read a list of images, each with its label. As in Caffe, it may hold paths alone."""
    content = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    if b"\0" in content:
        raise CaffeError(f"{path} is not a list of images. Save it as plain text, in UTF-8.")
    lines = {
        index: text.rstrip() for index, text in enumerate(content.splitlines()) if text.strip()
    }
    if not lines:
        raise CaffeError(f"{path} lists no images")
    if all(len(text.split()) == 1 for text in lines.values()):
        glog.warning(
            f"{path} has no labels. As in Caffe, each image gets the number that its path starts "
            "with, or else 0."
        )
        return [Listed(i, os.fsdecode(text), _leading_number(text)) for i, text in lines.items()]
    return [_labelled(path, index, text) for index, text in lines.items()]


def _leading_number(text: bytes) -> int:
    match = _LEADING_NUMBER.match(text)
    return int(match[0]) if match and int(match[0]) in _LABELS else 0


def _labelled(path: str, index: int, text: bytes) -> Listed:
    match = _LABELLED_LINE.fullmatch(text)
    if not match or int(match["label"]) not in _LABELS:  # Stock Caffe would make up a label.
        shown = text.decode(errors="replace")
        raise CaffeError(f"{path}, line {index + 1}: {shown!r} is not a path and a whole number")
    return Listed(index, os.fsdecode(match["path"]), int(match["label"]))


def decode(content: bytes, color: bool | None, size: tuple[int, int] | None = None) -> np.ndarray:
    """Return an image file's pixels, as channels x height x width in BGR.

    `color` asks for three channels of uint8 or for one; None keeps those that are stored. If `size`
    is given, as (height, width), the image is resized to it.
    """
    import cv2  # It is imported late, so that a net without images starts sooner.

    if color is None:
        mode = cv2.IMREAD_UNCHANGED
    else:
        mode = cv2.IMREAD_COLOR if color else cv2.IMREAD_GRAYSCALE
    try:
        image = cv2.imdecode(np.frombuffer(content, np.uint8), mode)
    except cv2.error:  # The file is empty, or over OpenCV's limit on pixels.
        image = None
    if image is None:
        raise CaffeError("is not an image, or it is cut off")
    if size:
        height, width = size
        image = cv2.resize(image, (width, height))
    return np.atleast_3d(image).transpose(2, 0, 1)


def unpack(record: bytes, color: bool | None) -> tuple[np.ndarray, int]:
    """Return the pixels and the label of a serialised Datum. `color` applies if it is encoded."""
    try:
        datum = Datum.FromString(record)
        return _pixels(datum, color), datum.label
    except (DecodeError, ValueError):
        raise CaffeError("is not a Datum whose data fits its shape") from None


def _pixels(datum: Datum, color: bool | None) -> np.ndarray:
    content = datum.data
    if not datum.encoded:
        values = np.frombuffer(content, np.uint8) if content else np.array(datum.float_data)
        return values.reshape(datum.channels, datum.height, datum.width)
    image = decode(content, color)
    if image.dtype != np.uint8:
        raise CaffeError("has more than 8 bits per pixel; set force_color or force_gray")
    return image
