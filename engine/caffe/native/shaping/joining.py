"""Layers that join, cut or repeat blobs along an axis."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor

from caffe.core.blob import Blob
from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import MANY, AutogradLayer, canonical_axis, register


def _resized(shape: Shape, axis: int, size: int) -> Shape:
    """Return the shape with another size on one axis."""
    return (*shape[:axis], size, *shape[axis + 1 :])


class _Regrouping(AutogradLayer):
    """A lone bottom and a lone top share their data, as in Caffe, since nothing has to move."""

    precision = "any"

    def reshape(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        super().reshape(bottom, top)
        if len(bottom) == len(top) == 1:
            top[0].data_storage = bottom[0].data_storage


@register
class Concat(_Regrouping):
    """Joins bottoms that differ in size only along `axis`."""

    bottom_count = (1, MANY)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options = self.spec.concat_param
        axis = options.concat_dim if options.HasField("concat_dim") else options.axis
        self.axis = canonical_axis(axis, shapes[0])
        other_axes = {(len(shape), _resized(shape, self.axis, 0)) for shape in shapes}
        if len(other_axes) > 1:
            raise CaffeError(f"its bottoms may differ on axis {axis} only, but are {list(shapes)}")
        length = sum(shape[self.axis] for shape in shapes)
        return [_resized(shapes[0], self.axis, length)]

    def compute(self, *inputs: Tensor) -> Tensor:
        return torch.cat(inputs, self.axis)


@register
class Slice(_Regrouping):
    """Cuts the bottom along `axis`: at the slice_points, or else into equal parts."""

    top_count = (1, MANY)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options = self.spec.slice_param
        shape = shapes[0]
        parts = len(self.spec.top)
        axis = options.slice_dim if options.HasField("slice_dim") else options.axis
        self.axis = canonical_axis(axis, shape)
        length = shape[self.axis]
        if options.slice_point:
            edges = [0, *options.slice_point, length]
            self.sizes = [stop - start for start, stop in itertools.pairwise(edges)]
        else:
            self.sizes = [length // parts] * parts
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
        options = self.spec.crop_param
        shape, like = shapes
        axis = canonical_axis(options.axis, shape)
        offsets = list(options.offset) or [0]
        if len(offsets) == 1:
            offsets = [offsets[0]] * (len(shape) - axis)
        cuts = [
            slice(offset, offset + size) for offset, size in zip(offsets, like[axis:], strict=False)
        ]
        counts_fit = len(like) == len(shape) == axis + len(offsets)
        is_inside = all(cut.stop <= size for cut, size in zip(cuts, shape[axis:], strict=False))
        if not (counts_fit and is_inside):
            raise CaffeError(f"cannot cut {like[axis:]} out of {shape[axis:]} at offsets {offsets}")
        whole_axes = [slice(None)] * axis
        self.window = (*whole_axes, *cuts)
        return [shape[:axis] + like[axis:]]

    def compute(self, x: Tensor, _: Tensor) -> Tensor:
        return x[self.window]


@register
class Tile(AutogradLayer):
    """Repeats the whole bottom `tiles` times along `axis`."""

    precision = "any"

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options = self.spec.tile_param
        shape = shapes[0]
        if options.tiles < 1:
            raise CaffeError("needs `tiles`, of 1 or more")
        self.axis = canonical_axis(options.axis, shape)
        return [_resized(shape, self.axis, shape[self.axis] * options.tiles)]

    def compute(self, x: Tensor) -> Tensor:
        repeats = [1] * x.ndim
        repeats[self.axis] = self.spec.tile_param.tiles
        return x.repeat(repeats)
