"""Protobuf messages in files, with errors that name the file."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf import text_format
from google.protobuf.message import DecodeError, EncodeError, Message

from caffe.errors import CaffeError
from caffe.formats import missing, text
from facecaffe_files import model_notes
from facecaffe_files.whole import whole_file

M = TypeVar("M", bound=Message)
FileName = str | os.PathLike[str]
TOO_LARGE = "it is over protobuf's limit of 2 GiB. Use save_hdf5, or `snapshot_format: HDF5`."
_MOST_PROTOTXT_BYTES = 16 << 20


def read_bytes(path: FileName) -> bytes:
    """Return a file's content."""
    try:
        return Path(os.fsdecode(path)).read_bytes()
    except OSError as error:
        raise CaffeError(f"cannot read {os.fsdecode(path)}: {error.strerror}") from None


def text_of(path: FileName) -> str:
    """Return the text of a prototxt, and refuse a file that cannot be one."""
    if os.path.isfile(path) and os.path.getsize(path) > _MOST_PROTOTXT_BYTES:
        raise CaffeError(f"{path} is over a prototxt's limit of 16 MB. Is it a caffemodel?")
    # Old prototxts come in any encoding. In a string, an escape stands for the very same byte.
    content = read_bytes(path).decode("utf-8-sig", errors="backslashreplace")
    if "\0" in content:
        raise CaffeError(f"{path} is not UTF-8 text. Give a .prototxt file, saved as UTF-8.")
    return content


def read_text(path: FileName, message: M, layer_types: Container[str] | None = None) -> M:
    """Fill `message` from a prototxt, and return it.

    If it has an unknown option, the error names them all, and any type beyond `layer_types` too.
    """
    content = text_of(path)
    try:
        return text.parse(content, message)
    except text_format.ParseError as error:
        lacks = missing.find(content, message.DESCRIPTOR, layer_types)
        # What seems to follow a mistake in the syntax may be no more than its result.
        if any(lack.is_option and lack.line <= (error.GetLine() or 0) for lack in lacks):
            raise missing.error(path, lacks, message.DESCRIPTOR) from None
        raise CaffeError(f"{path}:{error}") from None


def read_binary(path: FileName, message: M, kind: str) -> M:
    """Fill `message` from a binary file, and return it. An error calls such a file a `kind`."""
    try:
        message.ParseFromString(read_bytes(path))
    except DecodeError:
        raise CaffeError(f"{path} is not a {kind}, or it is cut off or damaged") from None
    return message


def is_h5(path: FileName) -> bool:
    """Return whether a model or solver state is HDF5. As in Caffe, its name decides."""
    return os.fsdecode(path).endswith(".h5")


def open_h5(path: FileName, mode: str = "r") -> Any:
    """Return an h5py.File that writes nothing which HDF5 1.10 could not read."""
    import h5py  # It is imported late, so that a net without h5 files starts sooner.

    try:
        return h5py.File(path, mode, libver=("earliest", "v110"))
    except OSError as error:
        raise CaffeError(f"cannot open the h5 file {path}: {error}") from None


@contextmanager
def completed(path: FileName) -> Iterator[Path]:
    """Yield a temporary name, which becomes `path` once the file is whole and on disk."""
    try:
        with whole_file(path) as partial:
            yield partial
    except OSError as error:
        raise CaffeError(f"cannot write {path}: {error.strerror or error}") from None


def write_binary(path: FileName, message: Message, notes: Iterable[bytes] = ()) -> None:
    """Write a message, followed by any notes, so that the file appears only when it is whole."""
    try:
        content = message.SerializeToString()
    except EncodeError:
        raise CaffeError(f"cannot write {path}: {TOO_LARGE}") from None
    with completed(path) as partial:
        partial.write_bytes(content)
        model_notes.append(partial, notes)
