"""The fully connected layer."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import Gradients, NativeLayer, canonical_axis, register


@register
class InnerProduct(NativeLayer):
    """Maps the bottom's axes from `axis` on, taken as one vector, to num_output values.

    The weights are num_output x inputs, or inputs x num_output with `transpose`.
    """

    precision = "reduced"

    def prepare(self, *shapes: Shape) -> None:
        options = self.spec.inner_product_param
        if not options.num_output:
            raise CaffeError("needs num_output")
        axis = canonical_axis(options.axis, shapes[0])
        self.num_input = math.prod(shapes[0][axis:])
        self.num_output = options.num_output
        self.transposed = options.transpose
        shape = (
            [self.num_input, self.num_output]
            if self.transposed
            else [self.num_output, self.num_input]
        )
        self.add_parameter(shape, options.weight_filler)
        if options.bias_term:
            self.add_parameter([self.num_output], options.bias_filler)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        shape = shapes[0]
        axis = canonical_axis(self.spec.inner_product_param.axis, shape)
        if math.prod(shape[axis:]) != self.num_input:
            raise CaffeError(f"has weights for {self.num_input} inputs, but its bottom is {shape}")
        return [(*shape[:axis], self.num_output)]

    def _rows(self, weight: Tensor) -> Tensor:
        """Return a view of the weights, or of their diff, with a row for each output."""
        return weight.T if self.transposed else weight

    def compute(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        return torch.nn.functional.linear(x.reshape(-1, self.num_input), self._rows(weight), bias)

    def gradients(self, dy: Tensor) -> Gradients:
        x, weight = self.inputs[:2]
        dy = dy.reshape(-1, self.num_output).to(x.dtype)
        if self.needs_gradient[1]:
            self._add_to_weight_diff(x.reshape(-1, self.num_input), dy)
        dx = dy @ self._rows(weight) if self.needs_gradient[0] else None
        learns_bias = len(self.blobs) == 2 and self.needs_gradient[2]
        bias_gradient = dy.sum(0, dtype=torch.float32) if learns_bias else None
        return [dx, None, bias_gradient]

    def _add_to_weight_diff(self, x: Tensor, dy: Tensor) -> None:
        diff = self.blobs[0].diff_tensor
        if x.dtype == diff.dtype:
            # Adding in place saves a temporary, which for a large classifier is itself large.
            self._rows(diff).addmm_(dy.T, x)
        else:
            self._rows(diff).add_(dy.T @ x)
        self.blobs[0].diff_tensor = diff
