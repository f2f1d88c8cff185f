"""The ONNX form of our Python layers, as they run in TEST."""

from __future__ import annotations

import numpy as np

from caffe_layers.forks import unit_inner_product
from caffe_layers.maths import cosine_logits
from caffe_layers.maths.local import regions
from caffe_layers.maths.normalize import normalize
from facecaffe.nets.data_sources import our_options
from facecaffe.nets.onnx_export.graph import Converter, LayerView, Value


def _unit_and_norms(layer: LayerView, x: Value, eps: float) -> tuple[Value, Value]:
    squares = layer.op("ReduceSumSquare", x, axes=[1])
    norms = layer.op("Sqrt", layer.affine(squares, shift=eps))
    return layer.op("Div", x, norms), norms


def _l2_normalize(layer: LayerView) -> tuple[Value, Value]:
    return _unit_and_norms(layer, layer.x, our_options(layer.spec).eps)


def _flip(layer: LayerView) -> Value:
    y = layer.x
    for axis in our_options(layer.spec).axes:
        backwards = list(reversed(range(layer.x_shape[axis])))
        y = layer.op("Gather", y, backwards, axis=axis)
    return y


def _clamped_scale(layer: LayerView) -> Value:
    options = our_options(layer.spec)
    scale = np.asarray(np.clip(layer.weights[0], *options.limits))
    y = layer.op("Mul", layer.x, layer.aligned(scale, options.axis))
    if options.bias:
        y = layer.op("Add", y, layer.aligned(layer.weights[1], options.axis))
    return y


def _channel_scale(layer: LayerView) -> Value:
    batch_size, _, *positions = layer.x_shape
    scale = layer.reshape(layer.inputs[1], (batch_size, 1, *positions))
    return layer.op("Mul", layer.x, scale)


def _unit_inner_product(layer: LayerView) -> Value:
    weights, *bias = layer.weights
    class_rows, _ = normalize(weights, unit_inner_product.EPS)
    features = layer.reshape(layer.x, class_rows.shape)
    return layer.op("Gemm", features, class_rows, *bias, transB=1)


def _cosine_logits(layer: LayerView, scale: np.ndarray | float | None) -> Value:
    """With no `scale`, each feature's own length serves. No margin applies in TEST."""
    class_rows, _ = normalize(layer.weights[0], cosine_logits.EPS)
    features = layer.reshape(layer.x, class_rows.shape)
    if scale is not None:
        features, _ = _unit_and_norms(layer, features, cosine_logits.EPS)
        class_rows = class_rows * scale
    return layer.op("Gemm", features, class_rows, transB=1)


def _local_convolution(layer: LayerView) -> Value:
    """One convolution for each cell of the grid, joined into rows and then into the image."""
    weights, bias = layer.weights
    kernel_shape = weights.shape[3:]
    overhang = kernel_shape[0] - 1
    size = layer.top_shapes[0][2:]
    grid = our_options(layer.spec).grid or size

    cells = []
    for bank, (rows, columns) in enumerate(regions(size, grid)):
        starts = [rows.start, columns.start]
        ends = [rows.stop + overhang, columns.stop + overhang]
        part = layer.op("Slice", layer.x, starts, ends, [2, 3])
        cells.append(layer.op("Conv", part, weights[bank], bias[bank], kernel_shape=kernel_shape))

    cells_per_row = grid[1]
    bands = []
    for first in range(0, len(cells), cells_per_row):
        bands.append(layer.op("Concat", *cells[first : first + cells_per_row], axis=3))
    return layer.op("Concat", *bands, axis=2)


OUR_LAYERS: dict[str, Converter] = {
    "ArcFace": lambda layer: _cosine_logits(layer, our_options(layer.spec).scale),
    "ChannelScale": _channel_scale,
    "ClampedScale": _clamped_scale,
    "CosFace": lambda layer: _cosine_logits(layer, our_options(layer.spec).scale),
    "Flip": _flip,
    "L2Normalize": _l2_normalize,
    "LabelSpecificAdd": lambda layer: layer.x,
    "LocalConvolution": _local_convolution,
    "NormFace": lambda layer: _cosine_logits(layer, scale=layer.weights[1]),
    "SphereFace": lambda layer: _cosine_logits(layer, scale=None),
    "UnitInnerProduct": _unit_inner_product,
}
