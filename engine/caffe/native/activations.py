"""Layers that act on each element alone."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import AutogradLayer, Gradients, NativeLayer, register
from caffe.native.fillers import constant
from caffe.proto.caffe_pb2 import TRAIN


@register
class ReLU(AutogradLayer):
    precision = "any"

    def compute(self, x: Tensor) -> Tensor:
        slope = self.spec.relu_param.negative_slope
        return F.leaky_relu(x, slope) if slope else F.relu(x)


@register
class PReLU(NativeLayer):
    precision = "any"

    def prepare(self, *shapes: Shape) -> None:
        if len(shapes[0]) < 2:
            raise CaffeError(f"needs a bottom with a channel axis, not {shapes[0]}")
        options = self.spec.prelu_param
        filler = options.filler if options.HasField("filler") else constant(0.25)
        self.add_parameter([] if options.channel_shared else [shapes[0][1]], filler)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        if self.blobs[0].shape not in ((), shapes[0][1:2]):
            raise CaffeError(f"has {self.blobs[0].count} slopes, but its bottom is {shapes[0]}")
        return shapes

    def compute(self, x: Tensor, slope: Tensor) -> Tensor:
        return F.prelu(x, slope.reshape(-1).to(x.dtype))

    def gradients(self, dy: Tensor) -> Gradients:
        """Vectorised passes over one buffer: three to nine times as fast as PyTorch's own."""
        x, slope = self.inputs
        dy = dy.to(x.dtype)
        scratch = x.clamp_max(0)
        slope_gradient = None
        if self.wanted[1]:
            sums = _channel_dots(dy, scratch)
            slope_gradient = sums if slope.ndim else sums.sum()
        positive_part = torch.ops.aten.threshold_backward.grad_input(dy, x, 0, grad_input=scratch)
        per_channel = slope.reshape(-1, *[1] * (x.ndim - 2)).to(x.dtype)
        return positive_part.lerp_(dy, per_channel), slope_gradient


def _channel_dots(a: Tensor, b: Tensor) -> Tensor:
    """sum(a * b) per channel, in one pass: the weight gradient of an identity batch norm."""
    ones = torch.ones(a.shape[1], device=a.device)
    return torch.ops.aten.native_batch_norm_backward(
        a, b, ones, None, None, torch.zeros_like(ones), ones, True, 0.0, [False, True, False]
    )[1]


@register
class ELU(AutogradLayer):
    precision = "any"

    def compute(self, x: Tensor) -> Tensor:
        return F.elu(x, self.spec.elu_param.alpha)


@register
class Dropout(AutogradLayer):
    precision = "any"

    def prepare(self, *shapes: Shape) -> None:
        self.ratio = self.spec.dropout_param.dropout_ratio
        if not 0 <= self.ratio < 1:
            raise CaffeError(f"dropout_ratio is {self.ratio:g}; it must be from 0 to below 1")

    def compute(self, x: Tensor) -> Tensor:
        return F.dropout(x, self.ratio, training=self.phase == TRAIN)


class _Function(AutogradLayer):
    precision = "any"
    function: ClassVar[Callable[[Tensor], Tensor]]

    def compute(self, x: Tensor) -> Tensor:
        return type(self).function(x)


@register
class AbsVal(_Function):
    function = torch.abs


@register
class BNLL(_Function):
    function = F.softplus


@register
class Sigmoid(_Function):
    function = torch.sigmoid


@register
class TanH(_Function):
    function = torch.tanh


def _log_of_base(base: float) -> float:
    if base != -1 and base <= 0:
        raise CaffeError(f"base is {base:g}; it must be above 0, or -1 for e")
    return 1 if base == -1 else math.log(base)


@register
class Exp(AutogradLayer):
    def compute(self, x: Tensor) -> Tensor:
        options = self.spec.exp_param
        return ((x * options.scale + options.shift) * _log_of_base(options.base)).exp()


@register
class Log(AutogradLayer):
    def compute(self, x: Tensor) -> Tensor:
        options = self.spec.log_param
        return (x * options.scale + options.shift).log() / _log_of_base(options.base)


@register
class Power(AutogradLayer):
    def compute(self, x: Tensor) -> Tensor:
        options = self.spec.power_param
        y = x * options.scale + options.shift
        return y if options.power == 1 else y**options.power


@register
class Threshold(AutogradLayer):
    def compute(self, x: Tensor) -> Tensor:
        return (x > self.spec.threshold_param.threshold).to(x.dtype)
