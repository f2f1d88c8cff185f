"""FaceNet's nets (Schroff et al. 2015): NN1 at 220x220, NN2 at 224x224 and NN4 at 96x96."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from caffe import layers as L
from caffe import params as P
from face_io.errors import InputError
from face_io.pixels.images import Shape
from facecaffe.training.backbones.parts import (
    BIAS,
    MSRA,
    WEIGHT,
    XAVIER,
    NetSpec,
    Top,
    fully_connected,
    max_pool,
    normalised,
    require_size,
)


class _Module(NamedTuple):
    """Each branch's channels, 0 where it is absent. Without a 1x1 branch, the stride is 2."""

    one: int
    three: tuple[int, int]  # reduced, then out
    five: tuple[int, int]
    pool: str
    projected: int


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
_NN4 = {  # As in OpenFace's nn4.small2.
    **{name: _NN2[name] for name in ("3a", "3b", "3c", "4a", "4e")},
    "5a": _Module(256, (96, 384), (0, 0), "L2", 96),
    "5b": _Module(256, (96, 384), (0, 0), "max", 96),
}


@dataclass
class _Builder:
    net: NetSpec
    batch_norm: bool = False

    def convolution(self, name: str, x: Top, channels: int, kernel: int, stride: int = 1) -> Top:
        options = {
            "num_output": channels,
            "kernel_size": kernel,
            "pad": kernel // 2,
            "stride": stride,
        }
        if self.batch_norm:
            x = normalised(
                self.net, name, L.Convolution(x, **options, bias_term=False, weight_filler=MSRA)
            )
        else:
            x = self.net[name] = L.Convolution(
                x, **options, weight_filler=XAVIER, param=[WEIGHT, BIAS]
            )
        return self.add(f"{name}/relu", L.ReLU(x, in_place=True))

    def add(self, name: str, top: Top) -> Top:
        self.net[name] = top
        return top

    def stem(self, x: Top, second: tuple[str, str], pad: int = 0) -> Top:
        def response_norm(name: str, x: Top) -> Top:
            return self.add(name, L.LRN(x, local_size=5, alpha=1e-4, beta=0.75))

        x = self.add("pool1", max_pool(self.convolution("conv1", x, 64, 7, 2), 3))
        x = self.convolution(second[0], response_norm("rnorm1", x), 64, 1)
        x = response_norm("rnorm2", self.convolution(second[1], x, 192, 3))
        return self.add("pool2", max_pool(x, 3, pad=pad))

    def inception(self, name: str, x: Top, module: _Module) -> Top:
        stride = 1 if module.one else 2
        branches = [self.convolution(f"{name}/1x1", x, module.one, 1)] if module.one else []
        for kernel, (reduced, out) in [(3, module.three), (5, module.five)]:
            if out:
                y = self.convolution(f"{name}/{kernel}x{kernel}_reduce", x, reduced, 1)
                branches.append(
                    self.convolution(f"{name}/{kernel}x{kernel}", y, out, kernel, stride)
                )
        if module.pool == "L2":  # sqrt(sum x^2). The shift keeps the gradient finite at 0.
            squares = self.add(f"{name}/square", L.Power(x, power=2))
            mean = self.add(
                f"{name}/mean", L.Pooling(squares, pool=P.Pooling.AVE, kernel_size=3, pad=1)
            )
            y = self.add(f"{name}/pool", L.Power(mean, power=0.5, scale=9, shift=1e-6))
        else:
            y = self.add(f"{name}/pool", max_pool(x, 3, stride=stride, pad=int(stride == 1)))
        y = self.convolution(f"{name}/pool_proj", y, module.projected, 1) if module.projected else y
        return self.add(name, L.Concat(*branches, y))

    def inception_net(self, x: Top, shape: Shape, modules: dict[str, _Module], size: int) -> Top:
        # Elsewhere a strided pooling and its convolutions would give different sizes.
        if shape[1] % 32 or shape[2] % 32:
            height, width = (max(32, round(side / 32) * 32) for side in shape[1:])
            raise InputError(
                f"NN2 and NN4 need sides that are multiples of 32, not {shape[1]}x{shape[2]}. "
                f"Build the data with --resize {height}x{width}."
            )
        x = self.stem(x, ("inception2/3x3_reduce", "inception2/3x3"))
        for name, module in modules.items():
            x = self.inception(f"inception{name}", x, module)
        x = self.add("pool5", L.Pooling(x, pool=P.Pooling.AVE, global_pooling=True))
        return self.add("fc", fully_connected(x, size))


def nn1(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    """Zeiler and Fergus's net, with 1x1 convolutions between the others and two maxout layers."""
    require_size("NN1", shape, 32)
    builder, width = _Builder(net), 192
    x = builder.stem(x, ("conv2a", "conv2"), pad=1)
    for number, channels in enumerate([384, 256, 256, 256], 3):
        x = builder.convolution(f"conv{number}a", x, width, 1)
        x, width = builder.convolution(f"conv{number}", x, channels, 3), channels
        if number in (3, 6):
            x = builder.add("pool3" if number == 3 else "pool4", max_pool(x, 3))
    for name in ("fc1", "fc2"):
        halves = L.Slice(builder.add(name, fully_connected(x, 8192)), ntop=2)
        net[f"{name}/a"], net[f"{name}/b"] = halves
        x = builder.add(f"{name}/maxout", L.Eltwise(*halves, operation=P.Eltwise.MAX))
    return builder.add("fc7128", fully_connected(x, size))


def nn2(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    return _Builder(net).inception_net(x, shape, _NN2, size)


def nn4(net: NetSpec, x: Top, shape: Shape, size: int) -> Top:
    return _Builder(net, batch_norm=True).inception_net(x, shape, _NN4, size)
