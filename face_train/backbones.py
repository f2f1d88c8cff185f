"""The nets that turn a face into a feature. Each adds its layers to a NetSpec."""

from __future__ import annotations

from typing import Any

from caffe import layers as L
from caffe import params as P
from face_io.errors import InputError
from face_io.images import Shape

NetSpec = Any
Top = Any

WEIGHT = {"lr_mult": 1, "decay_mult": 1}
BIAS = {"lr_mult": 2, "decay_mult": 0}
FROZEN = {"lr_mult": 0, "decay_mult": 0}
XAVIER = {"type": "xavier"}


def face_resnet(net: NetSpec, x: Top, shape: Shape) -> Top:
    """caffe-face's 27 convolutions and 512-d feature, under its names, so that its weights load."""
    smallest = 35  # Five unpadded convolutions and four poolings leave one pixel of this.
    if min(shape[1:]) < smallest:
        raise InputError(
            f"Face-ResNet needs images of {smallest}x{smallest} or more, not "
            f"{shape[1]}x{shape[2]}. Use --net small, or build larger images."
        )

    def convolution(name: str, bottom: Top, channels: int, **options: object) -> Top:
        options = options or {"weight_filler": XAVIER, "param": [WEIGHT, BIAS]}
        net[f"conv{name}"] = L.Convolution(bottom, num_output=channels, kernel_size=3, **options)
        net[f"relu{name}"] = L.PReLU(net[f"conv{name}"], in_place=True)
        return net[f"relu{name}"]

    in_block = {
        "pad": 1,
        "weight_filler": {"type": "gaussian", "std": 0.01},
        "param": [WEIGHT, FROZEN],
    }
    x = convolution("1a", x, 32)
    stages = [("1b", 64, 1), ("2", 128, 2), ("3", 256, 5), ("4", 512, 3)]
    for stage, (name, channels, blocks) in enumerate(stages, 2):
        x = convolution(name, x, channels)
        x = net[f"pool{name}"] = L.Pooling(x, pool=P.Pooling.MAX, kernel_size=2, stride=2)
        for last in range(2, 2 * blocks + 1, 2):
            branch = convolution(f"{stage}_{last - 1}", x, channels, **in_block)
            branch = convolution(f"{stage}_{last}", branch, channels, **in_block)
            x = net[f"res{stage}_{last}"] = L.Eltwise(x, branch)
    net.fc5 = L.InnerProduct(x, num_output=512, weight_filler=XAVIER, param=[WEIGHT, BIAS])
    return net.fc5


def small_net(net: NetSpec, x: Top, shape: Shape) -> Top:
    """Six convolutions and a 128-d feature, on images shrunk to at most 64 pixels a side.

    It has no kinks (ELU and strides, for ReLU and max pooling), so rounding differences between
    two Caffes stay small instead of flipping gradients.
    """

    def normalised(name: str, top: Top) -> Top:
        net[name] = top
        # The default 0.999 would average over most of a short run's history.
        net[f"{name}/bn"] = L.BatchNorm(top, moving_average_fraction=0.95, in_place=True)
        undecayed = {"lr_mult": 1, "decay_mult": 0}
        net[f"{name}/scale"] = L.Scale(
            net[f"{name}/bn"], bias_term=True, param=[undecayed] * 2, in_place=True
        )
        return net[f"{name}/scale"]

    factor = -(-max(shape[1:]) // 64)
    if factor > 1:
        x = net.shrunk = L.Pooling(x, pool=P.Pooling.AVE, kernel_size=factor, stride=factor)
    layers = [(32, 2), (32, 1), (64, 2), (64, 1), (128, 2), (128, 1)]
    for number, (channels, stride) in enumerate(layers, 1):
        options = {"num_output": channels, "kernel_size": 3, "stride": stride, "pad": 1}
        x = L.Convolution(x, **options, bias_term=False, weight_filler={"type": "msra"})
        x = net[f"small{number}/elu"] = L.ELU(normalised(f"small{number}", x), in_place=True)
    return normalised(
        "feature", L.InnerProduct(x, num_output=128, bias_term=False, weight_filler=XAVIER)
    )


BACKBONES = {"resnet": face_resnet, "small": small_net}
