"""The ONNX form of each stock layer type that a deploy net uses."""

from __future__ import annotations

import functools
import math
from typing import Any, Callable, Sequence, Union

import numpy as np

from face_io.errors import InputError
from facecaffe.nets.onnx_export.graph import LayerView, Value

Converter = Callable[[LayerView], Union[Value, Sequence[Value]]]


def _per_axis(options: Any, field: str, prefix: str, axes: int, default: int) -> list[int]:
    if prefix and (options.HasField(f"{prefix}_h") or options.HasField(f"{prefix}_w")):
        return [getattr(options, f"{prefix}_h"), getattr(options, f"{prefix}_w")]
    values = np.ravel(getattr(options, field)).tolist() or [default]
    return values * (axes // len(values))


def _convolution(v: LayerView) -> list[Value]:
    options, kernel = v.spec.convolution_param, v.weights[0].shape[2:]
    if v.axis(options.axis) != 1:
        raise InputError("can be exported only with its channels on axis 1")
    geometry = {
        "kernel_shape": kernel,
        "strides": _per_axis(options, "stride", "stride", len(kernel), 1),
        "pads": _per_axis(options, "pad", "pad", len(kernel), 0) * 2,
        "dilations": _per_axis(options, "dilation", "", len(kernel), 1),
    }
    kind = "Conv" if v.spec.type == "Convolution" else "ConvTranspose"
    return [v.op(kind, x, *v.weights, group=options.group, **geometry) for x in v.inputs]


def _inner_product(v: LayerView) -> Value:
    weight, *bias = v.weights
    weight = weight.T if v.spec.inner_product_param.transpose else weight
    y = v.op("Gemm", v.reshape(v.x, weight.shape), weight, *bias, transB=1)
    return y if len(v.top_shapes[0]) == 2 else v.reshape(y, v.top_shapes[0])


def _pooling(v: LayerView) -> Value:
    """Caffe rounds the number of windows up, which becomes explicit padding at the far sides."""
    options = v.spec.pooling_param
    if options.pool == options.STOCHASTIC or len(v.spec.top) > 1:
        raise InputError("can be exported only as MAX or AVE pooling with one top")
    size, counts = np.array(v.shapes[0][2:]), np.array(v.top_shapes[0][2:])
    kernel = (
        size
        if options.global_pooling
        else np.array(_per_axis(options, "kernel_size", "kernel", 2, 0))
    )
    stride, pad = (np.array(_per_axis(options, name, name, 2, 0)) for name in ("stride", "pad"))
    beyond = np.maximum((counts - 1) * stride + kernel - size - pad, 0)
    if (beyond >= kernel).any():
        raise InputError("has a window that lies wholly outside the image")
    windows = {"kernel_shape": kernel.tolist(), "strides": stride.tolist()}
    if options.pool == options.MAX:
        return v.op("MaxPool", v.x, pads=[*pad.tolist(), *beyond.tolist()], **windows)
    if not pad.any() and not beyond.any():
        return v.op("AveragePool", v.x, **windows)
    y = v.op("AveragePool", v.op("Pad", v.x, [0, 0, *pad, 0, 0, *beyond]), **windows)
    reach = [
        np.minimum(n + 2 * p - s * np.arange(c), k)
        for n, p, s, c, k in zip(size, pad, stride, counts, kernel)
    ]
    return v.op("Mul", y, kernel.prod() / np.outer(*reach)[None, None])


def _batch_norm(v: LayerView) -> Value:
    options, (mean, variance, total) = v.spec.batch_norm_param, v.weights
    if options.HasField("use_global_stats") and not options.use_global_stats:
        raise InputError(
            "has use_global_stats: false, so it depends on the batch. Remove that line."
        )
    factor = 1 / total if total.any() else total
    fixed = np.ones_like(mean), np.zeros_like(mean), mean * factor, variance * factor
    return v.op("BatchNormalization", v.x, *fixed, epsilon=options.eps)


def _scale_or_bias(v: LayerView) -> Value:
    is_scale = v.spec.type == "Scale"
    axis = v.spec.scale_param.axis if is_scale else v.spec.bias_param.axis
    operands: list[Any] = [v.aligned(array, axis) for array in v.weights]
    if len(v.inputs) == 2:
        shape = list(v.aligned(np.empty(v.shapes[1]), axis).shape)
        operands.insert(0, v.reshape(v.inputs[1], shape))
    y = v.x
    for kind, operand in zip(["Mul", "Add"] if is_scale else ["Add"], operands):
        y = v.op(kind, y, operand)
    return y


def _eltwise(v: LayerView) -> Value:
    options = v.spec.eltwise_param
    kind = {options.PROD: "Mul", options.SUM: "Add", options.MAX: "Max"}[options.operation]
    weighted = options.coeff and kind == "Add"
    terms = [v.affine(x, c, 0) for x, c in zip(v.inputs, options.coeff)] if weighted else v.inputs
    return functools.reduce(functools.partial(v.op, kind), terms)


def _lrn(v: LayerView) -> Value:
    options, size = v.spec.lrn_param, v.spec.lrn_param.local_size
    if options.norm_region == options.ACROSS_CHANNELS:
        return v.op("LRN", v.x, size=size, alpha=options.alpha, beta=options.beta, bias=options.k)
    squares = v.op("Pad", v.op("Mul", v.x, v.x), [0, 0, size // 2, size // 2] * 2)
    scale = v.affine(v.op("AveragePool", squares, kernel_shape=[size, size]), options.alpha, 1)
    return v.op("Mul", v.x, v.op("Pow", scale, -options.beta))


def _mvn(v: LayerView) -> Value:
    options = v.spec.mvn_param
    axes = list(range(1 if options.across_channels else 2, len(v.shapes[0])))
    y = v.op("Sub", v.x, v.op("ReduceMean", v.x, axes=axes))
    if not options.normalize_variance:
        return y
    spread = v.op("Sqrt", v.op("ReduceMean", v.op("Mul", y, y), axes=axes))
    return v.op("Div", y, v.affine(spread, 1, options.eps))


def _concat(v: LayerView) -> Value:
    options = v.spec.concat_param
    axis = options.concat_dim if options.HasField("concat_dim") else options.axis
    return v.op("Concat", *v.inputs, axis=v.axis(axis))


def _slice(v: LayerView) -> list[Value]:
    options = v.spec.slice_param
    axis = v.axis(options.slice_dim if options.HasField("slice_dim") else options.axis)
    sizes = [shape[axis] for shape in v.top_shapes]
    if axis == 0 and len(set(sizes)) > 1:
        raise InputError("cuts the batch at fixed points, so the batch size cannot be free")
    return v.ops("Split", len(sizes), v.x, *([sizes] if axis else []), axis=axis)


def _crop(v: LayerView) -> Value:
    options, shape = v.spec.crop_param, v.top_shapes[0]
    axes = list(range(v.axis(options.axis), len(shape)))
    starts = _per_axis(options, "offset", "", len(axes), 0)
    if 0 in axes:
        raise InputError("crops the batch, so the batch size cannot be free")
    return v.op("Slice", v.x, starts, [start + shape[a] for start, a in zip(starts, axes)], axes)


def _reduction(v: LayerView) -> Value:
    options = v.spec.reduction_param
    kinds = {
        options.SUM: "Mean",
        options.MEAN: "Mean",
        options.ASUM: "L1",
        options.SUMSQ: "SumSquare",
    }
    axes = list(range(v.axis(options.axis), len(v.shapes[0])))
    count = math.prod(v.shapes[0][axes[0] :]) if options.operation == options.SUM else 1
    if not axes[0]:
        raise InputError("reduces over the batch, so the batch size cannot be free")
    y = v.op(f"Reduce{kinds[options.operation]}", v.x, axes=axes, keepdims=0)
    return v.affine(y, options.coeff * count, 0)


def _power(v: LayerView) -> Value:
    options = v.spec.power_param
    y = v.affine(v.x, options.scale, options.shift)
    return y if options.power == 1 else v.op("Pow", y, options.power)


def _exp(v: LayerView) -> Value:
    options = v.spec.exp_param
    log_base = 1 if options.base == -1 else math.log(options.base)
    return v.op("Exp", v.affine(v.x, options.scale * log_base, options.shift * log_base))


def _log(v: LayerView) -> Value:
    options = v.spec.log_param
    y = v.op("Log", v.affine(v.x, options.scale, options.shift))
    return y if options.base == -1 else v.affine(y, 1 / math.log(options.base), 0)


def _relu(v: LayerView) -> Value:
    slope = v.spec.relu_param.negative_slope
    return v.op("LeakyRelu", v.x, alpha=slope) if slope else v.op("Relu", v.x)


def _bnll(v: LayerView) -> Value:
    """OpenCV's Softplus overflows on large values, so it gets negative ones only."""
    return v.op("Add", v.op("Relu", v.x), v.op("Softplus", v.affine(v.op("Abs", v.x), -1, 0)))


def _tile(v: LayerView) -> Value:
    return v.op("Concat", *[v.x] * v.spec.tile_param.tiles, axis=v.axis(v.spec.tile_param.axis))


STOCK_LAYERS: dict[str, Converter] = {
    "AbsVal": lambda v: v.op("Abs", v.x),
    "BNLL": _bnll,
    "BatchNorm": _batch_norm,
    "Bias": _scale_or_bias,
    "Concat": _concat,
    "Convolution": _convolution,
    "Crop": _crop,
    "Deconvolution": _convolution,
    "Dropout": lambda v: v.x,
    "ELU": lambda v: v.op("Elu", v.x, alpha=v.spec.elu_param.alpha),
    "Eltwise": _eltwise,
    "Exp": _exp,
    "Flatten": lambda v: v.reshape(v.x, v.top_shapes[0]),
    "InnerProduct": _inner_product,
    "LRN": _lrn,
    "Log": _log,
    "MVN": _mvn,
    "PReLU": lambda v: v.op("PRelu", v.x, v.aligned(np.resize(v.weights[0], v.shapes[0][1]), 1)),
    "Pooling": _pooling,
    "Power": _power,
    "ReLU": _relu,
    "Reduction": _reduction,
    "Reshape": lambda v: v.reshape(v.x, v.top_shapes[0]),
    "Scale": _scale_or_bias,
    "Sigmoid": lambda v: v.op("Sigmoid", v.x),
    "Silence": lambda v: [],
    "Slice": _slice,
    "Softmax": lambda v: v.op("Softmax", v.x, axis=v.axis(v.spec.softmax_param.axis)),
    "Split": lambda v: [v.x] * len(v.spec.top),
    "TanH": lambda v: v.op("Tanh", v.x),
    "Threshold": lambda v: v.op(
        "Relu", v.op("Sign", v.affine(v.x, 1, -v.spec.threshold_param.threshold))
    ),
    "Tile": _tile,
}
