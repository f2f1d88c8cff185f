"""The ONNX form of our Python layers, as they run in TEST."""

from __future__ import annotations

from typing import Any

import numpy as np

import caffe_layers
from caffe_layers.forks import unit_inner_product
from caffe_layers.maths import cosine_logits
from caffe_layers.maths.local import regions
from caffe_layers.maths.normalize import normalize
from caffe_layers.options import parse_options
from facecaffe.nets.onnx_export.graph import LayerView, Value
from facecaffe.nets.onnx_export.stock_layers import Converter


def _options(v: LayerView) -> Any:
    python = v.spec.python_param
    return parse_options(python.param_str, getattr(caffe_layers, python.layer).options_type)


def _unit(v: LayerView, x: Value, eps: float) -> list[Value]:
    norms = v.op("Sqrt", v.affine(v.op("ReduceSumSquare", x, axes=[1]), 1, eps))
    return [v.op("Div", x, norms), norms]


def _flip(v: LayerView) -> Value:
    y = v.x
    for axis in _options(v).axes:
        y = v.op("Gather", y, list(range(v.shapes[0][axis]))[::-1], axis=axis)
    return y


def _clamped_scale(v: LayerView) -> Value:
    options, (scale, *bias) = _options(v), v.weights
    scale = np.clip(
        scale, -np.inf if options.min_value is None else options.min_value, options.max_value
    )
    y = v.op("Mul", v.x, v.aligned(np.asarray(scale), options.axis))
    return v.op("Add", y, v.aligned(bias[0], options.axis)) if bias else y


def _unit_inner_product(v: LayerView) -> Value:
    rows = normalize(v.weights[0], unit_inner_product.EPS)[0]
    return v.op("Gemm", v.reshape(v.x, rows.shape), rows, *v.weights[1:], transB=1)


def _cosine_classifier(v: LayerView) -> Value:
    kind, rows = v.spec.python_param.layer, normalize(v.weights[0], cosine_logits.EPS)[0]
    x = v.reshape(v.x, rows.shape)
    if kind != "SphereFace":
        x = _unit(v, x, cosine_logits.EPS)[0]
        rows = rows * (v.weights[1] if kind == "NormFace" else _options(v).scale)
    return v.op("Gemm", x, rows, transB=1)


def _local_convolution(v: LayerView) -> Value:
    (weights, bias), size = v.weights, v.top_shapes[0][2:]
    grid, reach = _options(v).grid or size, weights.shape[3] - 1
    cells = []
    for bank, (rows, columns) in enumerate(regions(size, grid)):
        part = v.op(
            "Slice",
            v.x,
            [rows.start, columns.start],
            [rows.stop + reach, columns.stop + reach],
            [2, 3],
        )
        cells.append(v.op("Conv", part, weights[bank], bias[bank], kernel_shape=weights.shape[3:]))
    bands = [v.op("Concat", *cells[n : n + grid[1]], axis=3) for n in range(0, len(cells), grid[1])]
    return v.op("Concat", *bands, axis=2)


def _channel_scale(v: LayerView) -> Value:
    return v.op("Mul", v.x, v.reshape(v.inputs[1], (0, 1, *v.shapes[0][2:])))


OUR_LAYERS: dict[str, Converter] = {
    "ChannelScale": _channel_scale,
    "ClampedScale": _clamped_scale,
    "Flip": _flip,
    "L2Normalize": lambda v: _unit(v, v.x, _options(v).eps),
    "LabelSpecificAdd": lambda v: v.x,
    "LocalConvolution": _local_convolution,
    "UnitInnerProduct": _unit_inner_product,
    **dict.fromkeys(["NormFace", "CosFace", "ArcFace", "SphereFace"], _cosine_classifier),
}
