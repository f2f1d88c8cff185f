"""The ONNX form of each stock layer type that a deploy net uses."""

from __future__ import annotations

import math

import numpy as np

from face_io.errors import InputError
from face_io.models.prototxt import depends_on_batch
from facecaffe.nets.onnx_export.graph import Converter, LayerView, Value
from facecaffe.nets.onnx_export.layers import windows

_BASE_E = -1  # What the `base` of Exp and Log is by default.


def _inner_product(layer: LayerView) -> Value:
    weight, *bias = layer.weights
    if layer.spec.inner_product_param.transpose:
        weight = weight.T
    rows = layer.reshape(layer.x, weight.shape)
    y = layer.op("Gemm", rows, weight, *bias, transB=1)
    top_shape = layer.top_shapes[0]
    return y if len(top_shape) == 2 else layer.reshape(y, top_shape)


def _batch_norm(layer: LayerView) -> Value:
    if depends_on_batch(layer.spec):
        raise InputError(
            "has use_global_stats: false, so it depends on the batch. Remove that line."
        )
    # Caffe stores running sums, and in a third blob the weight of all that went into them.
    mean_sum, variance_sum, total_weight = layer.weights
    factor = 1 / total_weight if total_weight.any() else 0
    mean = mean_sum * factor
    variance = variance_sum * factor
    scale = np.ones_like(mean)
    shift = np.zeros_like(mean)
    eps = layer.spec.batch_norm_param.eps
    return layer.op("BatchNormalization", layer.x, scale, shift, mean, variance, epsilon=eps)


def _broadcast_operands(layer: LayerView, axis: int) -> list[Value | np.ndarray]:
    """The second bottom, if there is one, and then the weights, each lined up with x at `axis`."""
    operands: list[Value | np.ndarray] = []
    if len(layer.inputs) == 2:
        shape = layer.aligned_shape(layer.bottom_shapes[1], axis)
        operands.append(layer.reshape(layer.inputs[1], shape))
    operands += [layer.aligned(array, axis) for array in layer.weights]
    return operands


def _scale(layer: LayerView) -> Value:
    scale, *bias = _broadcast_operands(layer, layer.spec.scale_param.axis)
    y = layer.op("Mul", layer.x, scale)
    return layer.op("Add", y, bias[0]) if bias else y


def _bias(layer: LayerView) -> Value:
    (bias,) = _broadcast_operands(layer, layer.spec.bias_param.axis)
    return layer.op("Add", layer.x, bias)


def _eltwise(layer: LayerView) -> Value:
    options = layer.spec.eltwise_param
    operators = {options.PROD: "Mul", options.SUM: "Add", options.MAX: "Max"}
    terms = layer.inputs
    if options.coeff and options.operation == options.SUM:
        terms = [layer.affine(x, coefficient) for x, coefficient in zip(terms, options.coeff)]
    y = terms[0]
    for term in terms[1:]:
        y = layer.op(operators[options.operation], y, term)
    return y


def _mvn(layer: LayerView) -> Value:
    options = layer.spec.mvn_param
    first_axis = 1 if options.across_channels else 2
    axes = list(range(first_axis, len(layer.x_shape)))
    centred = layer.op("Sub", layer.x, layer.op("ReduceMean", layer.x, axes=axes))
    if not options.normalize_variance:
        return centred
    variance = layer.op("ReduceMean", layer.op("Mul", centred, centred), axes=axes)
    spread = layer.affine(layer.op("Sqrt", variance), shift=options.eps)
    return layer.op("Div", centred, spread)


def _concat(layer: LayerView) -> Value:
    options = layer.spec.concat_param
    axis = options.concat_dim if options.HasField("concat_dim") else options.axis
    return layer.op("Concat", *layer.inputs, axis=layer.axis(axis))


def _slice(layer: LayerView) -> list[Value]:
    options = layer.spec.slice_param
    axis = layer.axis(options.slice_dim if options.HasField("slice_dim") else options.axis)
    sizes = [shape[axis] for shape in layer.top_shapes]
    if axis != 0:
        return layer.op_with_outputs("Split", len(sizes), layer.x, sizes, axis=axis)
    if len(set(sizes)) > 1:
        raise InputError("cuts the batch at fixed points, so the batch size cannot be free")
    return layer.op_with_outputs("Split", len(sizes), layer.x, axis=0)  # The parts are equal.


def _crop(layer: LayerView) -> Value:
    options = layer.spec.crop_param
    top_shape = layer.top_shapes[0]
    axes = list(range(layer.axis(options.axis), len(top_shape)))
    if 0 in axes:
        raise InputError("crops the batch, so the batch size cannot be free")
    starts = windows.per_axis(options.offset, len(axes), default=0)
    ends = [start + top_shape[axis] for start, axis in zip(starts, axes)]
    return layer.op("Slice", layer.x, starts, ends, axes)


