"""Layers that join, cut or repeat blobs along an axis."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor

from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import MANY, AutogradLayer, canonical_axis, register


def _resized(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


@register
class Concat(AutogradLayer):
    bottom_count = (1, MANY)
    precision = "any"

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options = self.spec.concat_param
        axis = options.concat_dim if options.HasField("concat_dim") else options.axis
        self.axis = canonical_axis(axis, shapes[0])
        if len({(len(shape), _resized(shape, self.axis, 0)) for shape in shapes}) > 1:
            raise CaffeError(f"its bottoms may differ on axis {axis} only, but are {list(shapes)}")
        return [_resized(shapes[0], self.axis, sum(shape[self.axis] for shape in shapes))]

    def compute(self, *inputs: Tensor) -> Tensor:
        return torch.cat(inputs, self.axis)


@register
class Slice(AutogradLayer):
    top_count = (1, MANY)
    precision = "any"

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options, shape, parts = self.spec.slice_param, shapes[0], len(self.spec.top)
        axis = options.slice_dim if options.HasField("slice_dim") else options.axis
        self.axis = canonical_axis(axis, shape)
        length = shape[self.axis]
        self.sizes = [length // parts] * parts
        if options.slice_point:
            self.sizes = [b - a for a, b in itertools.pairwise([0, *options.slice_point, length])]
        if len(self.sizes) != parts or sum(self.sizes) != length or min(self.sizes) < 0:
            raise CaffeError(
                f"cannot cut axis {axis} of {shape} into {parts} tops. "
                f"Give {parts - 1} rising slice_points within it."
            )
        return [_resized(shape, self.axis, size) for size in self.sizes]

    def compute(self, x: Tensor) -> Sequence[Tensor]:
        return x.split(self.sizes, self.axis)


@register
class Crop(AutogradLayer):
    """Cuts the first bottom to the second one's sizes, from `axis` on."""

    bottom_count = (2, 2)
    label_bottoms = (1,)
    precision = "any"

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options, (shape, like) = self.spec.crop_param, shapes
        axis = canonical_axis(options.axis, shape)
        offsets = list(options.offset) or [0]
        offsets *= len(shape) - axis if len(offsets) == 1 else 1
        self.window = [slice(None)] * axis
        self.window += [slice(o, o + size) for o, size in zip(offsets, like[axis:], strict=False)]
        counts_fit = len(like) == len(shape) == axis + len(offsets)
        if not counts_fit or any(
            (w.stop or 0) > n for w, n in zip(self.window, shape, strict=True)
        ):
            raise CaffeError(f"cannot cut {like[axis:]} out of {shape[axis:]} at offsets {offsets}")
        return [shape[:axis] + like[axis:]]

    def compute(self, x: Tensor, _: Tensor) -> Tensor:
        return x[tuple(self.window)]


@register
class Tile(AutogradLayer):
    precision = "any"

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options, shape = self.spec.tile_param, shapes[0]
        if options.tiles < 1:
            raise CaffeError("needs `tiles`, of 1 or more")
        self.axis = canonical_axis(options.axis, shape)
        return [_resized(shape, self.axis, shape[self.axis] * options.tiles)]

    def compute(self, x: Tensor) -> Tensor:
        return x.repeat(_resized((1,) * x.ndim, self.axis, self.spec.tile_param.tiles))
