"""h5 files with `data` (N x C x H x W) and `label`, as Caffe's HDF5Data layer reads them."""

from __future__ import annotations

import math
import os
import sys
from pathlib import Path
from typing import Any, Iterator, Sequence

import h5py
import numpy as np

from face_io.datasets.base import (
    FORMAT_VERSION,
    MEAN,
    NAMES,
    SKIPPED,
    FaceSet,
    FaceWriter,
    Provenance,
    Record,
    companion,
)
from face_io.errors import InputError
from face_io.h5 import NewH5, append_rows, open_h5, path_rows, read_attributes
from face_io.text.lines import write_lines
from face_io.writing.ownership import Layout
from face_io.writing.staging import scratch_file

HDF5_DATA_LIST = "txt"


class H5Faces(FaceSet):
    """The faces in an h5 file. It is kept open only once an image has been read."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self._path = source.resolve()
        self._data: h5py.Dataset | None = None
        with open_h5(source, "data", "label") as file:
            self.provenance = Provenance.from_stored(read_attributes(file, FORMAT_VERSION))
            self.has_paths = "paths" in file
            self.labels = self._read_labels(file)
            shape = file["data"].shape
        if len(shape) != 4 or shape[0] != len(self.labels):
            raise InputError(
                f"{source} has data of shape {shape} and {len(self.labels)} labels. "
                "It needs N x channels x height x width, and N labels."
            )
        self.shape = shape[1:]

    def _read_labels(self, file: h5py.File) -> np.ndarray:
        if "points" in file.attrs:
            raise InputError(f"{self.source} holds keypoints, which only that recipe takes")
        return np.ravel(file["label"])

    @property
    def paths(self) -> list[str]:
        with open_h5(self._path, "paths") as file:
            return list(map(os.fsdecode, file["paths"][()]))

    def file_fingerprints(self) -> np.ndarray | None:
        with open_h5(self._path) as file:
            return file["fingerprints"][()] if "fingerprints" in file else None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_data": None}

    def _read(self, index: int) -> tuple[np.ndarray, str]:
        if self._data is None:
            self._data = open_h5(self._path)["data"]
        return self._data[index].transpose(1, 2, 0), f"row {index}"


class H5Writer(FaceWriter):
    """Writes an h5 file, and the list file that HDF5Data takes as its `source`."""

    layout = Layout(
        beside=(f".{HDF5_DATA_LIST}", f".{NAMES}", f".{MEAN}"), optional=(f".{SKIPPED}",)
    )
    values_per_part = 2**31 - 1  # HDF5Data loads a whole dataset into one blob.

    def __init__(self, path: Path, final_path: Path) -> None:
        self._path = path
        self._final_path = final_path
        # Only a file that was closed can be trusted, so closing leaves a note of its whole rows.
        self._note = scratch_file(path, "whole-rows")
        self._rows = 0
        if self._note.exists():
            self._rows = int(self._note.read_text() or 0)
            self._note.unlink()
        self._file = NewH5(path, go_on=self._rows > 0)

    def written(self) -> Iterator[Record]:
        if not self._rows:
            return
        for name in ("data", "label", "paths"):
            self._file[name].resize(self._rows, axis=0)
        data = self._file["data"]
        labels = self._file["label"][()]
        for row, path in enumerate(self._file["paths"][()]):
            yield Record(os.fsdecode(path), labels[row], data[row], None)

    def append(self, records: Sequence[Record]) -> None:
        planes = np.stack([record.planes for record in records])
        labels = np.array([record.label for record in records], np.int32)
        append_rows(self._file, "data", planes, rows_per_chunk=1)
        append_rows(self._file, "label", labels)
        append_rows(self._file, "paths", path_rows([record.path for record in records]))
        self._rows += len(records)

    def finish(self, fingerprints: np.ndarray, provenance: Provenance) -> None:
        self._file.pop("fingerprints", None)  # A stopped run may have finished this file.
        self._file["fingerprints"] = fingerprints
        self._file.attrs.update(provenance.to_store())
        listed = [str(self._final_path.with_name(name)) for name in self._loadable_files()]
        write_lines(companion(self._path, HDF5_DATA_LIST), listed)

    def _loadable_files(self) -> list[str]:
        """The file's own name or, if HDF5Data could not load it whole, those of its parts."""
        count, *shape = self._file["data"].shape
        most_rows = self.values_per_part // math.prod(shape)
        if count <= most_rows:
            return [self._path.name]
        starts = range(0, count, most_rows)
        return [self._write_part(start, min(start + most_rows, count)) for start in starts]

    def _write_part(self, start: int, stop: int) -> str:
        """Write a small file that shows those rows without copying them, and return its name."""
        path = companion(self._path, f"from{start}.h5")
        with NewH5(path) as part:
            for name in ("data", "label"):
                whole = self._file[name]
                view = h5py.VirtualLayout((stop - start, *whole.shape[1:]), whole.dtype)
                view[:] = h5py.VirtualSource(self._path.name, name, whole.shape)[start:stop]
                part.create_virtual_dataset(name, view)
        return path.name

    def close(self) -> None:
        self._file.close()
        if not isinstance(sys.exc_info()[1], OSError):  # A failed write may have damaged it.
            self._note.write_text(str(self._rows))
