"""Face-ResNet (Wen et al. 2016)."""

from __future__ import annotations

from caffe import layers as L
from face_io.pixels.images import Shape
from facecaffe.training.backbones.parts import (
    BIAS,
    FROZEN,
    WEIGHT,
    XAVIER,
    NetSpec,
    Top,
    fully_connected,
    gaussian,
    max_pool,
    require_size,
)


def face_resnet(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """caffe-face's 27 convolutions, under its names, so that its weights load."""
    require_size("Face-ResNet", shape, 35)  # Its convolutions and poolings leave one pixel of that.

    def convolution(name: str, bottom: Top, channels: int, **options: object) -> Top:
        options = options or {"weight_filler": XAVIER, "param": [WEIGHT, BIAS]}
        net[f"conv{name}"] = L.Convolution(bottom, num_output=channels, kernel_size=3, **options)
        net[f"relu{name}"] = L.PReLU(net[f"conv{name}"], in_place=True)
        return net[f"relu{name}"]

    in_block = {
        "pad": 1,
        "weight_filler": gaussian(0.01),
        "param": [WEIGHT, FROZEN],
    }
    x = convolution("1a", x, 32)
    stages = [("1b", 64, 1), ("2", 128, 2), ("3", 256, 5), ("4", 512, 3)]
    for stage, (name, channels, blocks) in enumerate(stages, 2):
        x = convolution(name, x, channels)
        x = net[f"pool{name}"] = max_pool(x, 2)
        for last in range(2, 2 * blocks + 1, 2):
            branch = convolution(f"{stage}_{last - 1}", x, channels, **in_block)
            branch = convolution(f"{stage}_{last}", branch, channels, **in_block)
            x = net[f"res{stage}_{last}"] = L.Eltwise(x, branch)
    net.fc5 = fully_connected(x, size)
    return net.fc5
