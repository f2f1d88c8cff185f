"""Pooling with Caffe's rounding."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import AutogradLayer, register
from caffe.proto.caffe_pb2 import TRAIN, PoolingParameter
from caffe.runtime import settings
from caffe.transfer import to_device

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

    @cached_property
    def counts(self) -> list[int]:
        counts = []
        for n, k, s, p in self._axes():
            count = -((k - n - 2 * p) // s) + 1
            counts.append(count - (any(self.pad) and (count - 1) * s >= n + p))
        return counts

    @cached_property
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

    def contents(self, x: Tensor, padding: float) -> Tensor:
        """Each window's values, along a fifth axis."""
        rows = self.padded(x, padding).unfold(2, self.kernel[0], self.stride[0])
        return rows.unfold(3, self.kernel[1], self.stride[1]).flatten(4)

    def places_of_maxima(self, x: Tensor) -> Tensor:
        """As indices into one channel's plane."""
        places = torch.arange(math.prod(self.size), device=x.device).view(1, 1, *self.size).float()
        choice = self.contents(x, -math.inf).argmax(4, keepdim=True)
        return self.contents(places, -1).take_along_dim(choice, 4).squeeze(4)

    def stochastic(self, x: Tensor, draw: bool) -> Tensor:
        """A value drawn with odds in proportion to itself, or the expectation of that."""
        values = self.contents(x, 0)
        if not draw:
            return values.square().sum(4) / (values.sum(4) + torch.finfo(x.dtype).tiny)
        totals = values.detach().cumsum(4)
        reached = totals >= torch.rand_like(totals[..., :1]) * totals[..., -1:]
        return values.gather(4, reached.byte().argmax(4, keepdim=True)).squeeze(4)

    def average(self, x: Tensor) -> Tensor:
        # On CUDA, avg_pool2d's own padding gives wrong gradients for channels-last input
        # (github.com/pytorch/pytorch/issues/188344). Padding the input first is safe, and costs a
        # CPU so little that it takes the same path, where the tests can see it.
        if self.suit_torch and not any(self.pad):
            return F.avg_pool2d(x, self.kernel, self.stride, self.pad, ceil_mode=True)
        sums = F.avg_pool2d(self.padded(x, 0), self.kernel, self.stride, divisor_override=1)
        return sums / to_device(self.areas(), settings.device).to(x.dtype)

    def pool(self, x: Tensor, method: int, phase: int) -> Tensor:
        if method == PoolingParameter.STOCHASTIC:
            return self.stochastic(x, draw=phase == TRAIN)
        return self.maximum(x) if method == PoolingParameter.MAX else self.average(x)


def _plane(shape: Shape) -> Pair:
    if len(shape) != 4:
        raise CaffeError(f"needs a bottom of four axes, not {shape}")
    return shape[2], shape[3]


@register
class Pooling(AutogradLayer):
    """MAX pooling may have a second top, which says where each maximum is."""

    top_count = (1, 2)
    precision = "any"

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options, size = self.spec.pooling_param, _plane(shapes[0])
        if len(self.spec.top) == 2 and options.pool != PoolingParameter.MAX:
            raise CaffeError("only MAX pooling has a second top")
        kernel = self._pair("kernel_size", "kernel")
        stride, pad = self._pair("stride", "stride"), self._pair("pad", "pad")
        if options.global_pooling:
            if (kernel, stride, pad) != ((0, 0), (1, 1), (0, 0)):
                raise CaffeError("global_pooling takes no kernel_size, stride or pad")
            kernel = size
        self.windows = Windows(size, kernel, stride, pad)
        return [(*shapes[0][:2], *self.windows.counts)] * 2

    def _pair(self, field: str, prefix: str) -> Pair:
        options, names = self.spec.pooling_param, (f"{prefix}_h", f"{prefix}_w")
        given = [options.HasField(name) for name in names]
        if not any(given):
            return getattr(options, field), getattr(options, field)
        if not all(given) or options.HasField(field):
            raise CaffeError(f"give either {field}, or both {names[0]} and {names[1]}")
        return getattr(options, names[0]), getattr(options, names[1])

    def compute(self, x: Tensor) -> list[Tensor]:
        y = self.windows.pool(x, self.spec.pooling_param.pool, self.phase)
        return [y] if len(self.spec.top) == 1 else [y, self.windows.places_of_maxima(x)]


@register
class SPP(AutogradLayer):
    """Spatial pyramid pooling: grids of 1, 2, 4... cells a side, flattened and joined."""

    precision = "any"

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        (count, channels, *_), size = shapes[0], _plane(shapes[0])
        self.levels = []
        for level in range(self.spec.spp_param.pyramid_height):
            cells = 2**level
            kernel = -(-size[0] // cells), -(-size[1] // cells)
            pad = (kernel[0] * cells - size[0] + 1) // 2, (kernel[1] * cells - size[1] + 1) // 2
            self.levels.append(Windows(size, kernel, kernel, pad))
        if not self.levels:
            raise CaffeError("needs a pyramid_height of 1 or more")
        width = channels * sum(math.prod(windows.counts) for windows in self.levels)
        return [(count, width) if len(self.levels) > 1 else (count, width, 1, 1)]

    def compute(self, x: Tensor) -> Tensor:
        method = self.spec.spp_param.pool
        return torch.cat([level.pool(x, method, self.phase).flatten(1) for level in self.levels], 1)
