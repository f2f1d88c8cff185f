"""Checks on a caffemodel. Stock Caffe ignores layers that it lacks, and aborts on a bad shape."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Collection, Dict, Iterator, List, Tuple

import numpy as np
from google.protobuf.message import DecodeError

from face_io.errors import InputError, first_few
from face_io.h5 import open_h5
from face_io.models.extras import blob_values, caffemodel_message

LayerShapes = Dict[str, List[Tuple[int, ...]]]


def _parameters(path: Path) -> Iterator[tuple[str, tuple[int, ...], Any]]:
    """Each one's layer, shape and values, which cost nothing until they are read."""
    if path.suffix == ".h5":
        with open_h5(path) as file:
            names: list[str] = []
            file.visit(names.append)
            for name in names:
                if name.startswith("data/") and hasattr(item := file[name], "shape"):
                    yield name[len("data/") :].rpartition("/")[0], item.shape, item
        return
    try:
        model = caffemodel_message().FromString(path.read_bytes())
    except DecodeError:
        raise InputError(f"{path} is not a caffemodel, or it is cut off or damaged") from None
    for layer in [*model.layer, *model.layers]:
        for blob in layer.blobs:
            old_shape = blob.num, blob.channels, blob.height, blob.width
            yield layer.name, tuple(blob.shape.dim) or old_shape, blob


def read_shapes(path: Path) -> LayerShapes:
    """The shapes of the parameters of each layer in the file."""
    shapes: LayerShapes = {}
    for layer, shape, _ in _parameters(path):
        shapes.setdefault(layer, []).append(shape)
    return shapes


def read_values(path: Path, layers: Collection[str]) -> dict[str, list[np.ndarray]]:
    values: dict[str, list[np.ndarray]] = {}
    for layer, shape, item in _parameters(path):
        if layer in layers:
            array = item[()] if path.suffix == ".h5" else blob_values(item)
            values.setdefault(layer, []).append(array.reshape(shape if all(shape) else ()))
    return values


def needed_shapes(net: Any) -> LayerShapes:
    return {name: [tuple(blob.shape) for blob in blobs] for name, blobs in net.params.items()}


def fit(needed: list[tuple[int, ...]], stored: list[tuple[int, ...]]) -> bool:
    return list(map(_essential, needed)) == list(map(_essential, stored))


def check_covers(path: Path, stored: LayerShapes, net: Any, remedy: str) -> None:
    """Raise unless `stored` has fitting weights for every layer of `net` that takes any."""
    needed = needed_shapes(net)
    missing = [name for name in needed if not stored.get(name)]
    if missing:
        raise InputError(f"{path} has no weights for the layers {first_few(missing)}. {remedy}")
    for name, shapes in needed.items():
        if not fit(shapes, stored[name]):
            raise InputError(
                f"layer {name!r} needs weights of shape {shapes}, "
                f"but {path} holds {stored[name]}. {remedy}"
            )


def _essential(shape: tuple[int, ...]) -> list[int]:
    """Old files pad shapes with ones, and a scalar has no sizes at all."""
    return [size for size in shape if size > 1]
