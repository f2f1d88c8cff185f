"""The three nets of Nouri's tutorial on Kaggle's facial keypoints, for 96x96 grey faces."""

from __future__ import annotations

from caffe import layers as L
from face_io.pixels.images import Shape
from facecaffe.training.backbones.parts import (
    XAVIER,
    NetSpec,
    Top,
    max_pool,
    named,
    rectified_convolution,
    rectified_product,
    require_size,
)


def one_hidden_layer(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Add one fully connected layer, straight on the pixels."""
    return rectified_product(net, "hidden1", x, size, XAVIER)


def lenet(net: NetSpec, x: Top, shape: Shape, size: int, dropout: bool = False) -> Top:
    """Add three convolutions, each with a pooling, and two fully connected layers."""
    require_size("The LeNet-style net", shape, 16)
    for number, (channels, kernel) in enumerate([(32, 3), (64, 2), (128, 2)], 1):
        x = rectified_convolution(net, f"conv{number}", x, channels, kernel, XAVIER)
        x = named(net, f"pool{number}", max_pool(x, 2))
        if dropout:
            x = named(net, f"drop{number}", L.Dropout(x, dropout_ratio=number / 10))
    x = rectified_product(net, "hidden4", x, size, XAVIER)
    if dropout:
        x = named(net, "drop4", L.Dropout(x, dropout_ratio=0.5, in_place=True))
    return rectified_product(net, "hidden5", x, size, XAVIER)


def dropout_net(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Add the LeNet-style net, with dropout that grows from layer to layer."""
    return lenet(net, x, shape, size, dropout=True)
