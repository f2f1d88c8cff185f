"""Layers that compute nothing: they show a blob again, in another shape, or not at all."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import torch

from caffe.core.blob import Blob
from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import MANY, NativeLayer, canonical_axis, register


class _View(NativeLayer):
    """A layer whose tops share the bottom's data, as in Caffe. Each has a diff of its own."""

    def reshape(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        super().reshape(bottom, top)
        for blob in top:
            blob.data_storage = bottom[0].data_storage

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        pass

    def backward(
        self, top: Sequence[Blob], propagate_down: Sequence[bool], bottom: Sequence[Blob]
    ) -> None:
        if not propagate_down[0]:
            return
        # A diff that nothing has written is zero, and adding it would only cost time.
        written = [blob for blob in top if not blob.diff_storage.untouched]
        diffs = (blob.diff_tensor for blob in written or top[:1])
        bottom[0].diff_tensor = functools.reduce(torch.add, diffs)


@register
class Split(_View):
    """Shows the bottom in each top, and adds up their diffs."""

    top_count = (1, MANY)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        return [shapes[0]] * len(self.spec.top)


@register
class Silence(NativeLayer):
    """Keeps its bottoms from becoming outputs of the net."""

    bottom_count = (1, MANY)
    top_count = (0, 0)

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        pass

    def backward(
        self, top: Sequence[Blob], propagate_down: Sequence[bool], bottom: Sequence[Blob]
    ) -> None:
        for blob, down in zip(bottom, propagate_down, strict=True):
            if down:
                blob.diff_tensor = torch.zeros_like(blob.data_tensor)


@register
class Flatten(_View):
    """Merges the axes from `axis` to `end_axis` into one."""

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options = self.spec.flatten_param
        shape = shapes[0]
        start = canonical_axis(options.axis, shape)
        stop = canonical_axis(options.end_axis, shape) + 1
        return [(*shape[:start], math.prod(shape[start:stop]), *shape[stop:])]


@register
class Reshape(_View):
    """Replaces num_axes axes, from `axis` on, by a new shape.

    In that shape, 0 copies the bottom's size and -1 stands for whatever is left.
    """

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options = self.spec.reshape_param
        shape = shapes[0]
        start = options.axis if options.axis >= 0 else len(shape) + options.axis + 1
        stop = len(shape) if options.num_axes == -1 else start + options.num_axes
        dims = list(options.shape.dim)
        new = [*shape[:start], *_with_zeros_copied(dims, shape[start:]), *shape[stop:]]
        if new.count(-1) == 1 and 0 not in new:
            others = math.prod(size for size in new if size != -1)
            new[new.index(-1)] = math.prod(shape) // others
        in_range = 0 <= start <= stop <= len(shape) and min(new, default=0) >= 0
        if not in_range or math.prod(new) != math.prod(shape):
            raise CaffeError(f"cannot reshape {shape} by {dims} from axis {options.axis}")
        return [tuple(new)]


def _with_zeros_copied(dims: list[int], old_sizes: Shape) -> list[int]:
    """Replace each 0 by the old size in its position, as far as there is one."""
    sizes = list(dims)
    for index, old_size in enumerate(old_sizes[: len(dims)]):
        if sizes[index] == 0:
            sizes[index] = old_size
    return sizes
