"""Layers that act on each element alone. Their top has the shape of their bottom, x."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import AutogradLayer, Gradients, NativeLayer, per_channel, register
from caffe.native.fillers import constant
from caffe.proto.caffe_pb2 import TRAIN


class _Rectifier(NativeLayer):
    """A layer whose slope can be read off its top, which the next layer keeps anyway.

    So its bottom can be freed, unless a negative option turns the signs round.
    """

    precision = "any"
    keeps_signs: bool

    def run(self, bottoms: list[Tensor]) -> Sequence[Tensor]:
        tops = super().run(bottoms)
        if self._inputs and self.keeps_signs:
            self._inputs = list(tops)
        return tops


@register
class ReLU(_Rectifier):
    """x where it is positive, and otherwise negative_slope * x."""

    def prepare(self, *shapes: Shape) -> None:
        self.slope = self.spec.relu_param.negative_slope
        self.keeps_signs = self.slope >= 0

    def compute(self, x: Tensor) -> Tensor:
        return F.leaky_relu(x, self.slope) if self.slope else x.relu()

    def gradients(self, dy: Tensor) -> Gradients:
        (kept,) = self.inputs
        dy = dy.to(kept.dtype)
        if self.slope:
            return [torch.ops.aten.leaky_relu_backward(dy, kept, self.slope, self.keeps_signs)]
        return [torch.ops.aten.threshold_backward(dy, kept, 0)]


@register
class PReLU(NativeLayer):
    """A ReLU that learns its negative slope: one for each channel (axis 1), or one for all."""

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
        """Make vectorised passes over one buffer, three to nine times as fast as autograd does."""
        x, slope = self.inputs
        dy = dy.to(x.dtype)
        # This is dy where x is not positive, and 0 elsewhere.
        sloped = torch.ops.aten.hardtanh_backward(dy, x, -math.inf, torch.finfo(x.dtype).tiny)
        slope_gradient = None
        if self.needs_gradient[1]:
            sums = _channel_dots(sloped, x)
            slope_gradient = sums if slope.ndim else sums.sum()
        dx = torch.addcmul(dy, sloped, per_channel(slope - 1, x).to(x.dtype), out=sloped)
        return dx, slope_gradient


def _channel_dots(a: Tensor, b: Tensor) -> Tensor:
    """Return the sum of a * b for each channel, in one pass over memory.

    That is the weight gradient of a batch norm with mean 0 and variance 1, which has a fast kernel.
    """
    ones = torch.ones(a.shape[1], device=a.device)
    zeros = torch.zeros_like(ones)
    only_the_weight = [False, True, False]
    _, sums, _ = torch.ops.aten.native_batch_norm_backward(
        a, b, ones, None, None, zeros, ones, True, 0.0, only_the_weight
    )
    return sums


@register
class ELU(_Rectifier):
    """x where it is positive, and otherwise alpha * (exp(x) - 1)."""

    def prepare(self, *shapes: Shape) -> None:
        self.alpha = self.spec.elu_param.alpha
        self.keeps_signs = self.alpha >= 0

    def compute(self, x: Tensor) -> Tensor:
        return F.elu(x, self.alpha)

    def gradients(self, dy: Tensor) -> Gradients:
        (kept,) = self.inputs
        dy = dy.to(kept.dtype)
        return [torch.ops.aten.elu_backward(dy, self.alpha, 1, 1, self.keeps_signs, kept)]


@register
class Swish(AutogradLayer):
    """x * sigmoid(beta * x)."""

    precision = "any"

    def compute(self, x: Tensor) -> Tensor:
        beta = self.spec.swish_param.beta
        return F.silu(x) if beta == 1 else x * torch.sigmoid(beta * x)


@register
class Clip(AutogradLayer):
    """x, raised to `min` or lowered to `max` where it lies outside them."""

    precision = "any"

    def prepare(self, *shapes: Shape) -> None:
        options = self.spec.clip_param
        if not options.IsInitialized() or options.min > options.max:
            raise CaffeError("needs a clip_param with a min, and a max that is not below it")

    def compute(self, x: Tensor) -> Tensor:
        return x.clamp(self.spec.clip_param.min, self.spec.clip_param.max)


@register
class Dropout(AutogradLayer):
    """In training, zeroes a share of the elements and scales up the rest. In testing, gives x."""

    precision = "any"

    def prepare(self, *shapes: Shape) -> None:
        self.ratio = self.spec.dropout_param.dropout_ratio
        if not 0 <= self.ratio < 1:
            raise CaffeError(f"dropout_ratio is {self.ratio:g}; it must be from 0 to below 1")

    def compute(self, x: Tensor) -> Tensor:
        return F.dropout(x, self.ratio, training=self.phase == TRAIN)


class _Function(AutogradLayer):
    """A layer without options, which applies one of PyTorch's functions."""

    precision = "any"
    function: ClassVar[Callable[[Tensor], Tensor]]

    def compute(self, x: Tensor) -> Tensor:
        return type(self).function(x)


@register
class AbsVal(_Function):
    """The absolute value of x."""

    function = torch.abs


@register
class BNLL(_Function):
    """log(1 + exp(x))."""

    function = F.softplus


@register
class Sigmoid(_Function):
    """1 / (1 + exp(-x))."""

    function = torch.sigmoid


@register
class TanH(_Function):
    """The hyperbolic tangent of x."""

    function = torch.tanh


def _log_of_base(base: float) -> float:
    if base == -1:
        return 1
    if base <= 0:
        raise CaffeError(f"base is {base:g}; it must be above 0, or -1 for e")
    return math.log(base)


@register
class Exp(AutogradLayer):
    """base ** (scale * x + shift)."""

    def compute(self, x: Tensor) -> Tensor:
        options = self.spec.exp_param
        return ((x * options.scale + options.shift) * _log_of_base(options.base)).exp()


@register
class Log(AutogradLayer):
    """The logarithm of scale * x + shift, to the given base."""

    def compute(self, x: Tensor) -> Tensor:
        options = self.spec.log_param
        return (x * options.scale + options.shift).log() / _log_of_base(options.base)


@register
class Power(AutogradLayer):
    """(scale * x + shift) ** power."""

    def compute(self, x: Tensor) -> Tensor:
        options = self.spec.power_param
        y = x * options.scale + options.shift
        return y if options.power == 1 else y**options.power


@register
class Threshold(AutogradLayer):
    """1 where x is above the threshold, and otherwise 0."""

    def compute(self, x: Tensor) -> Tensor:
        return (x > self.spec.threshold_param.threshold).to(x.dtype)
