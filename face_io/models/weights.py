"""Checks on a caffemodel. Stock Caffe ignores layers that it lacks, and aborts on a bad shape."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Dict, List, Tuple

from google.protobuf.message import DecodeError

from face_io.errors import InputError, first_few
from face_io.h5 import open_h5
from face_io.models.extras import caffemodel_message

LayerShapes = Dict[str, List[Tuple[int, ...]]]


def read_shapes(path: Path) -> LayerShapes:
    """The shapes of the parameters of each layer in the file."""
    if path.suffix == ".h5":
        return _read_h5_shapes(path)
    try:
        model = caffemodel_message().FromString(path.read_bytes())
    except DecodeError:
        raise InputError(f"{path} is not a caffemodel, or it is cut off or damaged") from None
    layers: list[Any] = [*model.layer, *model.layers]
    return {
        layer.name: [
            tuple(blob.shape.dim) or (blob.num, blob.channels, blob.height, blob.width)
            for blob in layer.blobs
        ]
        for layer in layers
    }


def _read_h5_shapes(path: Path) -> LayerShapes:
    shapes: LayerShapes = {}

    def visit(name: str, item: Any) -> None:
        if name.startswith("data/") and hasattr(item, "shape"):
            shapes.setdefault(name[len("data/") :].rpartition("/")[0], []).append(item.shape)

    with open_h5(path) as file:
        file.visititems(visit)
    return shapes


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
