"""Feature maps stored by pixel: a matrix with a row for each pixel of each image, channels across.

The rows run through the images first, and then through the pixels. Moving a pixel therefore
copies one long block, and a product with the matrix serves all images at once.
"""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

from facecaffe.nets.onnx_export.graph import Scope, Value


class MapShape(NamedTuple):
    """The shape of one image's feature map."""

    channels: int
    height: int
    width: int


def from_planes(scope: Scope, planes: Value, shape: MapShape) -> Value:
    """N x C x H x W, stored by pixel."""
    moved = scope.op("Transpose", planes, perm=[2, 3, 0, 1])
    return scope.op("Reshape", moved, [-1, shape.channels])


def to_planes(scope: Scope, rows: Value, shape: MapShape) -> Value:
    """The reverse. OpenVINO transposes two axes twice as fast as four."""
    moved = scope.op("Transpose", _in_blocks(scope, rows, shape), perm=[1, 0])
    return scope.op("Reshape", moved, [-1, *shape])


def padded(scope: Scope, rows: Value, shape: MapShape, pads: Sequence[int]) -> Value:
    """The map with zeros above, to the left, below and to the right. Its shape is not kept."""
    if not any(pads):
        return rows
    above, left, below, right = pads
    image = scope.op("Reshape", rows, [shape.height, shape.width, -1])
    return scope.op("Pad", image, [above, left, 0, below, right, 0])


def windows(
    scope: Scope,
    rows: Value,
    shape: MapShape,
    size: Sequence[int],
    tops: np.ndarray,
    lefts: np.ndarray,
) -> Value:
    """The windows of that size which start at each of `tops` and each of `lefts`.

    The result has a row for each place in a window, which is a map by pixel with a pixel for each
    window. Beyond the map's edge, the edge is repeated.
    """
    down = np.add.outer(np.arange(size[0]), tops).clip(0, shape.height - 1)
    across = np.add.outer(np.arange(size[1]), lefts).clip(0, shape.width - 1)
    pixels = down[:, None, :, None] * shape.width + across[None, :, None, :]
    taken = scope.op("Gather", _in_blocks(scope, rows, shape), pixels.ravel().tolist(), axis=0)
    return scope.op("Reshape", taken, [size[0] * size[1], -1])


def _in_blocks(scope: Scope, rows: Value, shape: MapShape) -> Value:
    """The same values, with one row for each pixel."""
    return scope.op("Reshape", rows, [shape.height * shape.width, -1])
