"""The ONNX form of the stock layers that slide a window over an image."""

from __future__ import annotations

from typing import Any, NamedTuple, Sequence

import numpy as np

from face_io.errors import InputError
from facecaffe.nets.onnx_export.graph import LayerView, Value


def per_axis(given: int | Sequence[int], axes: int, default: int) -> list[int]:
    """Caffe takes one value for all axes, one for each, or none."""
    values = np.ravel(given).tolist() or [default]
    return values * axes if len(values) == 1 else values


def _by_side(options: Any, name: str) -> list[int] | None:
    """The values of NAME_h and NAME_w, if the option is given in that form."""
    sides = [f"{name}_h", f"{name}_w"]
    if not any(options.HasField(side) for side in sides):
        return None
    return [getattr(options, side) for side in sides]


def convolution(layer: LayerView) -> list[Value]:
    """Convolution or Deconvolution, with a top for each bottom."""
    options = layer.spec.convolution_param
    if layer.axis(options.axis) != 1:
        raise InputError("can be exported only with its channels on axis 1")
    kernel_shape = layer.weights[0].shape[2:]
    axes = len(kernel_shape)
    pads = _by_side(options, "pad") or per_axis(options.pad, axes, default=0)
    attributes = {
        "group": options.group,
        "kernel_shape": kernel_shape,
        "strides": _by_side(options, "stride") or per_axis(options.stride, axes, default=1),
        "pads": [*pads, *pads],  # ONNX lists the near sides, and then the far sides.
        "dilations": per_axis(options.dilation, axes, default=1),
    }
    operator = "Conv" if layer.spec.type == "Convolution" else "ConvTranspose"
    return [layer.op(operator, x, *layer.weights, **attributes) for x in layer.inputs]


class _PoolingAxis(NamedTuple):
    """How the windows lie along the height, or along the width."""

    size: int
    windows: int
    kernel: int
    stride: int
    pad: int

    @property
    def far_pad(self) -> int:
        """How far the last window reaches beyond the image. Caffe rounds their number up."""
        last_end = (self.windows - 1) * self.stride + self.kernel - self.pad
        return max(last_end - self.size, 0)

    @property
    def far_pad_for_any_size(self) -> int:
        """With this much, rounding down gives Caffe's number of windows whatever the size.

        Caffe rounds up, but leaves out a window that would start beyond the image.
        """
        return min(self.pad + self.stride - 1, self.kernel - 1)

    def counted_lengths(self) -> np.ndarray:
        """Caffe averages over the part of each window that is on the image or its own padding."""
        starts = self.stride * np.arange(self.windows)
        return np.minimum(self.size + 2 * self.pad - starts, self.kernel)


def pooling(layer: LayerView) -> Value:
    """MAX or AVE Pooling, with explicit padding for the windows that Caffe lets overhang."""
    options = layer.spec.pooling_param
    if options.pool == options.STOCHASTIC or len(layer.spec.top) > 1:
        raise InputError("can be exported only as MAX or AVE pooling with one top")
    if layer.has_free_size:
        return _pooling_of_any_size(layer)
    down, across = _pooling_axes(layer)
    if down.far_pad >= down.kernel or across.far_pad >= across.kernel:
        raise InputError("has a window that lies wholly outside the image")

    near_pads = [down.pad, across.pad]
    far_pads = [down.far_pad, across.far_pad]
    windows = {
        "kernel_shape": [down.kernel, across.kernel],
        "strides": [down.stride, across.stride],
    }
    if options.pool == options.MAX:
        return layer.op("MaxPool", layer.x, pads=[*near_pads, *far_pads], **windows)
    if not any(near_pads) and not any(far_pads):
        return layer.op("AveragePool", layer.x, **windows)

    # ONNX now divides by the whole window's area, so the result is rescaled to Caffe's areas.
    padded = layer.op("Pad", layer.x, [0, 0, *near_pads, 0, 0, *far_pads])
    means = layer.op("AveragePool", padded, **windows)
    counted_areas = np.outer(down.counted_lengths(), across.counted_lengths())
    return layer.op("Mul", means, down.kernel * across.kernel / counted_areas[None, None])


def _pooling_of_any_size(layer: LayerView) -> Value:
    options = layer.spec.pooling_param
    is_max = options.pool == options.MAX
    if options.global_pooling:
        return layer.op("GlobalMaxPool" if is_max else "GlobalAveragePool", layer.x)
    axes = _pooling_axes(layer)
    near_pads = [axis.pad for axis in axes]
    far_pads = [axis.far_pad_for_any_size for axis in axes]
    if not any(near_pads) and any(axis.stride > axis.kernel for axis in axes):
        raise InputError("has a window that lies wholly outside the image at some sizes")
    windows = {
        "kernel_shape": [axis.kernel for axis in axes],
        "strides": [axis.stride for axis in axes],
    }
    if is_max:
        return layer.op("MaxPool", layer.x, pads=[*near_pads, *far_pads], **windows)

    # Caffe counts its own padding in a window's area, and the overhang not. Pooling an image
    # of ones, padded likewise, gives the share of each window that counts.
    ones = layer.affine(layer.op("Slice", layer.x, [0], [1], [1]), scale=0, shift=1)
    own_pads = [0, 0, *near_pads, 0, 0, *near_pads]
    counted = layer.op("Pad", ones, own_pads, 1.0)
    overhangs = [far - near for far, near in zip(far_pads, near_pads)]
    shares = layer.op(
        "AveragePool", counted, pads=[0, 0, *overhangs], count_include_pad=1, **windows
    )
    means = layer.op(
        "AveragePool", layer.x, pads=[*near_pads, *far_pads], count_include_pad=1, **windows
    )
    return layer.op("Div", means, shares)


def _pooling_axes(layer: LayerView) -> list[_PoolingAxis]:
    options = layer.spec.pooling_param
    sizes = layer.x_shape[2:]
    windows = layer.top_shapes[0][2:]
    if options.global_pooling:
        kernels = list(sizes)
    else:
        kernels = _by_side(options, "kernel") or [options.kernel_size, options.kernel_size]
    strides = _by_side(options, "stride") or [options.stride, options.stride]
    pads = _by_side(options, "pad") or [options.pad, options.pad]
    return [_PoolingAxis(*values) for values in zip(sizes, windows, kernels, strides, pads)]


def lrn(layer: LayerView) -> Value:
    """Local response normalisation. ONNX has only the kind that runs across channels."""
    options = layer.spec.lrn_param
    size = options.local_size
    if options.norm_region == options.ACROSS_CHANNELS:
        return layer.op(
            "LRN", layer.x, size=size, alpha=options.alpha, beta=options.beta, bias=options.k
        )
    pads = [0, 0, size // 2, size // 2]
    squares = layer.op("Pad", layer.op("Mul", layer.x, layer.x), [*pads, *pads])
    means = layer.op("AveragePool", squares, kernel_shape=[size, size])
    scale = layer.affine(means, options.alpha, 1)
    return layer.op("Mul", layer.x, layer.op("Pow", scale, -options.beta))
