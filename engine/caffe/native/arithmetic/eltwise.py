"""Element-wise sums, products and maxima of several bottoms."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import torch
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import MANY, AutogradLayer, register, require_equal_shapes
from caffe.proto.caffe_pb2 import EltwiseParameter


@register
class Eltwise(AutogradLayer):
    """The product, maximum or weighted sum of bottoms that all have the top's shape."""

    bottom_count = (2, MANY)
    precision = "any"

    def prepare(self, *shapes: Shape) -> None:
        options = self.spec.eltwise_param
        self.operation = options.operation
        self.coefficients = list(options.coeff) or [1] * len(shapes)
        if len(self.coefficients) != len(shapes):
            raise CaffeError(f"has {len(shapes)} bottoms, so give that many coeff values, or none")
        if options.coeff and self.operation == EltwiseParameter.PROD:
            raise CaffeError("coeff applies to SUM only")

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        require_equal_shapes(shapes)
        return shapes[:1]

    def compute(self, *inputs: Tensor) -> Tensor:
        if self.operation == EltwiseParameter.PROD:
            return functools.reduce(torch.mul, inputs)
        if self.operation == EltwiseParameter.MAX:
            return _maximum(inputs)
        terms = (
            x if coefficient == 1 else x * coefficient
            for x, coefficient in zip(inputs, self.coefficients, strict=True)
        )
        return functools.reduce(torch.add, terms)


def _maximum(inputs: Sequence[Tensor]) -> Tensor:
    """On a tie, Caffe's gradient goes to the second bottom, and never to a later one."""
    first, second, *others = inputs
    best = torch.where(first > second, first, second)
    for other in others:
        best = torch.where(other > best, other, best)
    return best
