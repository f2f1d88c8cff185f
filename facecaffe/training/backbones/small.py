"""A net that trains in minutes on a CPU."""

from __future__ import annotations

import math

from caffe import layers as L
from caffe import params as P
from face_io.pixels.images import Shape
from facecaffe.training.backbones.parts import MSRA, XAVIER, NetSpec, Top, named, with_batch_norm

_LONGEST_SIDE = 64
_CHANNELS_AND_STRIDES = [(32, 2), (32, 1), (64, 2), (64, 1), (128, 2), (128, 1)]


def small_net(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Add six convolutions, on images shrunk to at most 64 pixels a side.

    It has no kinks (ELU and strides, for ReLU and max pooling), so rounding differences between
    two Caffes stay small instead of flipping gradients.
    """
    factor = math.ceil(max(shape[1:]) / _LONGEST_SIDE)
    if factor > 1:
        shrunk = L.Pooling(x, pool=P.Pooling.AVE, kernel_size=factor, stride=factor)
        x = named(net, "shrunk", shrunk)
    for number, (channels, stride) in enumerate(_CHANNELS_AND_STRIDES, 1):
        x = L.Convolution(
            x,
            num_output=channels,
            kernel_size=3,
            stride=stride,
            pad=1,
            bias_term=False,
            weight_filler=MSRA,
        )
        x = with_batch_norm(net, f"small{number}", x)
        x = named(net, f"small{number}/elu", L.ELU(x, in_place=True))
    feature = L.InnerProduct(x, num_output=size, bias_term=False, weight_filler=XAVIER)
    return with_batch_norm(net, "feature", feature)
