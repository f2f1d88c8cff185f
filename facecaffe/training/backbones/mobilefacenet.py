"""MobileFaceNet (Chen et al. 2018)."""

from __future__ import annotations

import math
from typing import NamedTuple

from caffe import layers as L
from caffe import params as P
from face_io.pixels.images import Shape
from facecaffe.training.backbones.parts import (
    UNDECAYED,
    XAVIER,
    NetSpec,
    Top,
    named,
    with_batch_norm,
)


class _Stage(NamedTuple):
    expansion: int  # Inside, a block has this many times the channels that come into it.
    channels: int
    blocks: int
    first_stride: int


_STAGES = [
    _Stage(expansion=2, channels=64, blocks=5, first_stride=2),
    _Stage(expansion=4, channels=128, blocks=1, first_stride=2),
    _Stage(expansion=2, channels=128, blocks=6, first_stride=1),
    _Stage(expansion=4, channels=128, blocks=1, first_stride=2),
    _Stage(expansion=2, channels=128, blocks=2, first_stride=1),
]
_TOTAL_STRIDE = 16


def mobilefacenet(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Add fifteen bottleneck blocks, and a depthwise convolution over all that is left."""
    channels = 64
    x = _unit(net, "stem", x, channels, kernel_size=3, pad=1, stride=2)
    x = _unit(net, "stem_dw", x, channels, kernel_size=3, pad=1, group=channels)
    for number, stage in enumerate(_STAGES, 1):
        for block in range(1, stage.blocks + 1):
            stride = stage.first_stride if block == 1 else 1
            inner = stage.expansion * channels
            x = _bottleneck(net, f"block{number}_{block}", x, inner, stage.channels, stride)
            channels = stage.channels

    x = _unit(net, "head", x, 512, kernel_size=1)
    height = math.ceil(shape[1] / _TOTAL_STRIDE)
    width = math.ceil(shape[2] / _TOTAL_STRIDE)
    x = _linear_unit(net, "head_dw", x, 512, group=512, kernel_h=height, kernel_w=width)
    feature = L.InnerProduct(x, num_output=size, bias_term=False, weight_filler=XAVIER)
    return with_batch_norm(net, "head_fc", feature)


def _bottleneck(net: NetSpec, name: str, x: Top, inner: int, channels: int, stride: int) -> Top:
    """Widen to `inner` channels, convolve each by itself, and narrow to `channels`."""
    y = _unit(net, f"{name}_expand", x, inner, kernel_size=1)
    y = _unit(net, f"{name}_dw", y, inner, kernel_size=3, pad=1, stride=stride, group=inner)
    y = _linear_unit(net, f"{name}_project", y, channels, kernel_size=1)
    if stride > 1:
        return y
    return named(net, f"{name}_sum", L.Eltwise(x, y))


def _unit(net: NetSpec, name: str, x: Top, channels: int, **options: int) -> Top:
    """Add a convolution, BatchNorm and a PReLU."""
    x = _linear_unit(net, name, x, channels, **options)
    return named(net, f"{name}/relu", L.PReLU(x, param=[UNDECAYED], in_place=True))


def _linear_unit(net: NetSpec, name: str, x: Top, channels: int, **options: int) -> Top:
    if "group" in options:  # cuDNN is very slow with many groups.
        options["engine"] = P.Convolution.CAFFE
    x = L.Convolution(x, num_output=channels, bias_term=False, weight_filler=XAVIER, **options)
    return with_batch_norm(net, name, x)
