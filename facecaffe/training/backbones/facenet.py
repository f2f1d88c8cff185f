"""FaceNet's nets (Schroff et al. 2015): NN1 at 220x220, NN2 at 224x224 and NN4 at 96x96."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from caffe import layers as L
from caffe import params as P
from face_io.calls import current, option
from face_io.errors import InputError
from face_io.pixels.images import Shape
from facecaffe.training.backbones.parts import (
    MSRA,
    XAVIER,
    NetSpec,
    Top,
    fully_connected,
    max_pool,
    name_tops,
    named,
    rectified_convolution,
    relu_after,
    require_size,
    response_norm,
    with_batch_norm,
)


class _Module(NamedTuple):
    """One Inception module, as a row of the paper's Table 2. An absent branch has 0 channels."""

    one: int  # The channels of the 1x1 branch. A module without one has a stride of 2.
    three: tuple[int, int]  # The 3x3 branch's channels: after its reduction, and at its end.
    five: tuple[int, int]  # The same for the 5x5 branch.
    pool: str  # "max" or "L2"
    projected: int  # The channels of the 1x1 convolution after the pooling.


_NN2 = {
    "3a": _Module(64, (96, 128), (16, 32), "max", 32),
    "3b": _Module(64, (96, 128), (32, 64), "L2", 64),
    "3c": _Module(0, (128, 256), (32, 64), "max", 0),
    "4a": _Module(256, (96, 192), (32, 64), "L2", 128),
    "4b": _Module(224, (112, 224), (32, 64), "L2", 128),
    "4c": _Module(192, (128, 256), (32, 64), "L2", 128),
    "4d": _Module(160, (144, 288), (32, 64), "L2", 128),
    "4e": _Module(0, (160, 256), (64, 128), "max", 0),
    "5a": _Module(384, (192, 384), (48, 128), "L2", 128),
    "5b": _Module(384, (192, 384), (48, 128), "max", 128),
}
# These are the modules of OpenFace's nn4.small2.
_NN4 = {
    **{name: _NN2[name] for name in ("3a", "3b", "3c", "4a", "4e")},
    "5a": _Module(256, (96, 384), (0, 0), "L2", 96),
    "5b": _Module(256, (96, 384), (0, 0), "max", 96),
}


