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
    named,
    rectified_convolution,
    rectified_product,
    require_size,
    response_norm,
)

# Each block's channels, and its number of convolutions.
_VGG16_BLOCKS = [(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)]


def alexnet(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Add the net of Krizhevsky et al. 2012, which was published for 227x227."""
    require_size("AlexNet", shape, 67)
    filler = gaussian(0.01)
    x = rectified_convolution(net, "conv1", x, 96, 11, filler, stride=4, pad=0, group=1)
    x = named(net, "norm1", response_norm(x))
    x = named(net, "pool1", max_pool(x, 3))
    x = rectified_convolution(net, "conv2", x, 256, 5, filler, stride=1, pad=2, group=2)
    x = named(net, "norm2", response_norm(x))
    x = named(net, "pool2", max_pool(x, 3))
    x = rectified_convolution(net, "conv3", x, 384, 3, filler, stride=1, pad=1, group=1)
    x = rectified_convolution(net, "conv4", x, 384, 3, filler, stride=1, pad=1, group=2)
    x = rectified_convolution(net, "conv5", x, 256, 3, filler, stride=1, pad=1, group=2)
    x = named(net, "pool5", max_pool(x, 3))
    return _fc6_and_fc7(net, x, size)


def vgg16(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Add the net of Simonyan and Zisserman 2015, which was published for 224x224."""
    require_size("VGG-16", shape, 32)
    for block, (channels, convolutions) in enumerate(_VGG16_BLOCKS, 1):
        for number in range(1, convolutions + 1):
            x = rectified_convolution(net, f"conv{block}_{number}", x, channels, 3, XAVIER, pad=1)
        x = named(net, f"pool{block}", max_pool(x, 2))
    return _fc6_and_fc7(net, x, size)


def _fc6_and_fc7(net: NetSpec, x: Top, size: int) -> Top:
    x = rectified_product(net, "fc6", x, 4096, gaussian(0.005))
    x = named(net, "drop6", L.Dropout(x, dropout_ratio=0.5, in_place=True))
    return rectified_product(net, "fc7", x, size, gaussian(0.005))
