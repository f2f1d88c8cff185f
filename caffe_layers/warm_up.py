"""The WarmUp layer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

import caffe
from caffe_layers import counter
from caffe_layers.base import Blobs, FaceLayer, data, diff, set_data, set_diff
from caffe_layers.options import require_at_least


@dataclass(frozen=True)
class WarmUpOptions:
    """`steps` is the number of training passes over which the gradient rises."""

    steps: int

    def __post_init__(self) -> None:
        require_at_least(1, steps=self.steps)


class WarmUp(FaceLayer):
    """y = x, but the n-th training pass sends back only min(1, n / steps) of the gradient.

    Caffe's solvers have no warm-up. Under SGD or Nesterov, this gives one to the layers below.
    It may be in place. Its one blob counts the passes; give it `param { lr_mult: 0 }`.
    """

    bottoms = ("x",)
    tops = ("y",)
    options_type = WarmUpOptions
    _share = 1.0

    def prepare(self, bottom: Blobs, top: Blobs) -> None:
        self.blobs.add_blob(counter.BITS)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(*bottom[0].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        if self.phase == caffe.TRAIN:
            passes = counter.advance(self.blobs[0]) + 1
            self._share = min(1, passes / self.options.steps)
        set_data(top[0], data(bottom[0]))

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        if propagate_down[0]:
            set_diff(bottom[0], diff(top[0]) * self._share)