def nn1(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Add Zeiler and Fergus's net, with 1x1 convolutions between the others, and maxout."""
    require_size("NN1", shape, 32)
    builder = _Builder(net)
    x = builder.stem(x, reduction_name="conv2a", convolution_name="conv2", pad=1)
    x = builder.convolution("conv3a", x, 192, kernel=1)
    x = builder.convolution("conv3", x, 384, kernel=3)
    x = named(net, "pool3", max_pool(x, 3))
    for name, incoming_channels in [("conv4", 384), ("conv5", 256), ("conv6", 256)]:
        x = builder.convolution(f"{name}a", x, incoming_channels, kernel=1)
        x = builder.convolution(name, x, 256, kernel=3)
    x = named(net, "pool4", max_pool(x, 3))
    x = _maxout(net, "fc1", x)
    x = _maxout(net, "fc2", x)
    return named(net, "fc7128", fully_connected(x, size))


def nn2(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Add the paper's Inception net, with L2 pooling."""
    return _Builder(net).inception_net(x, shape, _NN2, size)


def nn4(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Add OpenFace's small Inception net, with BatchNorm."""
    return _Builder(net, batch_norm=True).inception_net(x, shape, _NN4, size)


@dataclass
class _Builder:
    """Adds the parts whose convolutions have BatchNorm in one net, and a bias in another."""

    net: NetSpec
    batch_norm: bool = False

    def convolution(self, name: str, x: Top, channels: int, kernel: int, stride: int = 1) -> Top:
        pad = kernel // 2
        if not self.batch_norm:
            return rectified_convolution(
                self.net, name, x, channels, kernel, XAVIER, pad=pad, stride=stride
            )
        x = L.Convolution(
            x,
            num_output=channels,
            kernel_size=kernel,
            pad=pad,
            stride=stride,
            bias_term=False,
            weight_filler=MSRA,
        )
        x = with_batch_norm(self.net, name, x)
        return relu_after(self.net, name, x)

    def stem(self, x: Top, reduction_name: str, convolution_name: str, pad: int = 0) -> Top:
        """Add the layers up to pool2, which all three nets have, though under other names."""
        x = self.convolution("conv1", x, 64, kernel=7, stride=2)
        x = named(self.net, "pool1", max_pool(x, 3))
        x = named(self.net, "rnorm1", response_norm(x))
        x = self.convolution(reduction_name, x, 64, kernel=1)
        x = self.convolution(convolution_name, x, 192, kernel=3)
        x = named(self.net, "rnorm2", response_norm(x))
        return named(self.net, "pool2", max_pool(x, 3, pad=pad))

    def inception_net(self, x: Top, shape: Shape, modules: dict[str, _Module], size: int) -> Top:
        _require_multiples_of_32(shape)
        x = self.stem(x, reduction_name="inception2/3x3_reduce", convolution_name="inception2/3x3")
        for name, module in modules.items():
            x = self._inception(f"inception{name}", x, module)
        x = named(self.net, "pool5", L.Pooling(x, pool=P.Pooling.AVE, global_pooling=True))
        return named(self.net, "fc", fully_connected(x, size))

    def _inception(self, name: str, x: Top, module: _Module) -> Top:
        stride = 1 if module.one else 2
        branches = []
        if module.one:
            branches.append(self.convolution(f"{name}/1x1", x, module.one, kernel=1))
        for kernel, (reduced_channels, channels) in [(3, module.three), (5, module.five)]:
            if channels:
                branch = f"{name}/{kernel}x{kernel}"
                reduced = self.convolution(f"{branch}_reduce", x, reduced_channels, kernel=1)
                branches.append(self.convolution(branch, reduced, channels, kernel, stride))
        branches.append(self._pooling_branch(name, x, module, stride))
        return named(self.net, name, L.Concat(*branches))

    def _pooling_branch(self, name: str, x: Top, module: _Module, stride: int) -> Top:
        if module.pool == "L2":
            x = _l2_pool(self.net, name, x)
        else:
            pad = 1 if stride == 1 else 0
            x = named(self.net, f"{name}/pool", max_pool(x, 3, stride=stride, pad=pad))
        if module.projected:
            x = self.convolution(f"{name}/pool_proj", x, module.projected, kernel=1)
        return x


def _l2_pool(net: NetSpec, name: str, x: Top) -> Top:
    """Add the root of the sum of the squares in each 3x3 window, for which Caffe has no layer."""
    x = named(net, f"{name}/square", L.Power(x, power=2))
    x = named(net, f"{name}/mean", L.Pooling(x, pool=P.Pooling.AVE, kernel_size=3, pad=1))
    # The shift keeps the gradient finite at 0.
    return named(net, f"{name}/pool", L.Power(x, power=0.5, scale=9, shift=1e-6))


def _maxout(net: NetSpec, name: str, x: Top) -> Top:
    """Add 4,096 outputs, each of which is the larger of two inner products."""
    x = named(net, name, fully_connected(x, 2 * 4096))
    halves = L.Slice(x, ntop=2)
    name_tops(net, [f"{name}/a", f"{name}/b"], halves)
    return named(net, f"{name}/maxout", L.Eltwise(*halves, operation=P.Eltwise.MAX))


def _require_multiples_of_32(shape: Shape) -> None:
    """At other sizes, a strided pooling and the convolutions beside it give different sizes."""
    _, height, width = shape
    if height % 32 == 0 and width % 32 == 0:
        return
    nearest = tuple(max(32, round(side / 32) * 32) for side in (height, width))
    size = nearest if current().in_python else f"{nearest[0]}x{nearest[1]}"
    raise InputError(
        f"NN2 and NN4 need sides that are multiples of 32, not {height}x{width}. "
        f"Build the data with {option('resize', size)}."
    )
