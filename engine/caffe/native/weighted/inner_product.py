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
    precision = "reduced"

    def prepare(self, *shapes: Shape) -> None:
        options = self.spec.inner_product_param
        if not options.num_output:
            raise CaffeError("needs num_output")
        self.transposed, self.outputs = options.transpose, options.num_output
        self.width = math.prod(shapes[0][canonical_axis(options.axis, shapes[0]) :])
        shape = [self.outputs, self.width][:: -1 if self.transposed else 1]
        self.add_parameter(shape, options.weight_filler)
        if options.bias_term:
            self.add_parameter([self.outputs], options.bias_filler)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        shape = shapes[0]
        axis = canonical_axis(self.spec.inner_product_param.axis, shape)
        if math.prod(shape[axis:]) != self.width:
            raise CaffeError(f"has weights for {self.width} inputs, but its bottom is {shape}")
        return [(*shape[:axis], self.outputs)]

    def _rows(self, weight: Tensor) -> Tensor:
        return weight.T if self.transposed else weight

    def compute(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        return torch.nn.functional.linear(x.reshape(-1, self.width), self._rows(weight), bias)

    def gradients(self, dy: Tensor) -> Gradients:
        x, weight = self.inputs[:2]
        dy = dy.reshape(-1, self.outputs).to(x.dtype)
        want_down, want_weight, want_bias = [*self.wanted, False][:3]
        if want_weight:
            diff, x = self.blobs[0].diff_tensor, x.reshape(-1, self.width)
            if x.dtype == diff.dtype:  # No temporary the size of a large classifier.
                self._rows(diff).addmm_(dy.T, x)
            else:
                self._rows(diff).add_(dy.T @ x)
            self.blobs[0].diff_tensor = diff
        return [
            dy @ self._rows(weight) if want_down else None,
            None,
            dy.sum(0, dtype=torch.float32) if want_bias else None,
        ]
