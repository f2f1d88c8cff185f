"""What the activations, poolings and resizings of forks and of BVLC's master become."""

from __future__ import annotations

import math
from typing import Any

from caffe.proto.caffe_pb2 import LayerParameter, PoolingParameter
from face_io.errors import InputError
from facecaffe.nets.convert.fork_options import ForkOptions, parse_layer
from facecaffe.nets.convert.rewriting import (
    Chain,
    Rewriter,
    as_our_layer,
    block_with,
    works_in_place,
)
from facecaffe.nets.outline import Field

_MOST_GROUPS = 1 << 12  # Each becomes a blob.


def _depthwise(layer: Field) -> LayerParameter:
    spec = parse_layer(layer)
    spec.type = "Convolution"
    options = spec.convolution_param
    options.engine = options.CAFFE  # cuDNN is very slow with many groups.
    return spec


def _relu6(layer: Field) -> LayerParameter:
    # Some forks give it ReLU's block. Of those that take a slope, some ignore it.
    block = "relu_param" if layer.has("relu_param") else "relu6_param"
    options = ForkOptions.taken_from(layer, block)
    options.require(negative_slope=0.0)
    options.take("engine", "")
    return as_our_layer(layer, options, "Clip", min=0, max=6)


def _clip(layer: Field) -> LayerParameter:
    options = ForkOptions.taken_from(layer, "clip_param")
    limits = options.take_given(min=float, max=float)
    if len(limits) < 2:
        raise InputError("needs both a min and a max in its clip_param")
    finite_limits = {name: limit for name, limit in limits.items() if not math.isinf(limit)}
    return as_our_layer(layer, options, "Clip", **finite_limits)


def _swish(layer: Field) -> LayerParameter | list[LayerParameter]:
    options = ForkOptions.taken_from(layer, "swish_param")
    beta = options.take("beta", 1.0)
    if works_in_place(layer):  # Stock layers would need x after they had overwritten it.
        return as_our_layer(layer, options, "Swish", beta=beta)
    chain = Chain(layer, options)
    (x,) = chain.whole.bottom
    steep = x if beta == 1 else chain.step("steep", "Power", x, power_param={"scale": beta})
    gate = chain.step("gate", "Sigmoid", steep)
    return chain.end("Eltwise", x, gate, eltwise_param={"operation": "PROD"})


def _axpy(layer: Field) -> list[LayerParameter]:
    """a x + y, where a has one factor for each image and channel."""
    chain = Chain(layer, ForkOptions.taken_from(layer, "axpy_param"), bottoms=3)
    a, x, y = chain.whole.bottom
    factors = chain.step("factors", "Flatten", a)
    scaled = chain.step("scaled", "Scale", x, factors, scale_param={"axis": 0})
    return chain.end("Eltwise", scaled, y)


def _shuffle_channel(layer: Field) -> list[LayerParameter]:
    """The groups are cut apart, and joined again along a new axis behind their channels."""
    options = ForkOptions.taken_from(layer, "shuffle_channel_param")
    groups = options.take("group", 1)
    if not 1 <= groups <= _MOST_GROUPS:
        raise InputError(f"has group: {groups}, but must have from 1 to {_MOST_GROUPS:,}")
    chain = Chain(layer, options)
    (x,) = chain.whole.bottom
    if groups == 1:
        return chain.end("Power", x)  # It copies.
    grouped = chain.step("groups", "Reshape", x, **_new_axes(1, 1, [groups, -1, 1]))
    parts = chain.step_with_tops("group", "Slice", groups, grouped)
    mixed = chain.step("mixed", "Concat", *parts, concat_param={"axis": 3})
    return chain.end("Reshape", mixed, **_new_axes(1, 3, [-1]))


def _new_axes(first: int, count: int, sizes: list[int]) -> dict[str, Any]:
    """The options of a Reshape that puts `sizes` in the place of `count` axes."""
    return {"reshape_param": {"axis": first, "num_axes": count, "shape": {"dim": sizes}}}


