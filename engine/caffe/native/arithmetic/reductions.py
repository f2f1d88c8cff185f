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
    """Reduces all axes from `axis` on."""

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        return [shapes[0][: canonical_axis(self.spec.reduction_param.axis, shapes[0])]]

    def compute(self, x: Tensor) -> Tensor:
        options, rows = self.spec.reduction_param, x.reshape(*self.top_shapes[0], -1)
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
    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options, shape = self.spec.argmax_param, shapes[0]
        self.axis = canonical_axis(options.axis, shape) if options.HasField("axis") else None
        choices = math.prod(shape[1:]) if self.axis is None else shape[self.axis]
        if not 1 <= options.top_k <= choices:
            raise CaffeError(f"top_k is {options.top_k}, with {choices} values to choose from")
        if self.axis is None:
            return [(shape[0], 1 + options.out_max_val, options.top_k, *[1] * (len(shape) - 3))]
        return [(*shape[: self.axis], options.top_k, *shape[self.axis + 1 :])]

    def compute(self, x: Tensor) -> Tensor:
        options, axis = self.spec.argmax_param, 1 if self.axis is None else self.axis
        ranked = (
            (x.reshape(len(x), -1) if self.axis is None else x).detach().sort(dim=axis, stable=True)
        )
        # Reversing a stable sort puts the higher index first on a tie, as Caffe does.
        values, indices = (
            part.flip(axis).narrow(axis, 0, options.top_k).float() for part in ranked
        )
        if not options.out_max_val:
            return indices
        return torch.stack([indices, values], 1) if self.axis is None else values
