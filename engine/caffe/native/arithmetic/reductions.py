"""Layers that sum up, or pick from, a blob's axes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import AutogradLayer, canonical_axis, register
from caffe.proto.caffe_pb2 import ReductionParameter


@register
class Reduction(AutogradLayer):
    """Reduces all axes from `axis` on to one number, so the top has only the axes before it."""

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        axis = canonical_axis(self.spec.reduction_param.axis, shapes[0])
        return [shapes[0][:axis]]

    def compute(self, x: Tensor) -> Tensor:
        options = self.spec.reduction_param
        rows = x.reshape(*self.top_shapes[0], -1)
        match options.operation:
            case ReductionParameter.ASUM:
                rows = rows.abs()
            case ReductionParameter.SUMSQ:
                rows = rows.square()
            case ReductionParameter.MEAN:
                rows = rows / rows.shape[-1]
        return rows.sum(-1) * options.coeff


@register
class ArgMax(AutogradLayer):
    """The indices of the top_k largest values, largest first.

    With `axis`, that axis of the top has length top_k, and out_max_val gives the values instead.
    Without it, each sample is searched as a whole and the top is samples x 1 x top_k; out_max_val
    then adds the values as a second channel.
    """

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options = self.spec.argmax_param
        shape = shapes[0]
        self.axis = canonical_axis(options.axis, shape) if options.HasField("axis") else None
        choices = math.prod(shape[1:]) if self.axis is None else shape[self.axis]
        if not 1 <= options.top_k <= choices:
            raise CaffeError(f"top_k is {options.top_k}, with {choices} values to choose from")
        if self.axis is not None:
            return [(*shape[: self.axis], options.top_k, *shape[self.axis + 1 :])]
        channels = 2 if options.out_max_val else 1
        trailing_ones = [1] * (len(shape) - 3)
        return [(shape[0], channels, options.top_k, *trailing_ones)]

    def compute(self, x: Tensor) -> Tensor:
        gives_values = self.spec.argmax_param.out_max_val
        if self.axis is not None:
            values, indices = self._largest(x, self.axis)
            return values if gives_values else indices
        values, indices = self._largest(x.reshape(len(x), -1), 1)
        return torch.stack([indices, values], 1) if gives_values else indices

    def _largest(self, x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
        """Return the top_k values along the axis, and their indices as floats."""
        top_k = self.spec.argmax_param.top_k
        # Reversing a stable sort puts the higher index first on a tie, as Caffe does.
        rising = x.detach().sort(dim=axis, stable=True)
        values = rising.values.flip(axis).narrow(axis, 0, top_k)
        indices = rising.indices.flip(axis).narrow(axis, 0, top_k)
        return values.float(), indices.float()
