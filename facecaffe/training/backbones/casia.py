"""CASIA-Net (Yi et al. 2014) with BatchNorm, as Yin and Liu use it on 100x100 grey faces."""

from __future__ import annotations

from caffe import layers as L
from caffe import params as P
from face_io.pixels.images import Shape
from facecaffe.training.backbones.parts import (
    NetSpec,
    Top,
    gaussian,
    max_pool,
    normalised,
    require_size,
)


def casia_net(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    require_size("CASIA-Net", shape, 16)
    blocks = [(32, 64), (64, 128), (96, 192), (128, 256), (160, size)]
    for block, widths in enumerate(blocks, 1):
        for number, channels in enumerate(widths, 1):
            name = f"conv{block}{number}"
            options = {"num_output": channels, "kernel_size": 3, "pad": 1, "bias_term": False}
            x = normalised(net, name, L.Convolution(x, **options, weight_filler=gaussian(0.01)))
            if name != "conv52":  # The feature keeps its negative values.
                x = net[f"{name}/relu"] = L.ReLU(x, in_place=True)
        if block < 5:
            x = net[f"pool{block}"] = max_pool(x, 2, pad=int(block > 2))
    net.pool5 = L.Pooling(x, pool=P.Pooling.AVE, global_pooling=True)
    return net.pool5
