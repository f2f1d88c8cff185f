"""The nodes of one convolution by Winograd's method, from a map by pixel to a map by pixel."""

from __future__ import annotations

import math
from typing import Sequence

import numpy as np

from facecaffe.nets.onnx_export.graph import Scope, Value
from facecaffe.nets.winograd import by_pixel, transforms
from facecaffe.nets.winograd.by_pixel import MapShape
from facecaffe.nets.winograd.plan import Tiling


def convolve(
    scope: Scope,
    rows: Value,
    shape: MapShape,
    weights: np.ndarray,
    pads: Sequence[int],
    tiling: Tiling,
) -> Value:
    """`rows` is the input, of that `shape`. `weights` and `pads` are as ONNX's Conv has them."""
    matrices = transforms.for_tile(tiling.height, tiling.width)
    points = math.prod(tiling.window)

    x = _windows(scope, rows, shape, pads, tiling)
    x = scope.op("MatMul", matrices.inputs, x)
    x = scope.op("Reshape", x, [points, -1, shape.channels])
    # OpenVINO wants weights by output channel, and would otherwise make itself such a copy.
    by_output = _transformed(weights, matrices.kernel)
    x = scope.op("MatMul", x, scope.op("Transpose", by_output, perm=[0, 2, 1]))
    x = scope.op("Reshape", x, [points, -1])
    x = scope.op("MatMul", matrices.outputs, x)
    return _joined(scope, x, tiling)


def _windows(
    scope: Scope, rows: Value, shape: MapShape, pads: Sequence[int], tiling: Tiling
) -> Value:
    """What an overhanging tile sees beyond the padding reaches only outputs that are dropped."""
    above, left, below, right = pads
    rows = by_pixel.padded(scope, rows, shape, pads)
    shape = MapShape(shape.channels, above + shape.height + below, left + shape.width + right)
    down, across = tiling.grid
    tops = tiling.height * np.arange(down)
    lefts = tiling.width * np.arange(across)
    return by_pixel.windows(scope, rows, shape, tiling.window, tops, lefts)


def _transformed(weights: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A matrix of output channels x input channels for each point of a window."""
    outputs, inputs, *_ = weights.shape
    kernels = weights.reshape(outputs * inputs, -1).T
    return (matrix @ kernels).reshape(-1, outputs, inputs)


def _joined(scope: Scope, tiles: Value, tiling: Tiling) -> Value:
    """The map by pixel, from a row for each place in a tile."""
    down, across = tiling.grid
    blocks = np.arange(tiling.height * tiling.width * down * across)
    by_place = blocks.reshape(tiling.height, tiling.width, down, across)
    in_the_map = by_place.transpose(2, 0, 3, 1).reshape(down * tiling.height, -1)
    wanted = in_the_map[: tiling.output.height, : tiling.output.width]

    x = scope.op("Reshape", tiles, [blocks.size, -1])
    x = scope.op("Gather", x, wanted.ravel().tolist(), axis=0)
    return scope.op("Reshape", x, [-1, tiling.output.channels])
