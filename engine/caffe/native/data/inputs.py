"""Layers that bring in arrays without reading a data set."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch

from caffe.core.blob import Blob
from caffe.core.storage import Shape
from caffe.errors import CaffeError
from caffe.native.base import MANY, REGISTRY, AutogradLayer, NativeLayer, register
from caffe.native.fillers import constant, fill
from caffe.runtime import settings

T = TypeVar("T")


def _per_top(values: Sequence[T], top: Sequence[Blob], what: str) -> list[T]:
    """Return a value for each top, from an option that is given once for each or once for all."""
    if len(values) == len(top):
        return list(values)
    if len(values) == 1:
        return [values[0]] * len(top)
    raise CaffeError(f"has {len(top)} tops, so give one {what} or {len(top)}")


@register
class Input(NativeLayer):
    """A layer whose tops are filled, and may be reshaped, by the caller."""

    bottom_count = (0, 0)
    top_count = (1, MANY)

    def setup(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        super().setup(bottom, top)
        shapes = self.spec.input_param.shape
        if shapes:
            for blob, shape in zip(top, _per_top(shapes, top, "shape"), strict=True):
                blob.reshape(*shape.dim)

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        pass


@register
class DummyData(NativeLayer):
    """Draws its tops from fillers. A constant top is filled once, so a caller may overwrite it."""

    bottom_count = (0, 0)
    top_count = (1, MANY)

    def setup(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        super().setup(bottom, top)
        options = self.spec.dummy_data_param
        shapes = self._top_shapes_asked_for(top)
        self.fillers = _per_top(options.data_filler or [constant(0)], top, "data_filler")
        for index, blob in enumerate(top):
            blob.reshape(*shapes[index])
            self._draw(blob, index)

    def _top_shapes_asked_for(self, top: Sequence[Blob]) -> list[Shape]:
        options = self.spec.dummy_data_param
        legacy = {axis: getattr(options, axis) for axis in ("num", "channels", "height", "width")}
        if any(legacy.values()):
            sizes_per_axis = [_per_top(sizes, top, axis) for axis, sizes in legacy.items()]
            return list(zip(*sizes_per_axis, strict=True))
        return [tuple(shape.dim) for shape in _per_top(options.shape, top, "shape")]

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        for index, blob in enumerate(top):
            if self.fillers[index].type != "constant":
                self._draw(blob, index)

    def _draw(self, blob: Blob, index: int) -> None:
        values = torch.empty(blob.shape, device=settings.device)
        blob.data_tensor = fill(values, self.fillers[index])


@register
class MemoryData(NativeLayer):
    """Takes batches from the arrays given to `Net.set_input_arrays`, round and round.

    As in Caffe, a top is the batch's own part of its array, so writing to one changes the other.
    The net sets `copies_batches` if one of its layers would do that.
    """

    bottom_count = (0, 0)
    top_count = (2, 2)
    copies_batches = False
    _arrays: tuple[np.ndarray, np.ndarray] | None = None

    def setup(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        super().setup(bottom, top)
        options = self.spec.memory_data_param
        self.shape = (options.batch_size, options.channels, options.height, options.width)
        if 0 in self.shape:
            raise CaffeError("needs batch_size, channels, height and width, all above 0")
        top[0].reshape(*self.shape)
        top[1].reshape(options.batch_size)

    def set_arrays(self, data: np.ndarray, labels: np.ndarray) -> None:
        """Start on N x channels x height x width data and N labels, which are not copied."""
        if data.shape[1:] != self.shape[1:] or labels.size != len(data) or not len(data):
            raise CaffeError(
                f"needs N x {self.shape[1:]} data and N labels, not {data.shape} and {labels.shape}"
            )
        if len(data) % self.shape[0]:
            raise CaffeError(f"got {len(data)} rows, not a multiple of batch_size {self.shape[0]}")
        self._arrays = (data, labels)
        self._start = 0

    def forward(self, bottom: Sequence[Blob], top: Sequence[Blob]) -> None:
        if self._arrays is None:
            raise CaffeError("has no data yet: call net.set_input_arrays(data, labels) first")
        size = self.shape[0]
        top[0].reshape(*self.shape)
        top[1].reshape(size, 1, 1, 1)
        for blob, array in zip(top, self._arrays, strict=True):
            batch = np.require(array[self._start : self._start + size], np.float32, ["C", "W"])
            blob.data_storage.adopt(batch.copy() if self.copies_batches else batch)
        self._start = (self._start + size) % len(self._arrays[0])


class ParameterLayer(AutogradLayer):
    """A layer without bottoms, whose top is a copy of its one learned blob."""

    bottom_count = (0, 0)

    def prepare(self, *shapes: Shape) -> None:
        self.add_parameter(self.spec.parameter_param.shape.dim, constant(0))

    def shapes(self, *shapes: Shape) -> Sequence[Shape]:
        return [self.blobs[0].shape]

    def compute(self, value: torch.Tensor) -> torch.Tensor:
        return value.clone()


REGISTRY["Parameter"] = ParameterLayer  # In the engine's code, a Parameter is a blob.
