"""A net that trains in minutes on a CPU."""

from __future__ import annotations

from caffe import layers as L
from caffe import params as P
from face_io.pixels.images import Shape
from facecaffe.training.backbones.parts import MSRA, XAVIER, NetSpec, Top, normalised


def small_net(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Six convolutions, on images shrunk to at most 64 pixels a side.

    It has no kinks (ELU and strides, for ReLU and max pooling), so rounding differences between
    two Caffes stay small instead of flipping gradients.
    """
    factor = -(-max(shape[1:]) // 64)
    if factor > 1:
        x = net.shrunk = L.Pooling(x, pool=P.Pooling.AVE, kernel_size=factor, stride=factor)
    layers = [(32, 2), (32, 1), (64, 2), (64, 1), (128, 2), (128, 1)]
    for number, (channels, stride) in enumerate(layers, 1):
        options = {"num_output": channels, "kernel_size": 3, "stride": stride, "pad": 1}
        x = L.Convolution(x, **options, bias_term=False, weight_filler=MSRA)
        x = net[f"small{number}/elu"] = L.ELU(normalised(net, f"small{number}", x), in_place=True)
    return normalised(
        net, "feature", L.InnerProduct(x, num_output=size, bias_term=False, weight_filler=XAVIER)
    )
