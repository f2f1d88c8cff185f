"""The Clip and Swish layers. Both may work in place."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Optional, Sequence

from array_api_compat import array_namespace

from caffe_layers.base import Blobs, FaceLayer, data, diff, set_data, set_diff
from caffe_layers.maths import Array
from face_io.errors import InputError


class _Activation(FaceLayer):
    """A function of each value alone."""

    bottoms = ("x",)
    tops = ("y",)

    def values_and_slopes(self, x: Array) -> tuple[Array, Array]:
        """The function and its derivative. The slopes are kept, since x may be overwritten."""
        raise NotImplementedError

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(*bottom[0].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y, self._slopes = self.values_and_slopes(data(bottom[0]))
        set_data(top[0], y)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        if propagate_down[0]:
            set_diff(bottom[0], diff(top[0]) * self._slopes)


@dataclass(frozen=True)
class ClipOptions:
    """The limits, of which either may be left out."""

    min: Optional[float] = None
    max: Optional[float] = None

    def __post_init__(self) -> None:
        least, most = self.limits
        if least > most:
            raise InputError(f"min is {least}, but must not be above max, which is {most}")

    @property
    def limits(self) -> tuple[float, float]:
        least = -math.inf if self.min is None else self.min
        most = math.inf if self.max is None else self.max
        return least, most


class Clip(_Activation):
    """y = x, held between `min` and `max`. No gradient passes at or beyond a limit."""

    options_type = ClipOptions

    def values_and_slopes(self, x: Array) -> tuple[Array, Array]:
        least, most = self.options.limits
        return x.clip(least, most), (x > least) & (x < most)


@dataclass(frozen=True)
class SwishOptions:
    """The steepness of the sigmoid."""

    beta: float = 1


class Swish(_Activation):
    """y = x * sigmoid(beta * x)."""

    options_type = SwishOptions

    def values_and_slopes(self, x: Array) -> tuple[Array, Array]:
        beta = self.options.beta
        gate = (1 + array_namespace(x).tanh(x * (beta / 2))) / 2  # This sigmoid cannot overflow.
        y = x * gate
        return y, gate + beta * y * (1 - gate)
