"""Reading and writing batches in h5 files."""

from __future__ import annotations

import os
from collections.abc import Sequence

import numpy as np

from caffe.core.blob import Blob
from caffe.core.storage import Shape, to_array
from caffe.errors import CaffeError
from caffe.formats.files import open_h5, read_bytes
from caffe.native.base import MANY, NativeLayer, register
from caffe.native.data.batches import BatchLayer

# These are the purposes of HDF5Data's random generators.
_FILE_ORDER = 1
_ROW_ORDER = 2


@register
class HDF5Data(BatchLayer):
    """Reads rows from the h5 files that the text file `source` lists.

    Each top is batch_size rows of the dataset of its own name. One file is in memory at a time, so
    shuffling never mixes two files' rows.
    """

    top_count = (1, MANY)

    def open(self) -> None:
        options = self.spec.hdf5_data_param
        if self.spec.HasField("transform_param"):
            raise CaffeError("takes no transform_param; use a Power or Scale layer after it")
        self.batch_size = options.batch_size
        self._paths = _read_list(options.source)
        self._row_counts = np.array([self._row_count(path) for path in self._paths], int)
        if not self._row_counts.sum():
            raise CaffeError(f"{options.source} lists no h5 file with any rows")
        # These describe the file in memory: which it is, its datasets, and the positions it covers.
        self._file_index: int | None = None
        self._datasets: list[np.ndarray] = []
        self._covered = range(0)

    def _row_count(self, path: str) -> int:
        with open_h5(path) as file:
            shapes: dict[str, Shape] = {
                name: getattr(file.get(name), "shape", ()) for name in self.spec.top
            }
        all_have_rows = all(shapes.values())
        if not all_have_rows or len({shape[0] for shape in shapes.values()}) > 1:
            raise CaffeError(f"{path} needs a dataset of equal length for each top, not {shapes}")
        return shapes[self.spec.top[0]][0]

    def _order(self, count: int, *purpose: int) -> np.ndarray:
        if self.spec.hdf5_data_param.shuffle:
            return self.generator(*purpose).permutation(count)
        return np.arange(count)

    def _move_to(self, position: int) -> None:
        """Load the file that holds this position, and put its rows in order."""
        epoch, offset = divmod(position, int(self._row_counts.sum()))
        file_order = self._order(len(self._paths), _FILE_ORDER, epoch)
        ends = np.cumsum(self._row_counts[file_order])
        turn = int(np.searchsorted(ends, offset, side="right"))
        index = int(file_order[turn])
        if index != self._file_index:
            with open_h5(self._paths[index]) as file:
                self._datasets = [file[name][()] for name in self.spec.top]
            self._file_index = index
        epoch_start = position - offset
        end = epoch_start + int(ends[turn])
        self._covered = range(end - self._row_counts[index], end)
        self._row_order = self._order(self._row_counts[index], _ROW_ORDER, epoch, index)

    def read(self, positions: range, random: np.random.Generator) -> list[np.ndarray]:
        samples = []
        for position in positions:
            if position not in self._covered:
                self._move_to(position)
            row = self._row_order[position - self._covered.start]
            samples.append([dataset[row] for dataset in self._datasets])
        sample_shapes = {tuple(map(np.shape, sample)) for sample in samples}
        if len(sample_shapes) > 1:
            raise CaffeError(f"the files of {self.spec.hdf5_data_param.source} differ in shape")
        return [np.array(rows, np.float32) for rows in zip(*samples, strict=True)]


def _read_list(source: str) -> list[str]:
    content = read_bytes(source)
    if content.startswith(b"\x89HDF"):
        raise CaffeError(f"source must be a text file that lists h5 files, not {source}")
    return os.fsdecode(content).lstrip("\ufeff").split()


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
