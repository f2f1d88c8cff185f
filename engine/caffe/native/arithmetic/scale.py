"""Multiplying by, or adding, a smaller blob that is broadcast along the other axes."""

from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import AutogradLayer, canonical_axis, register
from caffe.native.fillers import constant
from caffe.proto.caffe_pb2 import BiasParameter, FillerParameter, ScaleParameter


class _Broadcast(AutogradLayer):
    """The operand is the second bottom or, without one, a parameter."""

    bottom_count = (1, 2)
    precision = "any"
    options: ScaleParameter | BiasParameter

    def _add_operand(self, shapes: Sequence[Shape], filler: FillerParameter) -> Shape:
        if len(shapes) == 2:
            return shapes[1]
        axis, count = canonical_axis(self.options.axis, shapes[0]), self.options.num_axes
        if not -1 <= count <= len(shapes[0]) - axis:
            raise CaffeError(f"num_axes {count} from axis {axis} does not fit {shapes[0]}")
        self.add_parameter(shapes[0][axis:] if count == -1 else shapes[0][axis:][:count], filler)
        return self.blobs[0].shape

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        shape = shapes[0]
        operand = shapes[1] if len(shapes) == 2 else self.blobs[0].shape
        axis = canonical_axis(self.options.axis, shape) if operand else 0
        if shape[axis:][: len(operand)] != operand:
            raise CaffeError(f"a blob of shape {operand} does not match {shape} from axis {axis}")
        self._broadcast = (*operand, *[1] * (len(shape) - axis - len(operand)))
        self.is_per_channel = len(shapes) == 1 and (axis, len(operand)) == (1, 1)
        return [shape]

    def _aligned(self, operand: Tensor, x: Tensor) -> Tensor:
        return operand.reshape(self._broadcast).to(x.dtype)


@register
class Scale(_Broadcast):
    def prepare(self, *shapes: Shape) -> None:
        self.options = options = self.spec.scale_param
        filler = options.filler if options.HasField("filler") else constant(1)
        operand = self._add_operand(shapes, filler)
        if options.bias_term:
            self.add_parameter(operand, options.bias_filler)

    def compute(self, x: Tensor, scale: Tensor, bias: Tensor | None = None) -> Tensor:
        y = x * self._aligned(scale, x)
        return y if bias is None else y + self._aligned(bias, x)


@register
class Bias(_Broadcast):
    def prepare(self, *shapes: Shape) -> None:
        self.options = self.spec.bias_param
        self._add_operand(shapes, self.options.filler)

    def compute(self, x: Tensor, bias: Tensor) -> Tensor:
        return x + self._aligned(bias, x)
