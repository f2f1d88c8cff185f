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
    """conv3 shares its weights within each quarter of the image, and conv4 shares none."""
    require_size("DeepID2's net", shape, 28)

    def local(x: Top, **options: object) -> Top:
        return our_layer("LocalConvolution", x, options=options, param=[WEIGHT, BIAS])

    for number, (channels, kernel) in enumerate([(20, 4), (40, 3)], 1):
        x = rectified_convolution(net, f"conv{number}", x, channels, kernel, MSRA)
        x = net[f"pool{number}"] = max_pool(x, 2)
    net.pool3 = max_pool(rectified(net, "conv3", local(x, outputs=60, kernel=3, grid=[2, 2])), 2)
    last = rectified(net, "conv4", local(net.pool3, outputs=80, kernel=2))
    net["pool3/flat"], net["conv4/flat"] = L.Flatten(net.pool3), L.Flatten(last)
    net.joined = L.Concat(net["pool3/flat"], net["conv4/flat"])
    return rectified(net, "deepid2", fully_connected(net.joined, size))
