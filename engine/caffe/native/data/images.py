"""Images from an LMDB or from a list of files. Tops: the images and, optionally, their labels."""

from __future__ import annotations

import re

import numpy as np
from google.protobuf.message import DecodeError

from caffe import io
from caffe.errors import CaffeError, located
from caffe.formats.files import read_bytes
from caffe.formats.lmdb_records import Records
from caffe.native.base import register
from caffe.native.data.batches import BatchLayer
from caffe.native.data.transform import Transform
from caffe.proto.caffe_pb2 import DataParameter, Datum
from caffe.runtime import settings


def _decode(content: bytes, color: bool | None, size: tuple[int, int] | None = None) -> np.ndarray:
    """Channels x height x width. color=None keeps the channels that are stored."""
    import cv2  # Here, so that nets without such a layer start without it.

    mode = {None: cv2.IMREAD_UNCHANGED, True: cv2.IMREAD_COLOR, False: cv2.IMREAD_GRAYSCALE}[color]
    image = cv2.imdecode(np.frombuffer(content, np.uint8), mode) if content else None
    if image is None:
        raise CaffeError("is not an image, or it is cut off")
    if image.dtype != np.uint8:
        raise CaffeError("has more than 8 bits per pixel; set force_color or force_gray")
    return np.atleast_3d(cv2.resize(image, size[::-1]) if size else image).transpose(2, 0, 1)


@register
class Data(BatchLayer):
    top_count = (1, 2)

    def open(self) -> None:
        options, transform = self.spec.data_param, self.spec.transform_param
        if options.backend != DataParameter.LMDB:
            raise CaffeError(
                "LevelDB is not supported, and it is the default backend. "
                "Set `backend: LMDB`, and rebuild the data as an LMDB if it is not one."
            )
        if transform.force_color and transform.force_gray:
            raise CaffeError("give force_color or force_gray, not both")
        self.batch_size, self.transform = options.batch_size, Transform(transform, self.phase)
        self.color = True if transform.force_color else False if transform.force_gray else None
        self._records: Records | None = None

    def _record(self, position: int) -> tuple[bytes, bytes]:
        source, records = self.spec.data_param.source, self._records
        if not records or not 0 <= position - records.position < settings.solver_count:
            records = self._records = Records(source, position)
        try:
            while records.position < position:  # Those of the other ranks
                records.take()
            return records.take()
        except OSError as error:
            raise CaffeError(f"cannot read the LMDB {source}: {error}") from None

    def read(self, positions: range, random: np.random.Generator) -> list[np.ndarray]:
        images, labels = [], []
        for key, record in map(self._record, positions):
            name = f"record {key.decode(errors='replace')} of {self.spec.data_param.source}"
            with located(name):
                image, label = self._unpack(record)
            images.append((name, image))
            labels.append(label)
        return [self.transform.batch(images, len(images), random), np.array(labels, np.float32)]

    def _unpack(self, record: bytes) -> tuple[np.ndarray, int]:
        try:
            datum = Datum.FromString(record)
            image = _decode(datum.data, self.color) if datum.encoded else io.datum_to_array(datum)
        except (DecodeError, ValueError):
            raise CaffeError("is not a Datum whose data fits its shape") from None
        return image, datum.label


@register
class ImageData(BatchLayer):
    top_count = (2, 2)

    def open(self) -> None:
        options = self.options = self.spec.image_data_param
        if bool(options.new_height) != bool(options.new_width):
            raise CaffeError("give both new_height and new_width, or neither")
        self.batch_size = options.batch_size
        self.transform = Transform(self.spec.transform_param, self.phase)
        self._entries = _read_list(options.source)
        self._skipped = int(self.random(1).integers(options.rand_skip or 1))
        self._order = (-1, np.zeros(0, int))

    def _entry(self, position: int) -> tuple[str, int]:
        epoch, index = divmod(position + self._skipped, len(self._entries))
        if not self.options.shuffle:
            return self._entries[index]
        if self._order[0] != epoch:
            self._order = epoch, self.random(2, epoch).permutation(len(self._entries))
        return self._entries[self._order[1][index]]

    def _load(self, name: str) -> tuple[str, np.ndarray]:
        options, path = self.options, self.options.root_folder + name
        size = (options.new_height, options.new_width) if options.new_height else None
        content = read_bytes(path)
        with located(path):
            return path, _decode(content, options.is_color, size)

    def read(self, positions: range, random: np.random.Generator) -> list[np.ndarray]:
        names, labels = zip(*map(self._entry, positions), strict=True)
        images = self.transform.batch(map(self._load, names), len(names), random)
        return [images, np.array(labels, np.float32)]


def _read_list(path: str) -> list[tuple[str, int]]:
    entries = []
    text = read_bytes(path).decode("utf-8-sig", errors="surrogateescape")
    for number, line in enumerate(text.splitlines(), 1):
        if match := re.fullmatch(r"(.*\S)\s+([-+]?\d+)(\.0*)?\s*", line):
            entries.append((match[1], int(match[2])))
        elif line.strip():  # Stock Caffe would make this label 0.
            raise CaffeError(f"{path}, line {number}: {line!r} is not a path and a whole number")
    if not entries:
        raise CaffeError(f"{path} lists no images")
    return entries
