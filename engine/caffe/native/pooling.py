"""Pooling with Caffe's rounding."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import AutogradLayer, register
from caffe.proto.caffe_pb2 import PoolingParameter

Pair = tuple[int, int]


@dataclass(frozen=True)
class Windows:
    """The pooling windows over an image of a given size."""

    size: Pair
    kernel: Pair
    stride: Pair
    pad: Pair

    def __post_init__(self) -> None:
        if 0 in self.kernel + self.stride:
            raise CaffeError("kernel_size must be given; it and stride must be above 0")
        if any(p >= k for p, k in zip(self.pad, self.kernel, strict=True)):
            raise CaffeError(f"pad {self.pad} must be smaller than the kernel {self.kernel}")
        if min(self.counts) < 1:
            raise CaffeError(f"its input of {self.size} is too small for a kernel of {self.kernel}")

    def _axes(self) -> list[tuple[int, int, int, int]]:
        return list(zip(self.size, self.kernel, self.stride, self.pad, strict=True))

    @property
    def counts(self) -> list[int]:
        counts = []
        for n, k, s, p in self._axes():
            count = -((k - n - 2 * p) // s) + 1
            counts.append(count - (any(self.pad) and (count - 1) * s >= n + p))
        return counts

    @property
    def suit_torch(self) -> bool:
        """PyTorch drops a window that starts outside the image, and refuses wide padding."""
        return all(
            2 * p <= k and (count - 1) * s < n + p
            for count, (n, k, s, p) in zip(self.counts, self._axes(), strict=True)
        )

    def padded(self, x: Tensor, value: float) -> Tensor:
        """`x` with room for exactly these windows."""
        (top, bottom), (left, right) = (
            (p, (count - 1) * s + k - n - p)
            for count, (n, k, s, p) in zip(self.counts, self._axes(), strict=True)
        )
        return F.pad(x, (left, right, top, bottom), value=value)

    def areas(self) -> Tensor:
        """Each window's size, counting the padding but nothing beyond it."""
        heights, widths = (
            (n + 2 * p - torch.arange(count) * s).clamp(max=k)
            for count, (n, k, s, p) in zip(self.counts, self._axes(), strict=True)
        )
        return torch.outer(heights, widths)

    def maximum(self, x: Tensor) -> Tensor:
        if self.suit_torch:
            return F.max_pool2d(x, self.kernel, self.stride, self.pad, ceil_mode=True)
        return F.max_pool2d(self.padded(x, torch.finfo(x.dtype).min), self.kernel, self.stride)

    def average(self, x: Tensor) -> Tensor:
        if self.suit_torch:
            return F.avg_pool2d(x, self.kernel, self.stride, self.pad, ceil_mode=True)
        sums = F.avg_pool2d(self.padded(x, 0), self.kernel, self.stride, divisor_override=1)
        return sums / self.areas().to(x)


@register
class Pooling(AutogradLayer):
    precision = "any"

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        if len(shapes[0]) != 4:
            raise CaffeError(f"needs a bottom of four axes, not {shapes[0]}")
        options = self.spec.pooling_param
        if options.pool == PoolingParameter.STOCHASTIC:
            raise CaffeError("STOCHASTIC pooling is not supported; use MAX or AVE")
        count, channels, height, width = shapes[0]
        kernel = self._pair("kernel_size", "kernel")
        stride, pad = self._pair("stride", "stride"), self._pair("pad", "pad")
        if options.global_pooling:
            if (kernel, stride, pad) != ((0, 0), (1, 1), (0, 0)):
                raise CaffeError("global_pooling takes no kernel_size, stride or pad")
            kernel = height, width
        self.windows = Windows((height, width), kernel, stride, pad)
        return [(count, channels, *self.windows.counts)]

    def _pair(self, field: str, prefix: str) -> Pair:
        options, names = self.spec.pooling_param, (f"{prefix}_h", f"{prefix}_w")
        given = [options.HasField(name) for name in names]
        if not any(given):
            return getattr(options, field), getattr(options, field)
        if not all(given) or options.HasField(field):
            raise CaffeError(f"give either {field}, or both {names[0]} and {names[1]}")
        return getattr(options, names[0]), getattr(options, names[1])

    def compute(self, x: Tensor) -> Tensor:
        is_max = self.spec.pooling_param.pool == PoolingParameter.MAX
        return self.windows.maximum(x) if is_max else self.windows.average(x)
