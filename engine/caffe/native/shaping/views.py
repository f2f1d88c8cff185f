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
    """Its tops share the bottom's data, as in Caffe, and each has a diff of its own."""

    def reshape(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        super().reshape(bottom, top)
        for blob in top:
            blob.data_storage = bottom[0].data_storage

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        pass

    def backward(
        self, top: Sequence[Blob], propagate_down: Sequence[bool], bottom: Sequence[Blob]
    ) -> None:
        if propagate_down[0]:
            written = [blob for blob in top if not blob.diff_storage.untouched] or top[:1]
            diffs = (blob.diff_tensor for blob in written)
            bottom[0].diff_tensor = functools.reduce(torch.add, diffs)


@register
class Split(_View):
    top_count = (1, MANY)

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        return shapes * len(self.spec.top)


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
    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options, shape = self.spec.flatten_param, shapes[0]
        start, stop = (
            canonical_axis(options.axis, shape),
            canonical_axis(options.end_axis, shape) + 1,
        )
        return [(*shape[:start], math.prod(shape[start:stop]), *shape[stop:])]


@register
class Reshape(_View):
    """In the new shape, 0 copies the bottom's size and -1 stands for whatever is left."""

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        options, shape = self.spec.reshape_param, shapes[0]
        start = options.axis if options.axis >= 0 else len(shape) + options.axis + 1
        stop = len(shape) if options.num_axes == -1 else start + options.num_axes
        dims = list(options.shape.dim)
        copied = [*shape[start:], *[0] * len(dims)]
        new = [*shape[:start], *(dim or copied[n] for n, dim in enumerate(dims)), *shape[stop:]]
        if new.count(-1) == 1 and 0 not in new:
            new[new.index(-1)] = math.prod(shape) // -math.prod(new)
        in_range = 0 <= start <= stop <= len(shape) and min(new, default=0) >= 0
        if not in_range or math.prod(new) != math.prod(shape):
            raise CaffeError(f"cannot reshape {shape} by {dims} from axis {options.axis}")
        return [tuple(new)]
