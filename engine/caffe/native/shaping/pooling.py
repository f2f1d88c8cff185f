"""Pooling with Caffe's rounding."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import AutogradLayer, register
from caffe.proto.caffe_pb2 import TRAIN, PoolingParameter
from caffe.runtime import settings
from caffe.transfer import to_device

Pair = tuple[int, int]  # This is a number of pixels down, and one across.

_IMAGE_CHANNELS = 3
_LARGEST_TILE = 4


class _Axis(NamedTuple):
    """The windows along the height or along the width."""

    size: int
    kernel: int
    stride: int
    pad: int
    windows: int

    def starts_inside(self) -> bool:
        """Return whether the last window starts before the image ends."""
        return (self.windows - 1) * self.stride < self.size + self.pad

    def pad_after(self) -> int:
        """Return how far the last window reaches beyond the image. This may be negative."""
        return (self.windows - 1) * self.stride + self.kernel - self.size - self.pad

    def lengths(self) -> Tensor:
        """Return each window's length, counting the padding but nothing beyond it."""
        starts = torch.arange(self.windows) * self.stride
        return (self.size + 2 * self.pad - starts).clamp(max=self.kernel)


def _divide_up(number: int, divisor: int) -> int:
    return (number + divisor - 1) // divisor


@dataclass(frozen=True)
class Windows:
    """The pooling windows over an image of a given size.

    The methods take samples x channels x height x width, and give a value for each window.
    """

    size: Pair
    kernel: Pair
    stride: Pair
    pad: Pair
    round_up: bool = True

    def __post_init__(self) -> None:
        if 0 in self.kernel + self.stride:
            raise CaffeError("kernel_size must be given; it and stride must be above 0")
        if any(pad >= kernel for pad, kernel in zip(self.pad, self.kernel, strict=True)):
            raise CaffeError(f"pad {self.pad} must be smaller than the kernel {self.kernel}")
        if min(self.counts) < 1:
            raise CaffeError(f"its input of {self.size} is too small for a kernel of {self.kernel}")

    @cached_property
    def _axes(self) -> list[_Axis]:
        axes = []
        for size, kernel, stride, pad in zip(
            self.size, self.kernel, self.stride, self.pad, strict=True
        ):
            room = size + 2 * pad - kernel
            windows = 1 + (_divide_up(room, stride) if self.round_up else room // stride)
            axis = _Axis(size, kernel, stride, pad, windows)
            # Caffe drops a last window that starts beyond the image only if some axis is padded.
            if any(self.pad) and not axis.starts_inside():
                axis = axis._replace(windows=windows - 1)
            axes.append(axis)
        return axes

    @property
    def counts(self) -> list[int]:
        """The number of windows down and across."""
        return [axis.windows for axis in self._axes]

    @cached_property
    def _torch_agrees(self) -> bool:
        """Whether PyTorch's own pooling has these same windows.

        It drops any window that starts beyond the image, and refuses padding over half a kernel.
        """
        return all(2 * axis.pad <= axis.kernel and axis.starts_inside() for axis in self._axes)

    def _padded(self, x: Tensor, value: float) -> Tensor:
        """Return x with room for exactly these windows."""
        down, across = self._axes
        return F.pad(x, (across.pad, across.pad_after(), down.pad, down.pad_after()), value=value)

    def _areas(self) -> Tensor:
        down, across = self._axes
        return torch.outer(down.lengths(), across.lengths())

    def _contents(self, x: Tensor, padding: float) -> Tensor:
        """Return each window's values, along a fifth axis."""
        rows = self._padded(x, padding).unfold(2, self.kernel[0], self.stride[0])
        return rows.unfold(3, self.kernel[1], self.stride[1]).flatten(4)

    def maximum(self, x: Tensor) -> Tensor:
        """Return each window's largest value."""
        if self._torch_agrees:
            return F.max_pool2d(x, self.kernel, self.stride, self.pad, ceil_mode=self.round_up)
        return F.max_pool2d(self._padded(x, torch.finfo(x.dtype).min), self.kernel, self.stride)

    def places_of_maxima(self, x: Tensor) -> Tensor:
        """Return where each window's largest value is, as row * width + column."""
        places = torch.arange(math.prod(self.size), device=x.device)
        places = places.view(1, 1, *self.size).float()
        choice = self._contents(x, -math.inf).argmax(4, keepdim=True)
        return self._contents(places, -1).take_along_dim(choice, 4).squeeze(4)

    def stochastic(self, x: Tensor, draw: bool) -> Tensor:
        """Return a value drawn with odds in proportion to itself, or else that draw's mean."""
        values = self._contents(x, 0)
        if not draw:
            return values.square().sum(4) / (values.sum(4) + torch.finfo(x.dtype).tiny)
        running_totals = values.detach().cumsum(4)
        totals = running_totals[..., -1:]
        thresholds = torch.rand_like(totals) * totals
        first_to_reach = (running_totals >= thresholds).byte().argmax(4, keepdim=True)
        return values.gather(4, first_to_reach).squeeze(4)

    def average(self, x: Tensor) -> Tensor:
        """Return each window's mean, in which the padding counts as zeros."""
        if x.is_cpu and x.shape[1] <= _IMAGE_CHANNELS and self._shrinks and not x.requires_grad:
            return self._shrunk(x)
        # On CUDA, avg_pool2d's own padding gives wrong gradients for channels-last input
        # (github.com/pytorch/pytorch/issues/188344). Padding the input first is safe, and costs a
        # CPU so little that it takes the same path, where the tests can see it.
        if self._torch_agrees and not any(self.pad):
            return F.avg_pool2d(x, self.kernel, self.stride, self.pad, ceil_mode=self.round_up)
        sums = F.avg_pool2d(self._padded(x, 0), self.kernel, self.stride, divisor_override=1)
        return sums / to_device(self._areas(), settings.device).to(x.dtype)

    @cached_property
    def _shrinks(self) -> bool:
        """Whether the windows are small tiles that fill the image."""
        are_tiles = self.kernel == self.stride and not any(self.pad)
        fill_it = not any(axis.pad_after() for axis in self._axes)
        return are_tiles and fill_it and max(self.kernel) <= _LARGEST_TILE

    def _shrunk(self, x: Tensor) -> Tensor:
        """PyTorch's pooling is vectorised over channels, so for images this is 7 times as fast."""
        down, across = self.kernel
        rows = functools.reduce(torch.add, [x[:, :, start::down] for start in range(down)])
        sums = functools.reduce(torch.add, [rows[..., start::across] for start in range(across)])
        return sums / (down * across)

    def pool(self, x: Tensor, method: int, phase: int) -> Tensor:
        """Pool by one of PoolingParameter's methods."""
        if method == PoolingParameter.STOCHASTIC:
            return self.stochastic(x, draw=phase == TRAIN)
        return self.maximum(x) if method == PoolingParameter.MAX else self.average(x)


def _plane(shape: Shape) -> Pair:
    if len(shape) != 4:
        raise CaffeError(f"needs a bottom of four axes, not {shape}")
    return shape[2], shape[3]


@register
class Pooling(AutogradLayer):
    """Pools each channel of samples x channels x height x width, rounding the size by `round_mode`.

    MAX pooling may have a second top, which says where each maximum is.
    """

    top_count = (1, 2)
    precision = "any"

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options = self.spec.pooling_param
        size = _plane(shapes[0])
        if len(self.spec.top) == 2 and options.pool != PoolingParameter.MAX:
            raise CaffeError("only MAX pooling has a second top")
        kernel = self._pair("kernel_size", "kernel")
        stride = self._pair("stride", "stride")
        pad = self._pair("pad", "pad")
        if options.global_pooling:
            if kernel != (0, 0) or stride != (1, 1) or pad != (0, 0):
                raise CaffeError("global_pooling takes no kernel_size, stride or pad")
            kernel = size
        round_up = options.round_mode == PoolingParameter.CEIL
        self.windows = Windows(size, kernel, stride, pad, round_up)
        top_shape = (*shapes[0][:2], *self.windows.counts)
        return [top_shape, top_shape]

    def _pair(self, field: str, prefix: str) -> Pair:
        """Read an option that is given either as `field`, or as PREFIX_h and PREFIX_w."""
        options = self.spec.pooling_param
        down = f"{prefix}_h"
        across = f"{prefix}_w"
        given = [options.HasField(down), options.HasField(across)]
        if not any(given):
            return getattr(options, field), getattr(options, field)
        if not all(given) or options.HasField(field):
            raise CaffeError(f"give either {field}, or both {down} and {across}")
        return getattr(options, down), getattr(options, across)

    def compute(self, x: Tensor) -> list[Tensor]:
        y = self.windows.pool(x, self.spec.pooling_param.pool, self.phase)
        return [y] if len(self.spec.top) == 1 else [y, self.windows.places_of_maxima(x)]


@register
class SPP(AutogradLayer):
    """Spatial pyramid pooling: grids of 1, 2, 4... cells a side, flattened and joined."""

    precision = "any"

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        size = _plane(shapes[0])
        samples, channels = shapes[0][:2]
        self.levels = [_grid(size, 2**level) for level in range(self.spec.spp_param.pyramid_height)]
        if not self.levels:
            raise CaffeError("needs a pyramid_height of 1 or more")
        length = channels * sum(math.prod(windows.counts) for windows in self.levels)
        if len(self.levels) == 1:  # Caffe does not flatten a single level.
            return [(samples, length, 1, 1)]
        return [(samples, length)]

    def compute(self, x: Tensor) -> Tensor:
        method = self.spec.spp_param.pool
        return torch.cat([level.pool(x, method, self.phase).flatten(1) for level in self.levels], 1)


def _grid(size: Pair, cells: int) -> Windows:
    """Return the windows that cover an image with this many cells a side."""
    height, width = size
    kernel = (_divide_up(height, cells), _divide_up(width, cells))
    pad = (_divide_up(kernel[0] * cells - height, 2), _divide_up(kernel[1] * cells - width, 2))
    return Windows(size, kernel, stride=kernel, pad=pad)
