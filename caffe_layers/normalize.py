"""The L2Normalize layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from caffe_layers.base import Blobs, FaceLayer, data, diff, set_data, set_diff
from caffe_layers.maths.normalize import normalize, normalize_gradient
from caffe_layers.options import require_at_least


@dataclass(frozen=True)
class NormalizeOptions:
    """The options of L2Normalize."""

    eps: float = 1e-12  # It keeps a zero vector at zero.
    norm_gradient: bool = True  # Whether a gradient flows back through the second top.

    def __post_init__(self) -> None:
        require_at_least(0, eps=self.eps)


class L2Normalize(FaceLayer):
    """y = x / sqrt(|x|^2 + eps) across the channels, at each position.

    Bottom: N x C x ... Tops: the same shape (it may be in place) and, optionally, the norms.
    """

    bottoms = ("x",)
    tops = ("y",)
    optional_tops = ("norms",)
    options_type = NormalizeOptions

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        count, channels, *size = bottom[0].shape
        top[0].reshape(count, channels, *size)
        if len(top) == 2:
            top[1].reshape(count, 1, *size)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self._y, self._norms = normalize(data(bottom[0]), self.options.eps)
        set_data(top[0], self._y)
        if len(top) == 2:
            set_data(top[1], self._norms)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        if propagate_down[0]:
            gradient = normalize_gradient(self._y, self._norms, diff(top[0]))
            if len(top) == 2 and self.options.norm_gradient:
                gradient += diff(top[1]) * self._y
            set_diff(bottom[0], gradient)
