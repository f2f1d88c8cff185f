"""Arrays as Caffe stores them (BlobProto)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from caffe.errors import CaffeError
from caffe.formats import files
from caffe.proto import stored_pb2
from facecaffe_files.snapshot_sizes import fits_protobuf


@dataclass(frozen=True)
class StoredArray:
    """A float32 array from a file.

    It is `legacy` if the file is so old that every shape is padded to four axes with leading ones.
    """

    values: np.ndarray
    legacy: bool = False

    def fits(self, shape: tuple[int, ...]) -> bool:
        """Return whether these values belong in a blob of that shape."""
        padding = (1,) * (4 - len(shape)) if self.legacy else ()
        return self.values.shape == padding + shape


def decode(message: stored_pb2.Array) -> StoredArray:
    """Return the data of a stored blob as float32, even if it was saved in double precision."""
    legacy = any(message.HasField(axis) for axis in ("num", "channels", "height", "width"))
    shape = tuple(message.shape.dim)
    if legacy:
        shape = (message.num, message.channels, message.height, message.width)
    content = b"".join(message.double_data or message.data)
    dtype = np.dtype("<f8" if message.double_data else "<f4")
    if len(content) != math.prod(shape) * dtype.itemsize:
        raise CaffeError(
            f"a blob of shape {shape} holds {len(content) // dtype.itemsize} values; "
            "the file is damaged"
        )
    values = np.frombuffer(content, dtype).astype(np.float32)
    return StoredArray(values.reshape(shape), legacy)


def encode(data: np.ndarray, diff: np.ndarray | None = None) -> stored_pb2.Array:
    """Return the stored form of a blob's data and, optionally, of its diff."""
    if not fits_protobuf(data.size):
        raise CaffeError(f"cannot save a blob of shape {data.shape}: {files.TOO_LARGE}")
    return stored_pb2.Array(
        shape=stored_pb2.Shape(dim=data.shape),
        data=[data.astype("<f4", copy=False).tobytes()],
        diff=[] if diff is None else [diff.astype("<f4", copy=False).tobytes()],
    )


def read(path: files.FileName) -> np.ndarray:
    """Read a file that holds one blob, such as mean.binaryproto."""
    message = files.read_binary(path, stored_pb2.Array(), "binaryproto")
    return decode(message).values
