"""The L2Normalize layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from caffe_layers.base import Blobs, FaceLayer, data, diff, rows, set_data, set_diff
from caffe_layers.maths.normalize import normalize, normalize_gradient
from caffe_layers.options import require_at_least


@dataclass(frozen=True)
class NormalizeOptions:
    eps: float = 1e-12  # Keeps a zero vector at zero.

    def __post_init__(self) -> None:
        require_at_least(0, eps=self.eps)


class L2Normalize(FaceLayer):
    """y = x / |x| over each whole sample. The top has the bottom's shape, and may be in place."""

    bottoms = ("x",)
    tops = ("y",)
    options_type = NormalizeOptions

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(*bottom[0].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self._y, self._norms = normalize(rows(data(bottom[0])), self.options.eps)
        set_data(top[0], self._y)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        if propagate_down[0]:
            set_diff(bottom[0], normalize_gradient(self._y, self._norms, rows(diff(top[0]))))
