"""The ClampedScale and ChannelScale layers."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Optional, Sequence

import numpy as np

from caffe_layers.base import Blob, Blobs, FaceLayer, copy_of, data, diff, set_data, set_diff
from caffe_layers.maths import Array
from caffe_layers.options import NoOptions
from face_io.errors import InputError


@dataclass(frozen=True)
class ClampedScaleOptions:
    """`axis` and `num_axes` choose the bottom's axes that the scale spans, as for Caffe's Scale."""

    min_value: Optional[float] = None
    max_value: Optional[float] = None
    value: float = 1  # The scale starts from this, and the bias from 0.
    bias: bool = False
    axis: int = 1
    num_axes: int = 1

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the most that a scale may be, with infinity where none is given."""
        least = -math.inf if self.min_value is None else self.min_value
        most = math.inf if self.max_value is None else self.max_value
        return least, most


class ClampedScale(FaceLayer):
    """Caffe's Scale, whose learned values are pushed back into a range before each pass.

    The top has the bottom's shape. Blobs: the scale and, with `bias`, the bias.
    """

    bottoms = ("x",)
    tops = ("y",)
    options_type = ClampedScaleOptions

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        options = self.options
        shape = tuple(bottom[0].shape)
        if not -len(shape) <= options.axis < len(shape):
            raise InputError(f"axis {options.axis} is out of range for a bottom of shape {shape}")
        self._axis = options.axis % len(shape)
        scale_shape = shape[self._axis :]
        if options.num_axes >= 0:  # -1 stands for all the remaining axes.
            scale_shape = scale_shape[: options.num_axes]
        self.blobs.add_blob(*scale_shape)
        set_data(self.blobs[0], np.full(scale_shape, options.value, np.float32))
        if options.bias:
            self.blobs.add_blob(*scale_shape)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(*bottom[0].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        scale = _column(self.blobs[0]).clip(*self.options.limits)
        set_data(self.blobs[0], scale)
        self._x = copy_of(self._in_three_axes(data(bottom[0])))
        y = self._x * scale
        if self.options.bias:
            y += _column(self.blobs[1])
        set_data(top[0], y)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        dy = self._in_three_axes(diff(top[0]))
        _add_to_diff(self.blobs[0], (dy * self._x).sum((0, 2)))
        if self.options.bias:
            _add_to_diff(self.blobs[1], dy.sum((0, 2)))
        if propagate_down[0]:
            set_diff(bottom[0], dy * _column(self.blobs[0]))

    def _in_three_axes(self, array: Array) -> Array:
        """Merge the axes before the scale's, the scale's own, and those after them."""
        before = math.prod(array.shape[: self._axis])
        return array.reshape(before, self.blobs[0].count, -1)


def _add_to_diff(blob: Blob, flat_gradient: Array) -> None:
    set_diff(blob, diff(blob).reshape(-1) + flat_gradient)


def _column(blob: Blob) -> Array:
    return data(blob).reshape(-1, 1)


class ChannelScale(FaceLayer):
    """y[n, c, ...] = x[n, c, ...] * scale[n, ...]: one factor for all channels of a position."""

    bottoms = ("x", "scale")
    tops = ("y",)
    options_type = NoOptions

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        shape = tuple(bottom[0].shape)
        if bottom[1].count * shape[1] != bottom[0].count:
            raise InputError(f"needs a scale per position of {shape}, not {tuple(bottom[1].shape)}")
        top[0].reshape(*shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self._x = copy_of(data(bottom[0]))
        self._scale = data(bottom[1]).reshape(len(self._x), 1, *self._x.shape[2:])
        set_data(top[0], self._x * self._scale)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        dy = diff(top[0])
        if propagate_down[1]:
            set_diff(bottom[1], (dy * self._x).sum(1))
        if propagate_down[0]:
            set_diff(bottom[0], dy * self._scale)
