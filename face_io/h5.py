"""Opening and growing h5 files."""

from __future__ import annotations

import errno
import fcntl
import os
import re
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Iterator, Mapping, Sequence

import h5py
import numpy as np

from face_io.errors import InputError
from face_io.versions import check_version

_LOCKING_VARIABLE = "HDF5_USE_FILE_LOCKING"


class NewH5(h5py.File):
    """A file to write, which stock Caffe's HDF5 1.10 can read, and which fails cleanly.

    With `go_on`, it adds to the file that is there.
    """

    def __init__(self, path: Path, go_on: bool = False) -> None:
        mode = "r+" if go_on else "w"
        with open(path, "a+b") as file:
            has_locks = _has_locks(file, path)
        with _locking(has_locks) as options:
            # With chunks in its cache, HDF5 crashes the process when the disk is full.
            super().__init__(path, mode, libver=("earliest", "v110"), rdcc_nbytes=0, **options)

    def close(self) -> None:
        try:
            super().close()
        except RuntimeError as error:
            # HDF5 tells a full disk from other failures only in its message.
            found = re.search(r"errno = (\d+)", str(error))
            number = int(found[1]) if found else errno.EIO
            raise OSError(number, str(error)) from None


def open_h5(path: Path, *needed: str) -> h5py.File:
    """Open a file for reading. It must hold the datasets that are `needed`."""
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    with open(path, "rb") as probed:
        has_locks = _has_locks(probed, path)
    try:
        with _locking(has_locks) as options:
            file = h5py.File(path, "r", **options)
    except OSError as error:
        raise InputError(f"{path} is not a whole h5 file: {error}") from None
    for name in needed:
        if not isinstance(file.get(name), h5py.Dataset):
            with file:
                raise InputError(f"{path} has no dataset {name!r}; it holds {list(file)}")
    return file


def _has_locks(file: BinaryIO, path: Path) -> bool:
    """Whether the file system can lock that file. Raises if a writer has it locked."""
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"{path} is open for writing in another program. Close it there, or wait for it."
        ) from None
    except OSError:
        return False
    return True


@contextmanager
def _locking(has_locks: bool) -> Iterator[dict[str, Any]]:
    """The options for opening a file. HDF5 gives up on a file system without locks, unless told.

    Elsewhere its default is kept, since it refuses a file that the user has open in another way.
    """
    if has_locks or _LOCKING_VARIABLE in os.environ:
        yield {}
    elif _takes_locking_option():
        yield {"locking": False}
    else:
        os.environ[_LOCKING_VARIABLE] = "FALSE"  # Old releases read it whenever they open a file.
        try:
            yield {}
        finally:
            os.environ.pop(_LOCKING_VARIABLE, None)


def _takes_locking_option() -> bool:
    return hasattr(h5py.h5p.PropFAID, "set_file_locking")


def append_rows(file: h5py.File, name: str, rows: np.ndarray, rows_per_chunk: int = 256) -> None:
    """Add rows to the end of a dataset, which the first call creates."""
    row_shape = rows.shape[1:]
    if name not in file:
        file.create_dataset(
            name,
            shape=(0, *row_shape),
            dtype=rows.dtype,
            maxshape=(None, *row_shape),
            chunks=(rows_per_chunk, *row_shape),
        )
    dataset = file[name]
    dataset.resize(len(dataset) + len(rows), axis=0)
    dataset[-len(rows) :] = rows


def path_rows(paths: Sequence[str]) -> np.ndarray:
    """Paths as the rows of a dataset. They keep their bytes, which need not be UTF-8."""
    return np.array([os.fsencode(path) for path in paths], h5py.string_dtype())


def set_attributes(file: h5py.File, attributes: Mapping[str, Any]) -> None:
    """Store text as bytes, since it may hold a file's name, and other values as they are."""
    for name, value in attributes.items():
        if isinstance(value, str):
            value = np.array(os.fsencode(value), h5py.string_dtype())
        file.attrs[name] = value


def read_attributes(file: h5py.File, newest_version: int) -> dict[str, Any]:
    """A file's attributes in Python's own types, less the format's version, which is checked."""
    attributes = {name: np.asarray(value).tolist() for name, value in file.attrs.items()}
    # Other people's files have none, nor have the first release's training sets.
    version = attributes.pop("format_version", 1)
    check_version(version, newest_version, file.filename)
    return attributes
