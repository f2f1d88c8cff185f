"""The ONNX form of the layers that convert_prototxt writes for detectors and their backbones."""

from __future__ import annotations

import numpy as np

from facecaffe.nets.data_sources import our_options
from facecaffe.nets.onnx_export.graph import Converter, LayerView, Value
from facecaffe.nets.onnx_export.layers.detections import detection_output


def _permute(layer: LayerView) -> Value:
    order = our_options(layer.spec).full_order(len(layer.x_shape))
    return layer.op("Transpose", layer.x, perm=order)


def _scaled_normalize(layer: LayerView) -> Value:
    options = our_options(layer.spec)
    axes = list(range(1, len(layer.x_shape))) if options.across_spatial else [1]
    squares = layer.op("ReduceSumSquare", layer.x, axes=axes)
    unit = layer.op("Div", layer.x, layer.op("Sqrt", layer.affine(squares, shift=options.eps)))
    return layer.op("Mul", unit, layer.aligned(layer.weights[0].reshape(-1), axis=1))


def _prior_box(layer: LayerView) -> Value:
    return layer.op("Identity", our_options(layer.spec).priors(layer.bottom_shapes))


def _clip(layer: LayerView) -> Value:
    float32 = np.finfo(np.float32)
    least, most = np.clip(our_options(layer.spec).limits, float32.min, float32.max)
    return layer.op("Clip", layer.x, least, most)


def _swish(layer: LayerView) -> Value:
    gate = layer.op("Sigmoid", layer.affine(layer.x, our_options(layer.spec).beta))
    return layer.op("Mul", layer.x, gate)


def _interp(layer: LayerView) -> Value:
    """These are the layer's own two products, since runtimes differ in how they resize."""
    options = our_options(layer.spec)
    down, across = map(options.weights, layer.x_shape[2:], layer.top_shapes[0][2:])
    return layer.op("MatMul", down, layer.op("MatMul", layer.x, across.T))


def _roi_pooling(layer: LayerView) -> Value:
    regions = layer.reshape(layer.inputs[1], (-1, 5))
    scale = float(our_options(layer.spec).spatial_scale)
    grid = layer.top_shapes[0][2:]
    return layer.op("MaxRoiPool", layer.x, regions, pooled_shape=grid, spatial_scale=scale)


FORK_LAYERS: dict[str, Converter] = {
    "Clip": _clip,
    "DetectionOutput": detection_output,
    "Interp": _interp,
    "Permute": _permute,
    "PriorBox": _prior_box,
    "ROIPooling": _roi_pooling,
    "ScaledNormalize": _scaled_normalize,
    "Swish": _swish,
}
