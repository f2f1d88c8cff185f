"""Finding our data layers in a loaded net, and letting go of what they hold."""

from __future__ import annotations

from typing import Any, Iterable

from caffe_layers.data.base import BatchData
from face_io.models.extras import is_engine


def our_data_layers(nets: Iterable[Any]) -> list[BatchData]:
    """Return the FaceData and KeypointData layers of these nets."""
    layers = []
    for net in nets:
        layers += [layer for layer in net.layers if isinstance(layer, BatchData)]
    return layers


def close_data_layers(nets: Iterable[Any]) -> None:
    """End the layers' loader processes, and close their files. The nets cannot run afterwards."""
    for layer in our_data_layers(nets):
        layer.close()
        if not is_engine():
            # Stock Caffe never frees a Python layer, which would keep its LMDB open for good.
            vars(layer).clear()
