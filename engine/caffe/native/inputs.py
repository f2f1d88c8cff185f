"""Layers that bring in arrays without reading a data set."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import torch

from caffe.core.blob import Blob
from caffe.errors import CaffeError
from caffe.native.base import MANY, NativeLayer, register
from caffe.native.fillers import constant, fill
from caffe.runtime import settings

T = TypeVar("T")


def _per_top(values: Sequence[T], top: Sequence[Blob], what: str) -> list[T]:
    if len(values) not in (1, len(top)):
        raise CaffeError(f"has {len(top)} tops, so give one {what} or {len(top)}")
    return list(values) * (len(top) // len(values))


@register
class Input(NativeLayer):
    """Its tops are filled, and may be reshaped, by the caller."""

    bottom_count = (0, 0)
    top_count = (1, MANY)

    def setup(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        super().setup(bottom, top)
        if shapes := self.spec.input_param.shape:
            for blob, shape in zip(top, _per_top(shapes, top, "shape"), strict=True):
                blob.reshape(*shape.dim)

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        pass


@register
class DummyData(NativeLayer):
    """Tops drawn from fillers. Constant ones are filled once, so a caller may overwrite them."""

    bottom_count = (0, 0)
    top_count = (1, MANY)

    def setup(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        super().setup(bottom, top)
        options = self.spec.dummy_data_param
        legacy = {axis: getattr(options, axis) for axis in ("num", "channels", "height", "width")}
        if any(legacy.values()):
            sizes = [_per_top(values, top, axis) for axis, values in legacy.items()]
            shapes = list(zip(*sizes, strict=True))
        else:
            shapes = [tuple(shape.dim) for shape in _per_top(options.shape, top, "shape")]
        self.fillers = _per_top(options.data_filler or [constant(0)], top, "data_filler")
        for index, blob in enumerate(top):
            blob.reshape(*shapes[index])
            self._draw(blob, index)

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        for index, blob in enumerate(top):
            if self.fillers[index].type != "constant":
                self._draw(blob, index)

    def _draw(self, blob: Blob, index: int) -> None:
        values = torch.empty(blob.shape, device=settings.device)
        blob.data_tensor = fill(values, self.fillers[index])
