"""DeepID2's net (Sun et al. 2014), for patches of about 55x47."""

from __future__ import annotations

from caffe import layers as L
from face_io.pixels.images import Shape
from facecaffe.training.backbones.parts import (
    BIAS,
    MSRA,
    WEIGHT,
    NetSpec,
    Top,
    fully_connected,
    max_pool,
    our_layer,
    rectified,
    rectified_convolution,
    require_size,
)


def deepid2(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Add four convolutions, of which the last two both feed the feature.

    conv3 shares its weights within each quarter of the image, and conv4 shares none.
    """
    require_size("DeepID2's net", shape, 28)
    conv1 = rectified_convolution(net, "conv1", x, channels=20, kernel=4, filler=MSRA)
    net.pool1 = max_pool(conv1, 2)
    conv2 = rectified_convolution(net, "conv2", net.pool1, channels=40, kernel=3, filler=MSRA)
    net.pool2 = max_pool(conv2, 2)
    conv3 = _local_convolution(net, "conv3", net.pool2, outputs=60, kernel=3, grid=[2, 2])
    net.pool3 = max_pool(conv3, 2)
    conv4 = _local_convolution(net, "conv4", net.pool3, outputs=80, kernel=2)

    net["pool3/flat"] = L.Flatten(net.pool3)
    net["conv4/flat"] = L.Flatten(conv4)
    net.joined = L.Concat(net["pool3/flat"], net["conv4/flat"])
    return rectified(net, "deepid2", fully_connected(net.joined, size))


def _local_convolution(net: NetSpec, name: str, x: Top, **options: object) -> Top:
    layer = our_layer("LocalConvolution", x, options=options, param=[WEIGHT, BIAS])
    return rectified(net, name, layer)
