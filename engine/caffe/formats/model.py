"""Trained weights: .caffemodel and .caffemodel.h5 files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from caffe.errors import CaffeError, located
from caffe.formats import arrays, files, text
from caffe.proto import caffe_pb2, stored_pb2
from facecaffe_files import model_notes

# A layer's arrays, by their position among its blobs.
LayerWeights = dict[int, arrays.StoredArray]
# A model's layers, by the names that `numbered` gives them.
Weights = dict[str, LayerWeights]


@dataclass(frozen=True)
class SavedLayer:
    """A layer that is to be written. Each blob is its data and, if that is wanted, its diff."""

    spec: caffe_pb2.LayerParameter
    blobs: list[tuple[np.ndarray, np.ndarray | None]]


def numbered(names: Iterable[str]) -> list[str]:
    """Return a name of its own for each layer, since Caffe lets several layers share one.

    >>> numbered(["fc", "conv", "fc"])
    ['fc', 'conv', 'fc (2)']
    """
    seen: Counter[str] = Counter()
    own_names = []
    for name in names:
        seen[name] += 1
        own_names.append(nth_name(name, seen[name]))
    return own_names


def nth_name(name: str, number: int) -> str:
    """Return what `numbered` calls the layer that is the first, second and so on of its name."""
    return name if number == 1 else f"{name} ({number})"


def read(path: files.FileName) -> Weights:
    """Return the parameters of each layer that has any, from a binary or an HDF5 model."""
    if files.is_h5(path):
        return read_h5(path)
    model = files.read_binary(path, stored_pb2.Model(), "caffemodel")
    layers: list[stored_pb2.Layer | stored_pb2.V1Layer] = [*model.layer, *model.layers]
    holders = [layer for layer in layers if layer.blobs]
    names = numbered(text.as_name(layer.name) for layer in holders)
    with located(str(path)):
        return {name: decode_blobs(one.blobs) for name, one in zip(names, holders, strict=True)}


def decode_blobs(blobs: Iterable[stored_pb2.Array]) -> LayerWeights:
    """Return one layer's arrays by their position."""
    return {index: arrays.decode(blob) for index, blob in enumerate(blobs)}


def write(
    path: files.FileName, net_name: str, layers: Iterable[SavedLayer], notes: Iterable[bytes] = ()
) -> None:
    """Write a binary caffemodel, with the notes at its end."""
    model = stored_pb2.Model(name=net_name)
    for layer in layers:
        stored = model.layer.add()
        # The stored schema has no layer options, but keeps them as unknown fields.
        stored.MergeFromString(layer.spec.SerializeToString())
        del stored.blobs[:]
        stored.blobs.extend(arrays.encode(data, diff) for data, diff in layer.blobs)
    files.write_binary(path, model, notes)


def read_h5(path: files.FileName) -> Weights:
    """Return the parameters in an HDF5 model, whose datasets are named data/LAYER/POSITION."""
    weights: Weights = {}

    def visit(name: str, item: Any) -> None:
        layer, _, index = name.rpartition("/")  # A slash in a layer's name nests the groups.
        if hasattr(item, "shape") and index.isdecimal():
            array = arrays.StoredArray(np.array(item[()], np.float32))
            weights.setdefault(layer, {})[int(index)] = array

    with files.open_h5(path) as file:
        if not hasattr(file.get("data"), "visititems"):
            raise CaffeError(f"{path} is not a model: it has no group `data`")
        file["data"].visititems(visit)
    return weights


def write_h5(
    path: files.FileName, layers: Iterable[SavedLayer], notes: Iterable[bytes] = ()
) -> None:
    """Write an HDF5 model, with the notes at its end."""
    with files.completed(path) as partial:
        with files.open_h5(partial, "w") as file:
            _fill_h5(file, layers)
        model_notes.append(partial, notes)


def _fill_h5(file: Any, layers: Iterable[SavedLayer]) -> None:
    file.create_group("data")
    holders = [layer for layer in layers if layer.blobs]
    names = numbered(layer.spec.name for layer in holders)
    for name, layer in zip(names, holders, strict=True):
        for index, (data, diff) in enumerate(layer.blobs):
            file.require_group(f"data/{name}")[str(index)] = data
            if diff is not None:
                file.require_group(f"diff/{name}")[str(index)] = diff
