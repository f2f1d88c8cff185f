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
    named,
    relu_after,
    require_size,
    with_batch_norm,
)


def casia_net(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Add five blocks of two convolutions. The feature is the mean of the last one's output."""
    require_size("CASIA-Net", shape, 16)
    channels_by_block = [(32, 64), (64, 128), (96, 192), (128, 256), (160, size)]
    for block, both_channels in enumerate(channels_by_block, 1):
        for number, channels in enumerate(both_channels, 1):
            name = f"conv{block}{number}"
            x = with_batch_norm(net, name, _convolution(x, channels))
            if name != "conv52":  # The feature keeps its negative values.
                x = relu_after(net, name, x)
        if block < 5:
            pad = 1 if block > 2 else 0
            x = named(net, f"pool{block}", max_pool(x, 2, pad=pad))
    return named(net, "pool5", L.Pooling(x, pool=P.Pooling.AVE, global_pooling=True))


def _convolution(x: Top, channels: int) -> Top:
    return L.Convolution(
        x, num_output=channels, kernel_size=3, pad=1, bias_term=False, weight_filler=gaussian(0.01)
    )
