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
    """Combines the first bottom with an operand whose shape is a run of its axes, from `axis` on.

    The operand is the second bottom or, without one, a parameter. The top has the first bottom's
    shape.
    """

    bottom_count = (1, 2)
    precision = "any"
    options: ScaleParameter | BiasParameter

    def _add_operand(self, shapes: Sequence[Shape], filler: FillerParameter) -> Shape:
        """Add the operand as a parameter, unless it is a bottom, and return its shape."""
        if len(shapes) == 2:
            return shapes[1]
        axis = canonical_axis(self.options.axis, shapes[0])
        count = self.options.num_axes
        if not -1 <= count <= len(shapes[0]) - axis:
            raise CaffeError(f"num_axes {count} from axis {axis} does not fit {shapes[0]}")
        stop = len(shapes[0]) if count == -1 else axis + count
        self.add_parameter(shapes[0][axis:stop], filler)
        return self.blobs[0].shape

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        shape = shapes[0]
        operand = shapes[1] if len(shapes) == 2 else self.blobs[0].shape
        axis = canonical_axis(self.options.axis, shape) if operand else 0
        if shape[axis : axis + len(operand)] != operand:
            raise CaffeError(f"a blob of shape {operand} does not match {shape} from axis {axis}")
        trailing_ones = [1] * (len(shape) - axis - len(operand))
        self._aligned_shape = (*operand, *trailing_ones)
        self.is_per_channel = len(shapes) == 1 and axis == 1 and len(operand) == 1
        return [shape]

    def _aligned(self, operand: Tensor, x: Tensor) -> Tensor:
        return operand.reshape(self._aligned_shape).to(x.dtype)


@register
class Scale(_Broadcast):
    """Multiplies by the operand and, with bias_term, adds a learned bias of the same shape."""

    def prepare(self, *shapes: Shape) -> None:
        options = self.spec.scale_param
        self.options = options
        filler = options.filler if options.HasField("filler") else constant(1)
        operand_shape = self._add_operand(shapes, filler)
        if options.bias_term:
            self.add_parameter(operand_shape, options.bias_filler)

    def compute(self, x: Tensor, scale: Tensor, bias: Tensor | None = None) -> Tensor:
        y = x * self._aligned(scale, x)
        return y if bias is None else y + self._aligned(bias, x)


@register
class Bias(_Broadcast):
    """Adds the operand."""

    def prepare(self, *shapes: Shape) -> None:
        self.options = self.spec.bias_param
        self._add_operand(shapes, self.options.filler)

    def compute(self, x: Tensor, bias: Tensor) -> Tensor:
        return x + self._aligned(bias, x)