def _reduction(layer: LayerView) -> Value:
    options = layer.spec.reduction_param
    first_axis = layer.axis(options.axis)
    if first_axis == 0:
        raise InputError("reduces over the batch, so the batch size cannot be free")
    operators = {
        options.SUM: "ReduceMean",  # ReduceSum alone takes its axes as an input in this opset.
        options.MEAN: "ReduceMean",
        options.ASUM: "ReduceL1",
        options.SUMSQ: "ReduceSumSquare",
    }
    scale = options.coeff
    if options.operation == options.SUM:
        scale *= math.prod(layer.x_shape[first_axis:])
    axes = list(range(first_axis, len(layer.x_shape)))
    y = layer.op(operators[options.operation], layer.x, axes=axes, keepdims=0)
    return layer.affine(y, scale)


def _power(layer: LayerView) -> Value:
    options = layer.spec.power_param
    y = layer.affine(layer.x, options.scale, options.shift)
    return y if options.power == 1 else layer.op("Pow", y, options.power)


def _exp(layer: LayerView) -> Value:
    options = layer.spec.exp_param
    log_base = 1 if options.base == _BASE_E else math.log(options.base)
    exponent = layer.affine(layer.x, options.scale * log_base, options.shift * log_base)
    return layer.op("Exp", exponent)


def _log(layer: LayerView) -> Value:
    options = layer.spec.log_param
    y = layer.op("Log", layer.affine(layer.x, options.scale, options.shift))
    return y if options.base == _BASE_E else layer.affine(y, 1 / math.log(options.base))


def _relu(layer: LayerView) -> Value:
    slope = layer.spec.relu_param.negative_slope
    return layer.op("LeakyRelu", layer.x, alpha=slope) if slope else layer.op("Relu", layer.x)


def _prelu(layer: LayerView) -> Value:
    channels = layer.x_shape[1]
    slopes = np.resize(layer.weights[0], channels)  # With `channel_shared`, Caffe stores only one.
    return layer.op("PRelu", layer.x, layer.aligned(slopes, axis=1))


def _bnll(layer: LayerView) -> Value:
    """max(x, 0) + softplus(-|x|), since OpenCV's Softplus overflows on large values."""
    positive_part = layer.op("Relu", layer.x)
    negated_size = layer.affine(layer.op("Abs", layer.x), -1)
    return layer.op("Add", positive_part, layer.op("Softplus", negated_size))


def _threshold(layer: LayerView) -> Value:
    excess = layer.affine(layer.x, shift=-layer.spec.threshold_param.threshold)
    return layer.op("Relu", layer.op("Sign", excess))


def _softmax(layer: LayerView) -> Value:
    return layer.op("Softmax", layer.x, axis=layer.axis(layer.spec.softmax_param.axis))


def _tile(layer: LayerView) -> Value:
    options = layer.spec.tile_param
    copies = [layer.x for _ in range(options.tiles)]
    return layer.op("Concat", *copies, axis=layer.axis(options.axis))


def _reshape(layer: LayerView) -> Value:
    return layer.reshape(layer.x, layer.top_shapes[0])


STOCK_LAYERS: dict[str, Converter] = {
    "AbsVal": lambda layer: layer.op("Abs", layer.x),
    "BNLL": _bnll,
    "BatchNorm": _batch_norm,
    "Bias": _bias,
    "Concat": _concat,
    "Convolution": windows.convolution,
    "Crop": _crop,
    "Deconvolution": windows.convolution,
    "Dropout": lambda layer: layer.x,
    "ELU": lambda layer: layer.op("Elu", layer.x, alpha=layer.spec.elu_param.alpha),
    "Eltwise": _eltwise,
    "Exp": _exp,
    "Flatten": _reshape,
    "InnerProduct": _inner_product,
    "LRN": windows.lrn,
    "Log": _log,
    "MVN": _mvn,
    "PReLU": _prelu,
    "Pooling": windows.pooling,
    "Power": _power,
    "ReLU": _relu,
    "Reduction": _reduction,
    "Reshape": _reshape,
    "Scale": _scale,
    "Sigmoid": lambda layer: layer.op("Sigmoid", layer.x),
    "Silence": lambda layer: [],
    "Slice": _slice,
    "Softmax": _softmax,
    "Split": lambda layer: [layer.x for _ in layer.spec.top],
    "TanH": lambda layer: layer.op("Tanh", layer.x),
    "Threshold": _threshold,
    "Tile": _tile,
}
