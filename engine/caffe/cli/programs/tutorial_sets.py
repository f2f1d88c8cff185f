"""The programs that turn MNIST and CIFAR-10, as they are published, into databases."""

from __future__ import annotations

import math
import os
import struct

import numpy as np

from caffe import glog
from caffe.cli.gflags import Parser
from caffe.errors import CaffeError
from caffe.formats.databases.writing import created
from caffe.formats.files import read_bytes
from caffe.proto.caffe_pb2 import Datum

_CIFAR_SHAPE = (3, 32, 32)
_CIFAR_FILES = {
    "train": [f"data_batch_{number}.bin" for number in range(1, 6)],
    "test": ["test_batch.bin"],
}


def convert_mnist_data(words: list[str]) -> None:
    """Store the images and labels of two unpacked MNIST files in a new database."""
    usage = "[flags] IMAGE_FILE LABEL_FILE DB_NAME"
    parser = Parser("convert_mnist_data", usage, convert_mnist_data.__doc__)
    for name in ("image_file", "label_file", "db_name"):
        parser.add_argument(name)
    parser.backend_flag()
    flags = parser.start(words)
    images = _read_idx(flags.image_file, axes=3)
    labels = _read_idx(flags.label_file, axes=1)
    if len(images) != len(labels):
        raise CaffeError(f"there are {len(images)} images, but {len(labels)} labels")
    _store(images[:, np.newaxis], labels, flags.db_name, flags.backend, key_digits=8)


def convert_cifar_data(words: list[str]) -> None:
    """Store CIFAR-10's binary batches in the databases cifar10_train_TYPE and cifar10_test_TYPE."""
    usage = "INPUT_FOLDER OUTPUT_FOLDER lmdb|leveldb"
    parser = Parser("convert_cifar_data", usage, convert_cifar_data.__doc__)
    parser.add_argument("input_folder")
    parser.add_argument("output_folder")
    parser.add_argument("backend", choices=["lmdb", "leveldb"])
    flags = parser.start(words)
    for part, names in _CIFAR_FILES.items():
        rows = np.concatenate([_read_cifar(f"{flags.input_folder}/{name}") for name in names])
        images = rows[:, 1:].reshape(-1, *_CIFAR_SHAPE)
        folder = os.path.join(flags.output_folder, f"cifar10_{part}_{flags.backend}")
        _store(images, rows[:, 0], folder, flags.backend, key_digits=5)


def _read_idx(path: str, axes: int) -> np.ndarray:
    """Read an array of bytes in MNIST's format, whose header gives its type and its shape."""
    content = read_bytes(path)
    header = struct.Struct(f">{1 + axes}I")
    kind, *shape = header.unpack_from(content.ljust(header.size))
    if kind != 0x800 + axes or len(content) != header.size + math.prod(shape):
        raise CaffeError(f"{path} is not a whole MNIST file of {axes} axes. Is it still gzipped?")
    return np.frombuffer(content, np.uint8, offset=header.size).reshape(shape)


def _read_cifar(path: str) -> np.ndarray:
    """Return a row for each image, which holds its label and then its pixels."""
    content = read_bytes(path)
    row_length = 1 + math.prod(_CIFAR_SHAPE)
    if not content or len(content) % row_length:
        raise CaffeError(f"{path} is not a whole batch of CIFAR-10's binary version")
    return np.frombuffer(content, np.uint8).reshape(-1, row_length)


def _store(
    images: np.ndarray, labels: np.ndarray, folder: str, backend: str, key_digits: int
) -> None:
    count, channels, height, width = images.shape
    glog.info(f"A total of {count} items.")
    datum = Datum(channels=channels, height=height, width=width)
    with created(folder, backend) as put:
        for number, (image, label) in enumerate(zip(images, labels, strict=True)):
            datum.data = image.tobytes()
            datum.label = int(label)
            put(f"{number:0{key_digits}}".encode(), datum.SerializeToString())
    glog.info(f"Processed {count} files.")
