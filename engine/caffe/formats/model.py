"""Trained weights: the .caffemodel file."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from caffe.errors import located
from caffe.formats import arrays, files
from caffe.proto import caffe_pb2, stored_pb2

Weights = dict[str, list[arrays.StoredArray]]


@dataclass(frozen=True)
class SavedLayer:
    spec: caffe_pb2.LayerParameter
    blobs: list[tuple[np.ndarray, np.ndarray | None]]  # data, and diff if it is to be kept


def read(path: files.FileName) -> Weights:
    """The parameters of each layer that has any, by layer name."""
    model = files.read_binary(path, stored_pb2.Model(), "caffemodel")
    layers: list[stored_pb2.Layer | stored_pb2.V1Layer] = [*model.layer, *model.layers]
    with located(str(path)):
        return {
            layer.name: [arrays.decode(blob) for blob in layer.blobs]
            for layer in layers
            if layer.blobs
        }


def write(path: files.FileName, net_name: str, layers: Iterable[SavedLayer]) -> None:
    model = stored_pb2.Model(name=net_name)
    for layer in layers:
        stored = model.layer.add()
        stored.MergeFromString(layer.spec.SerializeToString())  # Options ride as unknown fields.
        del stored.blobs[:]
        stored.blobs.extend(arrays.encode(data, diff) for data, diff in layer.blobs)
    files.write_binary(path, model)
