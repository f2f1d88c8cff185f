"""Images from an LMDB or from a list of files.

The tops are the images, as batch_size x channels x height x width in BGR, and a label for each.
"""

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

# These are the purposes of ImageData's random generators.
_FIRST_SKIP = 1
_EPOCH_ORDER = 2

# A line of a list is a path and a whole number, which may be written as "3.0".
_LIST_LINE = re.compile(r"(?P<path>.*\S)\s+(?P<label>[-+]?\d+)(\.0*)?\s*")


def _decode(content: bytes, color: bool | None, size: tuple[int, int] | None = None) -> np.ndarray:
    """Return an image file's pixels as uint8, channels x height x width.

    `color` asks for three channels or for one; None keeps those that are stored. If `size` is
    given, as (height, width), the image is resized to it.
    """
    import cv2  # It is imported late, so that a net without such a layer starts sooner.

    if color is None:
        mode = cv2.IMREAD_UNCHANGED
    else:
        mode = cv2.IMREAD_COLOR if color else cv2.IMREAD_GRAYSCALE
    image = cv2.imdecode(np.frombuffer(content, np.uint8), mode) if content else None
    if image is None:
        raise CaffeError("is not an image, or it is cut off")
    if image.dtype != np.uint8:
        raise CaffeError("has more than 8 bits per pixel; set force_color or force_gray")
    if size:
        height, width = size
        image = cv2.resize(image, (width, height))
    return np.atleast_3d(image).transpose(2, 0, 1)


@register
class Data(BatchLayer):
    """Reads the Datum records of an LMDB in key order. The top for the labels is optional."""

    top_count = (1, 2)

    def open(self) -> None:
        options = self.spec.data_param
        transform = self.spec.transform_param
        if options.backend != DataParameter.LMDB:
            raise CaffeError(
                "LevelDB is not supported, and it is the default backend. "
                "Set `backend: LMDB`, and rebuild the data as an LMDB if it is not one."
            )
        if transform.force_color and transform.force_gray:
            raise CaffeError("give force_color or force_gray, not both")
        self.batch_size = options.batch_size
        self.transform = Transform(transform, self.phase)
        self.color: bool | None = None
        if transform.force_color:
            self.color = True
        elif transform.force_gray:
            self.color = False
        self._records: Records | None = None

    def _record(self, position: int) -> tuple[bytes, bytes]:
        """Return the key and value at that position."""
        source = self.spec.data_param.source
        records = self._records
        # A reader only goes forward, so a jump, as after resuming, takes a new one.
        if records is None or not 0 <= position - records.position < settings.solver_count:
            records = Records(source, position)
            self._records = records
        try:
            while records.position < position:
                records.take()  # This record is for another rank.
            return records.take()
        except OSError as error:
            raise CaffeError(f"cannot read the LMDB {source}: {error}") from None

    def read(self, positions: range, random: np.random.Generator) -> list[np.ndarray]:
        images = []
        labels = []
        for position in positions:
            key, record = self._record(position)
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
    """Reads the image files that the text file `source` lists, each with its label."""

    top_count = (2, 2)

    def open(self) -> None:
        options = self.spec.image_data_param
        self.options = options
        if bool(options.new_height) != bool(options.new_width):
            raise CaffeError("give both new_height and new_width, or neither")
        self.batch_size = options.batch_size
        self.transform = Transform(self.spec.transform_param, self.phase)
        self._entries = _read_list(options.source)
        self._skipped = int(self.generator(_FIRST_SKIP).integers(options.rand_skip or 1))
        self._shuffled_epoch: int | None = None

    def _entry(self, position: int) -> tuple[str, int]:
        """Return the file's name and the label at that position."""
        epoch, index = divmod(position + self._skipped, len(self._entries))
        if not self.options.shuffle:
            return self._entries[index]
        if epoch != self._shuffled_epoch:
            self._order = self.generator(_EPOCH_ORDER, epoch).permutation(len(self._entries))
            self._shuffled_epoch = epoch
        return self._entries[self._order[index]]

    def _load(self, name: str) -> tuple[str, np.ndarray]:
        """Return the file's whole path and its pixels."""
        options = self.options
        path = options.root_folder + name
        size = (options.new_height, options.new_width) if options.new_height else None
        content = read_bytes(path)
        with located(path):
            return path, _decode(content, options.is_color, size)

    def read(self, positions: range, random: np.random.Generator) -> list[np.ndarray]:
        entries = [self._entry(position) for position in positions]
        labels = [label for _, label in entries]
        loaded = (self._load(name) for name, _ in entries)  # Only one is in memory at a time.
        images = self.transform.batch(loaded, len(entries), random)
        return [images, np.array(labels, np.float32)]


def _read_list(path: str) -> list[tuple[str, int]]:
    entries = []
    text = read_bytes(path).decode("utf-8-sig", errors="surrogateescape")
    for number, line in enumerate(text.splitlines(), 1):
        match = _LIST_LINE.fullmatch(line)
        if match:
            entries.append((match["path"], int(match["label"])))
        elif line.strip():  # Stock Caffe would make this label 0.
            raise CaffeError(f"{path}, line {number}: {line!r} is not a path and a whole number")
    if not entries:
        raise CaffeError(f"{path} lists no images")
    return entries
