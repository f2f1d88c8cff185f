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
    """Return the table's rows at these indices, which are floats like all of a blob's values."""
    indices = indices.detach().flatten()
    wrong = ~((indices >= 0) & (indices < len(table)))
    if wrong.any():
        raise CaffeError(f"got the index {indices[wrong][0]:g}, but has {len(table)} rows")
    return table.index_select(0, indices.long())


@register
class Embed(AutogradLayer):
    """Looks up a learned row for each index. The top has a further axis, of length num_output."""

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

    def compute(self, indices: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        rows = _rows(weight, indices)
        return rows if bias is None else rows + bias


@register
class BatchReindex(AutogradLayer):
    """Picks the samples of the first bottom whose numbers the second bottom lists."""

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
    """Keeps the rows of each bottom where the last bottom, of one value per row, is not 0."""

    bottom_count = (2, MANY)
    top_count = (1, MANY)

    def prepare(self, *shapes: Shape) -> None:
        if len(self.spec.top) != len(shapes) - 1:
            raise CaffeError("needs a top for each bottom but the last")

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        selector_count = math.prod(shapes[-1])
        if any(shape[:1] != (selector_count,) for shape in shapes):
            raise CaffeError(f"needs one selector value for each row, but has {list(shapes)}")
        return shapes[:-1]

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        outputs = self.run([blob.data_tensor for blob in bottom])
        for blob, value in zip(top, outputs, strict=True):
            blob.reshape(*value.shape)
            blob.data_tensor = value

    def compute(self, *inputs: Tensor) -> list[Tensor]:
        *tables, selector = inputs
        is_kept = selector.flatten() != 0
        return [table[is_kept] for table in tables]
