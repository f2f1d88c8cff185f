"""Face-ResNet (Wen et al. 2016)."""

from __future__ import annotations

from typing import Any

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
    named,
    require_size,
)

# For each stage: the name of its first convolution, its channels, and its residual blocks.
_STAGES = [("1b", 64, 1), ("2", 128, 2), ("3", 256, 5), ("4", 512, 3)]
_BETWEEN_BLOCKS = {"weight_filler": XAVIER, "param": [WEIGHT, BIAS]}
_IN_A_BLOCK = {"pad": 1, "weight_filler": gaussian(0.01), "param": [WEIGHT, FROZEN]}


def face_resnet(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Add caffe-face's 27 convolutions, under its names, so that its weights load."""
    require_size("Face-ResNet", shape, 35)  # Its convolutions and poolings leave one pixel of that.
    x = _convolution(net, "1a", x, 32, _BETWEEN_BLOCKS)
    for stage, (name, channels, blocks) in enumerate(_STAGES, 2):
        x = _convolution(net, name, x, channels, _BETWEEN_BLOCKS)
        x = named(net, f"pool{name}", max_pool(x, 2))
        for block in range(1, blocks + 1):
            first = f"{stage}_{2 * block - 1}"
            second = f"{stage}_{2 * block}"
            branch = _convolution(net, first, x, channels, _IN_A_BLOCK)
            branch = _convolution(net, second, branch, channels, _IN_A_BLOCK)
            x = named(net, f"res{second}", L.Eltwise(x, branch))
    return named(net, "fc5", fully_connected(x, size))


def _convolution(net: NetSpec, suffix: str, x: Top, channels: int, fields: dict[str, Any]) -> Top:
    x = named(net, f"conv{suffix}", L.Convolution(x, num_output=channels, kernel_size=3, **fields))
    return named(net, f"relu{suffix}", L.PReLU(x, in_place=True))
