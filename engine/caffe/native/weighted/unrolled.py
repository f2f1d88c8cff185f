"""Convolution as a matrix product with the unrolled windows, which suits any number of axes."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass

import torch
from torch import Tensor

from caffe.native.base import Gradients, per_channel
from caffe.native.weighted.geometry import Geometry


@dataclass(frozen=True)
class Unrolled:
    """A convolution, or its transpose, of samples x channels x spatial axes."""

    geometry: Geometry
    group: int
    transposed: bool

    def forward(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        """Return the top."""
        y = self._spread(x, weight) if self.transposed else self._gather(x, weight)
        return y if bias is None else y + per_channel(bias, y)

    def gradients(self, dy: Tensor, x: Tensor, weight: Tensor) -> Gradients:
        """Return the gradients of the bottom, the weights and the bias."""
        pull_back = torch.func.vjp(self.forward, x, weight)[1]
        bias_gradient = dy.transpose(0, 1).flatten(1).sum(1)
        return [*pull_back(dy), bias_gradient]

    def _gather(self, x: Tensor, weight: Tensor) -> Tensor:
        size = self.geometry.output_size(x.shape[2:])
        columns = self.geometry.windows(x).reshape(len(x), self.group, -1, math.prod(size))
        filters = weight.reshape(self.group, len(weight) // self.group, -1)
        return (filters @ columns).reshape(len(x), len(weight), *size)

    def _spread(self, x: Tensor, weight: Tensor) -> Tensor:
        """A transposed convolution is the backward pass of the convolution from top to bottom."""
        size = self.geometry.output_size(x.shape[2:], transposed=True)
        top = x.new_zeros(len(x), weight.shape[1] * self.group, *size)
        pull_back = torch.func.vjp(functools.partial(self._gather, weight=weight), top)[1]
        return pull_back(x)[0]
