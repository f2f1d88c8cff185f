"""The Flip layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from array_api_compat import array_namespace

from caffe_layers.base import Blobs, FaceLayer, data, diff, set_data, set_diff
from caffe_layers.maths import Array


@dataclass(frozen=True)
class FlipOptions:
    """Which sides to mirror."""

    width: bool = True
    height: bool = False

    @property
    def axes(self) -> tuple[int, ...]:
        """The axes to mirror, of N x C x H x W."""
        axes = []
        if self.height:
            axes.append(2)
        if self.width:
            axes.append(3)
        return tuple(axes)


class Flip(FaceLayer):
    """Mirrors images (N x C x H x W)."""

    bottoms = ("x",)
    tops = ("y",)
    options_type = FlipOptions

    def _flipped(self, x: Array) -> Array:
        return array_namespace(x).flip(x, axis=self.options.axes)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(*bottom[0].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        set_data(top[0], self._flipped(data(bottom[0])))

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        if propagate_down[0]:
            set_diff(bottom[0], self._flipped(diff(top[0])))
