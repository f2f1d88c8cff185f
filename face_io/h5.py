"""Opening and growing h5 files."""

from __future__ import annotations

import errno
import re
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from face_io.errors import InputError


class NewH5(h5py.File):
    """A file to write, which stock Caffe's HDF5 1.10 can read, and which fails cleanly."""

    def __init__(self, path: Path) -> None:
        # With chunks in its cache, HDF5 crashes the process when the disk is full.
        super().__init__(path, "w", libver=("earliest", "v110"), rdcc_nbytes=0)

    def close(self) -> None:
        try:
            super().close()
        except RuntimeError as error:
            number = re.search(r"errno = (\d+)", str(error))
            raise OSError(int(number[1]) if number else errno.EIO, str(error)) from None


def open_h5(path: Path, *needed: str) -> h5py.File:
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        raise InputError(f"{path} is not a whole h5 file: {error}") from None
    missing = [name for name in needed if not isinstance(file.get(name), h5py.Dataset)]
    if missing:
        with file:
            raise InputError(f"{path} has no dataset {missing[0]!r}; it holds {list(file)}")
    return file


def append_rows(file: h5py.File, name: str, rows: np.ndarray, rows_per_chunk: int = 256) -> None:
    row = rows.shape[1:]
    if name not in file:
        chunk = (rows_per_chunk, *row)
        file.create_dataset(name, (0, *row), rows.dtype, maxshape=(None, *row), chunks=chunk)
    dataset = file[name]
    dataset.resize(len(dataset) + len(rows), axis=0)
    dataset[-len(rows) :] = rows


def plain_attributes(file: h5py.File, newest_version: int) -> dict[str, Any]:
    """As Python's own types, once the format's version is checked and taken out."""
    attributes = {name: np.asarray(value).tolist() for name, value in file.attrs.items()}
    version = attributes.pop("format_version", newest_version)
    if version > newest_version:
        raise InputError(
            f"{file.filename} has format version {version}. Upgrade facecaffe to read it."
        )
    return attributes
