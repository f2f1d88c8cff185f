"""AlexNet and VGG-16 up to fc7, under the layer names of their published ImageNet weights."""

from __future__ import annotations

from caffe import layers as L
from face_io.pixels.images import Shape
from facecaffe.training.backbones.parts import (
    XAVIER,
    NetSpec,
    Top,
    gaussian,
    max_pool,
    rectified_convolution,
    rectified_product,
    require_size,
)


def alexnet(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Krizhevsky et al. 2012, for 227x227."""
    require_size("AlexNet", shape, 67)
    layers = [
        (96, 11, 4, 0, 1),
        (256, 5, 1, 2, 2),
        (384, 3, 1, 1, 1),
        (384, 3, 1, 1, 2),
        (256, 3, 1, 1, 2),
    ]
    for number, (channels, kernel, stride, pad, group) in enumerate(layers, 1):
        options = {"stride": stride, "pad": pad, "group": group}
        x = rectified_convolution(
            net, f"conv{number}", x, channels, kernel, gaussian(0.01), **options
        )
        if number < 3:
            x = net[f"norm{number}"] = L.LRN(x, local_size=5, alpha=1e-4, beta=0.75)
        if number in (1, 2, 5):
            x = net[f"pool{number}"] = max_pool(x, 3)
    return _fc6_and_fc7(net, x, size)


def vgg16(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Simonyan and Zisserman 2015, for 224x224."""
    require_size("VGG-16", shape, 32)
    for block, (channels, count) in enumerate([(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)], 1):
        for number in range(1, count + 1):
            x = rectified_convolution(net, f"conv{block}_{number}", x, channels, 3, XAVIER, pad=1)
        x = net[f"pool{block}"] = max_pool(x, 2)
    return _fc6_and_fc7(net, x, size)


def _fc6_and_fc7(net: NetSpec, x: Top, size: int) -> Top:
    x = rectified_product(net, "fc6", x, 4096, gaussian(0.005))
    net.drop6 = L.Dropout(x, dropout_ratio=0.5, in_place=True)
    return rectified_product(net, "fc7", net.drop6, size, gaussian(0.005))
