"""Checks on a caffemodel. Stock Caffe ignores layers that it lacks, and aborts on a bad shape."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Collection, Dict, Iterator, List, NamedTuple, Tuple

import numpy as np
from google.protobuf.message import DecodeError

from face_io.errors import InputError, first_few
from face_io.h5 import open_h5
from face_io.models.extras import blob_values, caffemodel_message

LayerShapes = Dict[str, List[Tuple[int, ...]]]  # The shapes of each layer's parameters.


class _Parameter(NamedTuple):
    layer: str
    shape: tuple[int, ...]
    unread_values: Any  # An h5 dataset or a BlobProto, which costs nothing until it is read.


class Comparison(NamedTuple):
    """A net's layers that take weights, by what a caffemodel has for them."""

    fitting: list[str]
    misfitting: list[str]  # The file has other shapes for these.
    missing: list[str]
    needed: LayerShapes
    stored: LayerShapes

    def describe_misfit(self, layer: str, file: object) -> str:
        return (
            f"layer {layer!r} needs weights of shape {self.needed[layer]}, "
            f"but {file} holds {self.stored[layer]}"
        )


def is_h5(path: Path) -> bool:
    """Caffe too tells the two formats of a caffemodel by the name's ending."""
    return path.suffix == ".h5"


def read_shapes(path: Path) -> LayerShapes:
    """The shapes of the parameters of each layer in the caffemodel."""
    shapes: LayerShapes = {}
    for parameter in _parameters(path):
        shapes.setdefault(parameter.layer, []).append(parameter.shape)
    return shapes


def read_values(path: Path, layers: Collection[str]) -> dict[str, list[np.ndarray]]:
    """The parameters of those of `layers` that the caffemodel has."""
    values: dict[str, list[np.ndarray]] = {}
    for layer, shape, unread in _parameters(path):
        if layer not in layers:
            continue
        array = unread[()] if is_h5(path) else blob_values(unread)
        is_scalar = not all(shape)  # A blob with no axes reads as one of four axes of size 0.
        values.setdefault(layer, []).append(array.reshape(() if is_scalar else shape))
    return values


def needed_shapes(net: Any) -> LayerShapes:
    """The shapes of the parameters of each layer of a `caffe.Net`."""
    return {name: [tuple(blob.shape) for blob in blobs] for name, blobs in net.params.items()}


def fit(needed: list[tuple[int, ...]], stored: list[tuple[int, ...]]) -> bool:
    """Whether Caffe would load parameters of the `stored` shapes into a layer."""
    return list(map(_essential, needed)) == list(map(_essential, stored))


def compare(net: Any, stored: LayerShapes) -> Comparison:
    """Hold a `caffe.Net` against the shapes in a caffemodel, from `read_shapes`."""
    comparison = Comparison([], [], [], needed_shapes(net), stored)
    for layer, shapes in comparison.needed.items():
        if not stored.get(layer):
            comparison.missing.append(layer)
        elif fit(shapes, stored[layer]):
            comparison.fitting.append(layer)
        else:
            comparison.misfitting.append(layer)
    return comparison


def check_covers(path: Path, stored: LayerShapes, net: Any, remedy: str) -> None:
    """Raise unless `stored` has fitting weights for every layer of `net` that takes any."""
    comparison = compare(net, stored)
    if comparison.missing:
        layers = first_few(comparison.missing)
        raise InputError(f"{path} has no weights for the layers {layers}. {remedy}")
    if comparison.misfitting:
        raise InputError(f"{comparison.describe_misfit(comparison.misfitting[0], path)}. {remedy}")


def _parameters(path: Path) -> Iterator[_Parameter]:
    return _h5_parameters(path) if is_h5(path) else _protobuf_parameters(path)


def _h5_parameters(path: Path) -> Iterator[_Parameter]:
    """Each is a dataset named data/LAYER/INDEX, and a layer's name may have slashes of its own."""
    with open_h5(path) as file:
        names: list[str] = []
        file.visit(names.append)
        for name in names:
            group, _, rest = name.partition("/")
            if group == "data" and hasattr(file[name], "shape"):
                layer = rest.rpartition("/")[0]
                yield _Parameter(layer, file[name].shape, file[name])


def _protobuf_parameters(path: Path) -> Iterator[_Parameter]:
    try:
        model = caffemodel_message().FromString(path.read_bytes())
    except DecodeError:
        raise InputError(f"{path} is not a caffemodel, or it is cut off or damaged") from None
    for layer in [*model.layer, *model.layers]:
        for blob in layer.blobs:
            old_shape = (blob.num, blob.channels, blob.height, blob.width)
            yield _Parameter(layer.name, tuple(blob.shape.dim) or old_shape, blob)


def _essential(shape: tuple[int, ...]) -> list[int]:
    """The sizes that matter: old files pad shapes with ones, and a scalar has no sizes at all."""
    return [size for size in shape if size > 1]