def _pooling(layer: Field) -> LayerParameter | list[LayerParameter] | None:
    """Caffe 1.0 can only round the number of windows up, so any window too many is cropped off."""
    options = block_with(layer, "pooling_param", "ceil_mode", "round_mode")
    if options is None:
        return None
    ceil_mode = options.take("ceil_mode", True)
    round_mode = options.take_choice("round_mode", "CEIL", ["CEIL", "FLOOR"])
    spec = parse_layer(layer)
    pooling = spec.pooling_param
    strides = [pooling.stride_h or pooling.stride, pooling.stride_w or pooling.stride]
    if (ceil_mode and round_mode == "CEIL") or pooling.global_pooling or strides == [1, 1]:
        return spec

    # Rounding up with a window that is stride - 1 longer gives the size of rounding down.
    longer = PoolingParameter()
    longer.CopyFrom(pooling)
    longer.ClearField("kernel_size")
    longer.kernel_h = (pooling.kernel_h or pooling.kernel_size) + strides[0] - 1
    longer.kernel_w = (pooling.kernel_w or pooling.kernel_size) + strides[1] - 1
    chain = Chain(layer, ForkOptions(Field("pooling_param")))
    pooled = chain.step("ceil", "Pooling", *spec.bottom, pooling_param=pooling)
    size = chain.step("size", "Pooling", *spec.bottom, pooling_param=longer)
    return chain.end("Crop", pooled, size)


def _upsample(layer: Field) -> list[LayerParameter]:
    """Only the kind that repeats each pixel is converted, as the forks for YOLO have it."""
    if len(layer.find_all("bottom")) > 1:
        raise InputError(
            "has two bottoms. It is SegNet's unpooling or a fork's own resizing, which have no "
            "counterpart here."
        )
    options = ForkOptions.taken_from(layer, "upsample_param")
    options.require(mode="NEAREST", dims_num=4)
    scales = options.take_sides("scale", "height_scale", "width_scale", float)
    chain = Chain(layer, options)
    if not scales:
        raise InputError("has no scale, on whose default the forks disagree. Add it.")
    if not all(scale >= 1 and scale.is_integer() for scale in scales):
        raise InputError(f"can repeat pixels only a whole number of times, not {scales}")
    down, across = map(int, scales)
    y = chain.step("pixels", "Reshape", *chain.whole.bottom, **_new_axes(2, 2, [0, 1, -1, 1]))
    y = chain.step("across", "Tile", y, tile_param={"axis": 5, "tiles": across})
    y = chain.step("down", "Tile", y, tile_param={"axis": 3, "tiles": down})
    y = chain.step("rows", "Reshape", y, **_new_axes(4, 2, [-1]))
    return chain.end("Reshape", y, **_new_axes(2, 2, [-1]))


def _interp(layer: Field) -> LayerParameter:
    """DeepLab's and PSPNet's. The forks that resize in other ways have options of their own."""
    options = ForkOptions.taken_from(layer, "interp_param")
    factors = options.take_given(shrink_factor=int, zoom_factor=int)
    size = options.take_sides("size", "height", "width", int)
    if sum([bool(factors), bool(size), len(layer.find_all("bottom")) > 1]) != 1:
        raise InputError(
            "must get its size in exactly one way: from factors, from height and width, or from "
            "a second bottom"
        )
    settings = {"size": size} if size else factors
    settings.update(options.take_given(pad_beg=int, pad_end=int))
    return as_our_layer(layer, options, "Interp", **settings)


BACKBONE_LAYERS: dict[str, Rewriter] = {
    "Axpy": _axpy,
    "Clip": _clip,
    "ConvolutionDepthwise": _depthwise,
    "DepthwiseConvolution": _depthwise,
    "Interp": _interp,
    "Pooling": _pooling,
    "ReLU6": _relu6,
    "ShuffleChannel": _shuffle_channel,
    "Swish": _swish,
    "Upsample": _upsample,
}
