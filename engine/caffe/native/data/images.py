"""Images from a database or from a list of files.

The tops are the images, as batch_size x channels x height x width in BGR, and a label for each.
"""

from __future__ import annotations

import os

import numpy as np

from caffe.errors import CaffeError, located
from caffe.formats import pictures
from caffe.formats.databases.reading import TITLES
from caffe.formats.databases.stream import Records
from caffe.formats.files import read_bytes
from caffe.native.base import register
from caffe.native.data.batches import BatchLayer
from caffe.native.data.transform import Transform
from caffe.proto.caffe_pb2 import DataParameter
from caffe.runtime import settings

# These are the purposes of ImageData's random generators.
_FIRST_SKIP = 1
_EPOCH_ORDER = 2


@register
class Data(BatchLayer):
    """Reads the Datum records of an LMDB or a LevelDB in key order. The label top is optional."""

    top_count = (1, 2)

    def open(self) -> None:
        options = self.spec.data_param
        transform = self.spec.transform_param
        if transform.force_color and transform.force_gray:
            raise CaffeError("give force_color or force_gray, not both")
        self.batch_size = options.batch_size
        self.source = os.fsdecode(options.source)
        self.backend = DataParameter.DB.Name(options.backend).lower()
        self.transform = Transform(transform, self.phase)
        self.color: bool | None = None
        if transform.force_color:
            self.color = True
        elif transform.force_gray:
            self.color = False
        self._records: Records | None = None

    def _record(self, position: int) -> tuple[bytes, bytes]:
        """Return the key and value at that position."""
        records = self._records
        # A reader only goes forward, so a jump, as after resuming, takes a new one.
        if records is None or not 0 <= position - records.position < settings.solver_count:
            records = Records(self.source, self.backend, position)
            self._records = records
        try:
            while records.position < position:
                records.take()  # This record is for another rank.
            return records.take()
        except OSError as error:
            raise CaffeError(
                f"cannot read the {TITLES[self.backend]} {self.source}: {error}"
            ) from None

    def read(self, positions: range, random: np.random.Generator) -> list[np.ndarray]:
        images = []
        labels = []
        for position in positions:
            key, record = self._record(position)
            name = f"record {key.decode(errors='replace')} of {self.source}"
            with located(name):
                image, label = pictures.unpack(record, self.color)
            images.append((name, image))
            labels.append(label)
        return [self.transform.batch(images, len(images), random), np.array(labels, np.float32)]

    def record_count(self) -> int | None:
        return self._records.first_lap if self._records else None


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
        self._entries = pictures.read_list(os.fsdecode(options.source))
        self._skipped = int(self.generator(_FIRST_SKIP).integers(options.rand_skip or 1))
        self._shuffled_epoch: int | None = None

    def _entry(self, position: int) -> pictures.Listed:
        """Return the image at that position."""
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
        path = os.fsdecode(options.root_folder) + name
        size = (options.new_height, options.new_width) if options.new_height else None
        content = read_bytes(path)
        with located(path):
            return path, pictures.decode(content, options.is_color, size)

    def read(self, positions: range, random: np.random.Generator) -> list[np.ndarray]:
        entries = [self._entry(position) for position in positions]
        labels = [entry.label for entry in entries]
        loaded = (self._load(entry.path) for entry in entries)  # One is in memory at a time.
        images = self.transform.batch(loaded, len(entries), random)
        return [images, np.array(labels, np.float32)]

    def record_count(self) -> int:
        return len(self._entries)
