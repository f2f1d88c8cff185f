"""convert_imageset: a database of the images in a list."""

from __future__ import annotations

import os
import random
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from caffe import glog
from caffe.cli.gflags import Parser
from caffe.errors import CaffeError, located
from caffe.formats import pictures
from caffe.formats.databases.writing import Put, created
from caffe.formats.files import read_bytes
from caffe.proto.caffe_pb2 import Datum

_IMAGES_PER_TASK = 8
_MOST_THREADS = 8


@dataclass
class _Packed:
    """A serialised Datum, with the shape that its image has once it is decoded."""

    value: bytes
    shape: tuple[int, ...]


def convert_imageset(words: list[str]) -> None:
    """Store the images that LISTFILE names, each on a line with its label, in a new database.

    ROOTFOLDER/ is put in front of each path as it is, so it usually ends in a slash.
    """
    flags = _parser().start(words)
    if (flags.resize_height > 0) != (flags.resize_width > 0):
        glog.notice("Nothing is resized, since that takes both -resize_height and -resize_width.")
    if flags.encode_type and not cv2.haveImageWriter(f"image.{flags.encode_type}"):
        raise CaffeError(f"-encode_type is {flags.encode_type!r}; give png, jpg or the like")
    images = pictures.read_list(flags.listfile)
    if flags.shuffle:
        glog.info("Shuffling data")
        random.shuffle(images)
        images = [image._replace(line=line) for line, image in enumerate(images)]
    glog.info(f"A total of {len(images)} images.")
    if flags.encode_type and not flags.encoded:
        glog.info("encode_type specified, assuming encoded=true.")
    with created(flags.db_name, flags.backend) as put:
        glog.info(f"Opened {flags.backend} {flags.db_name}")
        _store(images, put, flags)


def _parser() -> Parser:
    usage = "[flags] ROOTFOLDER/ LISTFILE DB_NAME"
    parser = Parser("convert_imageset", usage, convert_imageset.__doc__)
    for name in ("rootfolder", "listfile", "db_name"):
        parser.add_argument(name)
    parser.backend_flag()
    parser.switch("gray", "store one channel")
    parser.switch("shuffle", "store the images in a random order")
    parser.flag("resize_height", "in pixels", type=int, default=0)
    parser.flag("resize_width", "in pixels", type=int, default=0)
    parser.switch("check_size", "stop unless all images have one size")
    parser.switch("encoded", "store image files, of the type of each path's ending, not pixels")
    parser.flag("encode_type", "store image files of this type, such as png or jpg", default="")
    return parser


def _store(images: list[pictures.Listed], put: Put, flags: Namespace) -> None:
    channels = 1 if flags.gray else 3
    first_shape = None
    count = 0
    with_other_channels = 0
    for image, packed in zip(images, _pack_all(images, flags), strict=True):
        if packed is None:
            glog.notice(f"Could not open or find file {flags.rootfolder}{image.path}")
            continue
        first_shape = first_shape or packed.shape
        if flags.check_size and packed.shape != first_shape:
            raise CaffeError(
                f"{flags.rootfolder}{image.path} is {packed.shape}, but the first image is "
                f"{first_shape}. Give -resize_height and -resize_width."
            )
        put(os.fsencode(f"{image.line:08}_{image.path}"), packed.value)
        with_other_channels += packed.shape[0] != channels
        count += 1
        if count % 1000 == 0:
            glog.info(f"Processed {count} files.")
    if not count:
        raise CaffeError(
            f"none of the images in {flags.listfile} could be read. "
            f"Is {flags.rootfolder!r} their folder, with a slash at its end?"
        )
    if count % 1000:
        glog.info(f"Processed {count} files.")
    if count < len(images):
        glog.notice(f"{len(images) - count} of the {len(images)} images were left out; see above.")
    if with_other_channels:
        glog.notice(
            f"{with_other_channels} of the files do not have {channels} channel(s), and -encoded "
            "stores them as they are. To convert them, give -encode_type."
        )


def _pack_all(images: list[pictures.Listed], flags: Namespace) -> Iterator[_Packed | None]:
    """Yield the records in order, while threads make the next few. OpenCV lets them all run."""

    def pack_some(start: int) -> list[_Packed | None]:
        return [_pack(image, flags) for image in images[start : start + _IMAGES_PER_TASK]]

    threads = min(cv2.getNumberOfCPUs(), _MOST_THREADS)
    tasks: deque[Future[list[_Packed | None]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(images), _IMAGES_PER_TASK):
            tasks.append(pool.submit(pack_some, start))
            if len(tasks) > 2 * threads:
                yield from tasks.popleft().result()
        for task in tasks:
            yield from task.result()


def _pack(image: pictures.Listed, flags: Namespace) -> _Packed | None:
    """Return the image's record, or None if it cannot be read."""
    path = flags.rootfolder + image.path
    size = (flags.resize_height, flags.resize_width)
    is_resized = min(size) > 0
    is_copied = flags.encoded and not flags.encode_type and not is_resized
    try:
        content = read_bytes(path)
        color = None if is_copied else not flags.gray
        pixels = pictures.decode(content, color, size if is_resized else None)
    except CaffeError:
        return None

    if is_copied:
        datum = Datum(data=content, encoded=True)
    elif flags.encoded or flags.encode_type:
        with located(path):
            datum = Datum(data=_encode(pixels, flags.encode_type or path), encoded=True)
    else:
        channels, height, width = pixels.shape
        planes = cv2.split(pixels.transpose(1, 2, 0))  # NumPy is slower at this.
        content = b"".join(plane.data for plane in planes)
        datum = Datum(channels=channels, height=height, width=width, data=content, encoded=False)
    datum.label = image.label
    return _Packed(datum.SerializeToString(), pixels.shape)


def _encode(pixels: np.ndarray, type_or_path: str) -> bytes:
    ending = type_or_path.rpartition(".")[2]
    try:
        is_encoded, content = cv2.imencode(f".{ending}", pixels.transpose(1, 2, 0))
    except cv2.error:
        is_encoded = False
    if not is_encoded:
        raise CaffeError(f"cannot be encoded as {ending!r}; give -encode_type=png or jpg")
    return content.tobytes()
