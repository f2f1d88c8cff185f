"""Reading and writing batches in h5 files."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from caffe.core.blob import Blob
from caffe.core.storage import to_array
from caffe.errors import CaffeError
from caffe.formats.files import open_h5, read_bytes
from caffe.native.base import MANY, NativeLayer, register
from caffe.native.data.batches import BatchLayer


@register
class HDF5Data(BatchLayer):
    """Each top reads the dataset of its own name. Shuffling never mixes two files' rows."""

    top_count = (1, MANY)

    def open(self) -> None:
        options = self.spec.hdf5_data_param
        if self.spec.HasField("transform_param"):
            raise CaffeError("takes no transform_param; use a Power or Scale layer after it")
        self.batch_size = options.batch_size
        listed = read_bytes(options.source)
        if listed.startswith(b"\x89HDF"):
            raise CaffeError(
                f"source must be a text file that lists h5 files, not {options.source}"
            )
        self._paths = os.fsdecode(listed).lstrip("\ufeff").split()
        self._counts = np.array([self._row_count(path) for path in self._paths], int)
        if not self._counts.sum():
            raise CaffeError(f"{options.source} lists no h5 file with any rows")
        self._loaded: tuple[int, list[np.ndarray]] = (-1, [])
        self._current = range(0)  # The positions that the loaded file covers.

    def _row_count(self, path: str) -> int:
        with open_h5(path) as file:
            shapes: dict[str, Any] = {
                name: getattr(file.get(name), "shape", ()) for name in self.spec.top
            }
        if len({shape[:1] for shape in shapes.values()}) > 1 or not all(shapes.values()):
            raise CaffeError(f"{path} needs a dataset of equal length for each top, not {shapes}")
        return shapes[self.spec.top[0]][0]

    def _order(self, count: int, *purpose: int) -> np.ndarray:
        shuffle = self.spec.hdf5_data_param.shuffle
        return self.random(*purpose).permutation(count) if shuffle else np.arange(count)

    def _move_to(self, position: int) -> None:
        epoch, offset = divmod(position, int(self._counts.sum()))
        files = self._order(len(self._paths), 1, epoch)
        ends = np.cumsum(self._counts[files])
        turn = int(np.searchsorted(ends, offset, side="right"))
        index, end = int(files[turn]), position - offset + int(ends[turn])
        if self._loaded[0] != index:
            with open_h5(self._paths[index]) as file:
                self._loaded = index, [file[name][()] for name in self.spec.top]
        self._current = range(end - self._counts[index], end)
        self._rows = self._order(self._counts[index], 2, epoch, index)

    def read(self, positions: range, random: np.random.Generator) -> list[np.ndarray]:
        samples = []
        for position in positions:
            if position not in self._current:
                self._move_to(position)
            row = self._rows[position - self._current.start]
            samples.append([dataset[row] for dataset in self._loaded[1]])
        if len({tuple(map(np.shape, sample)) for sample in samples}) > 1:
            raise CaffeError(f"the files of {self.spec.hdf5_data_param.source} differ in shape")
        return [np.array(rows, np.float32) for rows in zip(*samples, strict=True)]


@register
class HDF5Output(NativeLayer):
    """Appends its bottoms to the datasets `data` and `label`, with four axes each."""

    bottom_count = (2, 2)
    top_count = (0, 0)

    def prepare(self, *shapes: Sequence[int]) -> None:
        open_h5(self.spec.hdf5_output_param.file_name, "w").close()

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        with open_h5(self.spec.hdf5_output_param.file_name, "r+") as file:
            for name, blob in zip(("data", "label"), bottom, strict=True):
                row = (blob.channels, blob.height, blob.width)
                if name not in file:
                    file.create_dataset(name, (0, *row), np.float32, maxshape=(None, *row))
                file[name].resize(len(file[name]) + blob.num, axis=0)
                file[name][-blob.num :] = to_array(blob.data_tensor).reshape(-1, *row)
