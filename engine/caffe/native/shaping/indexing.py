"""Layers in which one blob's values choose rows of another."""

from __future__ import annotations

import math
from collections.abc import Sequence

from torch import Tensor

from caffe.core.blob import Blob
from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import MANY, AutogradLayer, register


def _rows(table: Tensor, indices: Tensor) -> Tensor:
    indices = indices.detach().flatten()
    wrong = ~((indices >= 0) & (indices < len(table)))
    if wrong.any():
        raise CaffeError(f"got the index {indices[wrong][0]:g}, but has {len(table)} rows")
    return table.index_select(0, indices.long())


@register
class Embed(AutogradLayer):
    label_bottoms = (0,)

    def prepare(self, *shapes: Shape) -> None:
        options = self.spec.embed_param
        if not options.num_output or not options.input_dim:
            raise CaffeError("needs num_output and input_dim")
        self.add_parameter([options.input_dim, options.num_output], options.weight_filler)
        if options.bias_term:
            self.add_parameter([options.num_output], options.bias_filler)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        return [(*shapes[0], self.spec.embed_param.num_output)]

    def compute(self, indices: Tensor, weight: Tensor, *bias: Tensor) -> Tensor:
        return sum(bias, _rows(weight, indices))


@register
class BatchReindex(AutogradLayer):
    bottom_count = (2, 2)
    label_bottoms = (1,)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        if len(shapes[1]) != 1:
            raise CaffeError(f"its second bottom must have one axis, not {shapes[1]}")
        return [shapes[1] + shapes[0][1:]]

    def compute(self, x: Tensor, indices: Tensor) -> Tensor:
        return _rows(x, indices)


@register
class Filter(AutogradLayer):
    """Keeps the rows of each bottom where the last bottom is not 0."""

    bottom_count = (2, MANY)
    top_count = (1, MANY)

    def prepare(self, *shapes: Shape) -> None:
        if len(self.spec.top) != len(shapes) - 1:
            raise CaffeError("needs a top for each bottom but the last")

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        if {shape[:1] for shape in shapes} != {(math.prod(shapes[-1]),)}:
            raise CaffeError(f"needs one selector value for each row, but has {list(shapes)}")
        return shapes[:-1]

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        for blob, value in zip(top, self.run([b.data_tensor for b in bottom]), strict=True):
            blob.reshape(*value.shape)
            blob.data_tensor = value

    def compute(self, *inputs: Tensor) -> list[Tensor]:
        return [x[inputs[-1].flatten() != 0] for x in inputs[:-1]]
